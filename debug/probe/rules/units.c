#include "debug/probe/rules/units.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "engine/exec/operation.h"
#include "engine/op.h"

enum {
    MIN_UNITS = 4,              /* fewer are an output or a hinge, which may well rest at its limit */
    MIN_ROWS = 32,              /* are read of a larger output, */
    SAMPLED_ELEMENTS = 1 << 14, /* or as many as hold these */
};
/* There the slope is a five-thousandth of its peak. */
static const double saturated_tanh = 0.9999;

void tstop_units_release(tstop_units *units) {
    tstop_arena_release(&units->arena);
    *units = (tstop_units){0};
}

/* NULL if memory runs out. */
static tstop_activation *find(tstop_units *units, const tstop_node *node, size_t count) {
    const char *name = node->output_names[0];
    tstop_activation **place = &units->first;
    for (; *place; place = &(*place)->next)
        if (strcmp((*place)->name, name) == 0) return (*place)->units == count ? *place : NULL;
    tstop_activation *added = tstop_arena_new(&units->arena, tstop_activation, 1);
    if (!added || !(added->name = tstop_arena_strdup(&units->arena, name))) return NULL;
    added->units = count;
    if (node->op == &tstop_op_relu) {
        if (!(added->last_active = tstop_arena_new(&units->arena, int64_t, count))) return NULL;
        for (size_t i = 0; i < count; i++) added->last_active[i] = units->step;
    }
    return *place = added;
}

static double element(const tstop_tensor *tensor, size_t i) {
    return tensor->type.dtype == TSTOP_F32 ? ((const float *)tensor->data)[i]
                                           : ((const double *)tensor->data)[i];
}

static void note_active(tstop_activation *layer, const tstop_tensor *output, size_t first) {
    const int64_t step = layer->step;
    int64_t *last_active = layer->last_active;
    for (size_t i = 0, units = layer->units; i < units; i++)
        if (last_active[i] != step && element(output, first + i) > 0) last_active[i] = step;
}

static size_t count_saturated(const tstop_tensor *output, size_t first, size_t count, bool is_sigmoid) {
    size_t saturated = 0;
    for (size_t i = first; i < first + count; i++)
        saturated += fabs(is_sigmoid ? 2 * element(output, i) - 1 : element(output, i)) > saturated_tanh;
    return saturated;
}

static void look(void *state, const tstop_node *node, const tstop_tensor *output) {
    const tstop_shape *shape = &output->type.shape;
    bool is_sigmoid = node->op == &tstop_op_sigmoid;
    if ((node->op != &tstop_op_relu && node->op != &tstop_op_tanh && !is_sigmoid) ||
        node->phase != TSTOP_PHASE_FORWARD || !tstop_dtype_is_float(output->type.dtype) || shape->rank < 2 ||
        shape->dims[shape->rank - 1] < MIN_UNITS || tstop_tensor_count(output) == 0)
        return;
    tstop_units *units = state;
    tstop_activation *layer = find(units, node, (size_t)shape->dims[shape->rank - 1]);
    if (!layer) return;
    layer->step = units->step;
    size_t rows = tstop_tensor_count(output) / layer->units, saturated = 0;
    size_t read = tstop_size_min(rows, tstop_size_max(MIN_ROWS, SAMPLED_ELEMENTS / layer->units));
    for (size_t i = 0; i < read; i++) {
        /* Even strides could meet the same corner of every image. */
        size_t start = i * rows / read, row = start + i * 2654435769U % ((i + 1) * rows / read - start);
        if (layer->last_active)
            note_active(layer, output, row * layer->units);
        else
            saturated += count_saturated(output, row * layer->units, layer->units, is_sigmoid);
    }
    layer->saturated_share = (double)saturated / (double)(read * layer->units);
}

void tstop_units_sample(tstop_units *units, tstop_run *run) {
    units->step = tstop_run_step(run);
    tstop_run_tap(run, (tstop_tap){look, units});
}

size_t tstop_activation_dead(const tstop_activation *activation, int64_t window) {
    size_t dead = 0;
    for (size_t i = 0; activation->last_active && i < activation->units; i++)
        dead += activation->step - activation->last_active[i] >= window;
    return dead;
}
