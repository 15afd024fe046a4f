#include "engine/op.h"

#include <string.h>

#include "base/nearest.h"

static const tstop_op *const ops[] = {
#define TSTOP_OP(name) &tstop_op_##name,
#include "engine/ops/ops.def"
#undef TSTOP_OP
    NULL};

const tstop_op *const *tstop_ops(size_t *count) {
    *count = sizeof ops / sizeof(const tstop_op *) - 1;
    return ops;
}

tstop_status tstop_op_find(const char *name, const tstop_op **out, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; (*out = ops[i]); i++) {
        if (strcmp(ops[i]->name, name) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, ops[i]->name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no op \"%s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}
