/* Indexing any value. */
#include <string.h>

#include "base/utf8.h"
#include "engine/eval/interpreter.h"
#include "engine/eval/slicing.h"

static tstop_status resolve(tstop_eval *eval, size_t length, const tstop_eval_value *index,
                            tstop_range *out) {
    tstop_slicing slicing;
    TSTOP_TRY(tstop_eval_slice(eval, &TSTOP_SHAPE((int64_t)length), index, 1, &slicing));
    *out = slicing.slice.axes[0];
    return TSTOP_OK;
}

static tstop_status index_sequence(tstop_eval *eval, const tstop_eval_value *sequence,
                                   const tstop_eval_value *index, tstop_eval_value *out) {
    tstop_range range;
    TSTOP_TRY(resolve(eval, sequence->count, index, &range));
    if (index->kind != TSTOP_EVAL_SLICE) {
        *out = sequence->items[range.start];
        return TSTOP_OK;
    }
    tstop_eval_value *items = tstop_eval_alloc(eval, (size_t)range.count, sizeof *items);
    if (!items) return tstop_error_status(eval->err);
    for (int64_t i = 0; i < range.count; i++) items[i] = sequence->items[range.start + i * range.step];
    *out = (tstop_eval_value){sequence->kind, .count = (size_t)range.count, .items = items};
    return tstop_eval_tick(eval, out->count * TSTOP_MAX_RANK);
}

static tstop_status index_string(tstop_eval *eval, const char *text, const tstop_eval_value *index,
                                 tstop_eval_value *out) {
    size_t bytes = strlen(text), length = 0, used = 0;
    const char **starts = tstop_eval_alloc(eval, bytes + 1, sizeof *starts);
    char *part = starts ? tstop_eval_alloc(eval, bytes + 1, 1) : NULL;
    if (!part) return tstop_error_status(eval->err);
    for (size_t i = 0; i < bytes; i++)
        if (!tstop_utf8_continues(text[i])) starts[length++] = text + i;
    starts[length] = text + bytes;
    tstop_range range;
    TSTOP_TRY(resolve(eval, length, index, &range));
    for (int64_t i = 0; i < range.count; i++) {
        const char **character = &starts[range.start + i * range.step];
        for (const char *at = character[0]; at < character[1]; at++) part[used++] = *at;
    }
    part[used] = '\0';
    *out = TSTOP_EVAL_OF(STRING, .text = part);
    return TSTOP_OK;
}

tstop_status tstop_eval_index(tstop_eval *eval, const tstop_eval_value *value,
                              const tstop_eval_value *indexes, size_t count, tstop_eval_value *out) {
    if (value->kind == TSTOP_EVAL_ARRAY) return tstop_eval_index_array(eval, value, indexes, count, out);
    if (value->kind != TSTOP_EVAL_STRING && !tstop_eval_is_sequence(value))
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s cannot be indexed", tstop_eval_describe(value));
    if (count != 1 || indexes->kind == TSTOP_EVAL_NONE || indexes->kind == TSTOP_EVAL_ELLIPSIS)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s takes one whole number or one START:STOP:STEP",
                               tstop_eval_describe(value));
    return value->kind == TSTOP_EVAL_STRING ? index_string(eval, value->text, indexes, out)
                                            : index_sequence(eval, value, indexes, out);
}
