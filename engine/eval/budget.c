/* An evaluation's time and memory. Its blocks form a stack, so those of a finished node lie on top. */
#include <stdlib.h>

#include "base/checked.h"
#include "base/clock.h"
#include "engine/eval/interpreter.h"

enum { WORK_BETWEEN_CLOCKS = 1 << 15 };

typedef struct tstop_eval_block {
    struct tstop_eval_block *older;
    size_t size; /* with this header */
    max_align_t data[];
} block;

tstop_eval tstop_eval_begin(const tstop_eval_scope *scope, tstop_error *err) {
    return (tstop_eval){.scope = scope, .err = err, .deadline = tstop_clock_now() + scope->max_seconds};
}

void tstop_eval_end(tstop_eval *eval) {
    tstop_eval_sweep(eval, NULL, &(tstop_eval_value){.kind = TSTOP_EVAL_NONE});
}

tstop_status tstop_eval_tick(tstop_eval *eval, size_t work) {
    eval->work += tstop_size_min(work, WORK_BETWEEN_CLOCKS) + 1;
    if (eval->work < WORK_BETWEEN_CLOCKS) return TSTOP_OK;
    eval->work = 0;
    if (tstop_clock_now() <= eval->deadline) return TSTOP_OK;
    return tstop_eval_fail(eval, TSTOP_TIMEOUT,
                           "the expression took longer than its limit of %g s. Try it on a slice",
                           eval->scope->max_seconds);
}

void *tstop_eval_alloc(tstop_eval *eval, size_t count, size_t size) {
    size_t bytes = 0, limit = eval->scope->max_bytes;
    if (!tstop_size_multiply(count, size, &bytes) || !tstop_size_add(bytes, sizeof(block), &bytes) ||
        bytes > limit - eval->bytes) {
        const double mebibyte = 1 << 20;
        tstop_error_set(
            eval->err, TSTOP_LIMIT,
            "the expression needs %.1f MiB of memory, and its limit is %.1f MiB. Try it on a slice",
            ((double)count * (double)size + (double)eval->bytes) / mebibyte, (double)limit / mebibyte);
        return NULL;
    }
    block *fresh = malloc(bytes);
    if (!fresh) {
        (void)tstop_fail_no_memory(eval->err);
        return NULL;
    }
    fresh->older = eval->blocks;
    fresh->size = bytes;
    eval->blocks = fresh;
    eval->bytes += bytes;
    return fresh->data;
}

tstop_status tstop_eval_new(tstop_eval *eval, tstop_dtype dtype, const tstop_shape *shape,
                            tstop_tensor *out) {
    tstop_type type = {dtype, *shape};
    size_t bytes = 0;
    TSTOP_TRY(tstop_type_bytes(&type, &bytes, eval->err));
    *out = (tstop_tensor){type, tstop_eval_alloc(eval, bytes, 1)};
    return out->data ? TSTOP_OK : tstop_error_status(eval->err);
}

static bool is_needed(const block *candidate, const tstop_eval_value *kept) {
    const void *pointer = NULL;
    if (kept->kind == TSTOP_EVAL_ARRAY) pointer = kept->array.data;
    if (kept->kind == TSTOP_EVAL_STRING) pointer = kept->text;
    return (uintptr_t)pointer - (uintptr_t)candidate <= candidate->size;
}

void tstop_eval_sweep(tstop_eval *eval, const block *mark, const tstop_eval_value *kept) {
    /* A sequence may point anywhere, so its blocks wait for the node that uses it up. */
    if (tstop_eval_is_sequence(kept) || kept->kind == TSTOP_EVAL_SLICE) return;
    for (block **link = &eval->blocks; *link != mark;) {
        block *candidate = *link;
        if (is_needed(candidate, kept)) {
            link = &candidate->older;
            continue;
        }
        *link = candidate->older;
        eval->bytes -= candidate->size;
        free(candidate);
    }
}
