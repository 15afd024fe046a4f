/* Sizes that cannot overflow unnoticed, and arrays that grow. */
#ifndef BASE_CHECKED_H
#define BASE_CHECKED_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

#define TSTOP_COUNT(array) (sizeof(array) / sizeof *(array))

/* Each returns false on overflow. */
TSTOP_MUST_USE static inline bool tstop_size_add(size_t a, size_t b, size_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}
TSTOP_MUST_USE static inline bool tstop_size_multiply(size_t a, size_t b, size_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}
static inline size_t tstop_size_min(size_t a, size_t b) {
    return a < b ? a : b;
}
static inline size_t tstop_size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Makes room for `needed` items in the heap array `items`, doubling `capacity`. After a failure both are
 * unchanged. The caller frees `items`. */
#define tstop_reserve(items, capacity, needed, err) \
    tstop_reserve_items(&(items), &(capacity), (needed), sizeof(__typeof__(*(items))), (err))
TSTOP_MUST_USE tstop_status tstop_reserve_items(void *items_address, size_t *capacity, size_t needed,
                                                size_t item_size, tstop_error *err);

#endif
