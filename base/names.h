/* A hash table from names to indexes. A zeroed one is empty and ready. It borrows the names. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

typedef struct {
    struct tstop_names_entry *entries;
    size_t count, capacity;
} tstop_names;

/* Adds `name`, or replaces its index. */
TSTOP_MUST_USE tstop_status tstop_names_put(tstop_names *names, const char *name, size_t index,
                                            tstop_error *err);
/* `index` may be NULL. */
TSTOP_MUST_USE bool tstop_names_get(const tstop_names *names, const char *name, size_t *index);
void tstop_names_release(tstop_names *names);

#endif
