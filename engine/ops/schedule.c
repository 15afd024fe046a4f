/* GlobalStep, and Schedule, which scales a learning rate by a warm-up and a decay. */
#include <trainstop/schedule.h>

#include "engine/graph/builder.h"
#include "engine/ops/update.h"

static tstop_status step_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    (void)call, (void)err;
    *out = (tstop_type){.dtype = TSTOP_I64};
    return TSTOP_OK;
}

static tstop_status read_step(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    *(int64_t *)call->outputs[0].data = call->step;
    return TSTOP_OK;
}

const tstop_op tstop_op_global_step = {TSTOP_SIGNATURE("GlobalStep", 0), .shape = step_shape,
                                       .kernel = read_step};

tstop_value tstop_global_step_at(tstop_graph *g, tstop_source source) {
    return tstop_graph_add(g, source, &(tstop_node_args){.op = &tstop_op_global_step});
}

/* Without a decay the last two are left out. A piecewise one has its boundaries and factors there. */
enum { RATE, STEP, WARMUP_STEPS, STEPS, FACTOR, INPUT_COUNT };

static tstop_decay decay_of(const tstop_call *call) {
    return call->node->input_count < INPUT_COUNT ? TSTOP_DECAY_NONE
                                                 : (tstop_decay)tstop_node_int(call->node, "decay", 0);
}

static tstop_status schedule_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    const tstop_type *rate = &call->inputs[RATE].type;
    if (!tstop_dtype_is_float(rate->dtype) || rate->shape.rank != 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "needs a float scalar as the rate. Make it with tstop_hyperparameter");
    if (decay_of(call) != TSTOP_DECAY_PIECEWISE) return tstop_scalars_shape(call, out, err);
    *out = (tstop_type){.dtype = TSTOP_F64};
    TSTOP_TRY(tstop_require_same_shape(&call->inputs[STEP].type.shape, &out->shape, err));
    TSTOP_TRY(tstop_require_same_shape(&call->inputs[WARMUP_STEPS].type.shape, &out->shape, err));
    return tstop_require_same_shape(&call->inputs[STEPS].type.shape, &call->inputs[FACTOR].type.shape, err);
}

static double piecewise(const tstop_tensor *boundaries, const tstop_tensor *factors, double step) {
    for (size_t i = tstop_shape_count(&boundaries->type.shape); i-- > 0;)
        if (step >= tstop_tensor_get(boundaries, i)) return tstop_tensor_get(factors, i);
    return 1;
}

static double decayed(const tstop_call *call, double step, double warmup_steps) {
    tstop_decay decay = decay_of(call);
    if (decay == TSTOP_DECAY_PIECEWISE) return piecewise(&call->inputs[STEPS], &call->inputs[FACTOR], step);
    if (decay == TSTOP_DECAY_NONE || step < warmup_steps) return 1;
    double steps = tstop_update_scalar(call, STEPS), factor = tstop_update_scalar(call, FACTOR);
    if (decay == TSTOP_DECAY_EXPONENTIAL) {
        double periods = (step - warmup_steps) / steps;
        return pow(factor, tstop_node_int(call->node, "staircase", 0) ? floor(periods) : periods);
    }
    if (step >= steps) return factor;
    double left = (steps - step) / (steps - warmup_steps);
    return factor + (1 - factor) * (decay == TSTOP_DECAY_COSINE ? (1 - cos(M_PI * left)) / 2 : left);
}

static tstop_status scale_rate(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    double step = tstop_update_scalar(call, STEP), warmup_steps = tstop_update_scalar(call, WARMUP_STEPS);
    double warmed = step < warmup_steps ? step / warmup_steps : 1;
    tstop_tensor_set(&call->outputs[0], 0,
                     tstop_update_scalar(call, RATE) * warmed * decayed(call, step, warmup_steps));
    return TSTOP_OK;
}

static tstop_reason schedule_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"raised the learning rate until it overflowed",
                          "Keep the schedule's factor at 1 or below"};
}

const tstop_op tstop_op_schedule = {.name = "Schedule",
                                    .min_inputs = STEPS,
                                    .max_inputs = INPUT_COUNT,
                                    .outputs = 1,
                                    .shape = schedule_shape,
                                    .kernel = scale_rate,
                                    .reason = schedule_reason};

static tstop_status check_amount(const char *name, double x, bool may_be_zero, tstop_error *err) {
    if (isfinite(x) && (x > 0 || (x == 0 && may_be_zero))) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "a schedule's %s must be finite and %s 0, not %g", name,
                      may_be_zero ? "at least" : "above", x);
}

static tstop_status check_pieces(const tstop_schedule *s, tstop_error *err) {
    if (s->boundaries.count == 0 || s->boundaries.count != s->factors.count)
        return tstop_fail(err, TSTOP_INVALID,
                          "a piecewise schedule has %zu boundaries and %zu factors. It starts at 1, so give "
                          "one factor for each boundary, and at least one",
                          s->boundaries.count, s->factors.count);
    for (size_t i = 0; i < s->boundaries.count; i++) {
        TSTOP_TRY(check_amount("boundaries", s->boundaries.items[i], true, err));
        TSTOP_TRY(check_amount("factors", s->factors.items[i], true, err));
        if (i > 0 && s->boundaries.items[i] < s->boundaries.items[i - 1])
            return tstop_fail(err, TSTOP_INVALID,
                              "a schedule's boundaries must be in order, but %g follows %g",
                              s->boundaries.items[i], s->boundaries.items[i - 1]);
    }
    return TSTOP_OK;
}

static tstop_status check_schedule(const tstop_schedule *s, tstop_error *err) {
    TSTOP_TRY(check_amount("warmup_steps", s->warmup_steps, true, err));
    switch (s->decay) {
    case TSTOP_DECAY_NONE: return TSTOP_OK;
    case TSTOP_DECAY_PIECEWISE: return check_pieces(s, err);
    case TSTOP_DECAY_LINEAR:
    case TSTOP_DECAY_COSINE:
    case TSTOP_DECAY_EXPONENTIAL:
        TSTOP_TRY(check_amount("steps", s->steps, false, err));
        return check_amount("factor", s->factor, s->decay != TSTOP_DECAY_EXPONENTIAL, err);
    }
    return tstop_fail(err, TSTOP_INVALID, "a schedule's decay is %d, which is no tstop_decay", (int)s->decay);
}

static tstop_value list(tstop_graph *g, tstop_source source, const char *scope, tstop_numbers numbers) {
    const tstop_tensor tensor = {{TSTOP_F64, TSTOP_SHAPE((int64_t)numbers.count)}, (void *)numbers.items};
    tstop_scope_begin(g, scope);
    tstop_value constant = tstop_constant_at(g, source, &tensor);
    tstop_scope_end(g);
    return constant;
}

tstop_value tstop_scheduled_at(tstop_graph *g, tstop_source source, tstop_value rate,
                               const tstop_schedule *schedule) {
    const tstop_schedule s = schedule ? *schedule : (tstop_schedule){0};
    tstop_error err;
    if (check_schedule(&s, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, err.status, "%s", err.message);

    tstop_graph_role outer = g->role;
    g->role = (tstop_graph_role){.phase = TSTOP_PHASE_UPDATE};
    tstop_value inputs[INPUT_COUNT] = {[RATE] = rate};
    inputs[WARMUP_STEPS] = tstop_hyperparameter64_at(g, source, "warmup_steps", s.warmup_steps);
    if (s.decay == TSTOP_DECAY_PIECEWISE) {
        inputs[STEPS] = list(g, source, "/train/boundaries", s.boundaries);
        inputs[FACTOR] = list(g, source, "/train/factors", s.factors);
    } else if (s.decay != TSTOP_DECAY_NONE) {
        inputs[STEPS] = tstop_hyperparameter64_at(g, source, "decay_steps", s.steps);
        inputs[FACTOR] = tstop_hyperparameter64_at(g, source, "decay_factor", s.factor);
    }
    tstop_scope_begin(g, "/train");
    inputs[STEP] = tstop_global_step_at(g, source);
    tstop_value scheduled =
        tstop_add_op(g, source, &tstop_op_schedule, .name = "learning_rate", .inputs = inputs,
                     .input_count = s.decay == TSTOP_DECAY_NONE ? STEPS : INPUT_COUNT,
                     TSTOP_ATTRS(tstop_int_attr("decay", s.decay), tstop_int_attr("staircase", s.staircase)));
    tstop_scope_end(g);
    g->role = outer;
    return scheduled;
}
