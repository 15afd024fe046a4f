#include "base/checked.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

tstop_status tstop_reserve_items(void *items_address, size_t *capacity, size_t needed, size_t item_size,
                                 tstop_error *err) {
    if (needed <= *capacity) return TSTOP_OK;
    size_t doubled = *capacity > SIZE_MAX / 2 ? needed : *capacity * 2;
    size_t grown = tstop_size_max(tstop_size_max(doubled, needed), 8);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items) return tstop_fail_no_memory(err);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return TSTOP_OK;
}
