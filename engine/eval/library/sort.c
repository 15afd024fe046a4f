#include "engine/eval/library/sort.h"

enum {
    SHORT_LANE = 48, /* up to which inserting beats counting */
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

tstop_status tstop_eval_sorter_init(tstop_eval *eval, const tstop_eval_lanes *lanes, tstop_dtype wide,
                                    bool keeps_order, tstop_eval_sorter *out) {
    size_t length = lanes->count > 0 ? lanes->length : 0;
    tstop_eval_number *values = tstop_eval_alloc(eval, length, 2 * sizeof *values);
    if (!values) return tstop_error_status(eval->err);
    *out = (tstop_eval_sorter){lanes, wide, .values = values, .spare_values = values + length};
    if (!keeps_order) return TSTOP_OK;
    out->order = tstop_eval_alloc(eval, length, 2 * sizeof *out->order);
    if (!out->order) return tstop_error_status(eval->err);
    out->spare_order = out->order + length;
    return TSTOP_OK;
}

static void sort_by_insertion(const tstop_eval_sorter *sorter) {
    for (size_t next = 1; next < sorter->lanes->length; next++) {
        tstop_eval_number value = sorter->values[next];
        uint64_t key = tstop_eval_sort_key(value, sorter->wide);
        size_t place = next;
        for (; place > 0 && tstop_eval_sort_key(sorter->values[place - 1], sorter->wide) > key; place--) {
            sorter->values[place] = sorter->values[place - 1];
            if (sorter->order) sorter->order[place] = sorter->order[place - 1];
        }
        sorter->values[place] = value;
        if (sorter->order) sorter->order[place] = (int64_t)next;
    }
}

static void sort_by_digit(tstop_eval_sorter *sorter, int shift) {
    const tstop_eval_sorter from = *sorter;
    size_t length = from.lanes->length, places[DIGITS + 1] = {0};
    for (size_t i = 0; i < length; i++)
        places[(tstop_eval_sort_key(from.values[i], from.wide) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
    for (size_t i = 0; i < length; i++) {
        size_t place = places[(tstop_eval_sort_key(from.values[i], from.wide) >> shift) % DIGITS]++;
        from.spare_values[place] = from.values[i];
        if (from.order) from.spare_order[place] = from.order[i];
    }
    *sorter = (tstop_eval_sorter){from.lanes,  from.wide,        from.spare_values,
                                  from.values, from.spare_order, from.order};
}

tstop_status tstop_eval_sort_lane(tstop_eval *eval, tstop_eval_sorter *sorter, size_t lane) {
    size_t length = sorter->lanes->length;
    TSTOP_TRY(tstop_eval_lane_read(eval, sorter->lanes, lane, 0, length, sorter->wide, sorter->values));
    for (size_t i = 0; sorter->order && i < length; i++) sorter->order[i] = (int64_t)i;
    if (length <= SHORT_LANE) {
        sort_by_insertion(sorter);
        return tstop_eval_tick(eval, length * length + 1);
    }
    /* Most digits are the same throughout small integers, or floats that were widened. */
    uint64_t first = tstop_eval_sort_key(sorter->values[0], sorter->wide), varying = 0;
    for (size_t i = 1; i < length; i++)
        varying |= tstop_eval_sort_key(sorter->values[i], sorter->wide) ^ first;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS != 0) sort_by_digit(sorter, shift);
        TSTOP_TRY(tstop_eval_tick(eval, length));
    }
    return TSTOP_OK;
}
