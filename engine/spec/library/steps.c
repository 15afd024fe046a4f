/* The step in formulas, and what `schedule` can name. */
#include <trainstop/schedule.h>

#include "engine/graph/builder.h"
#include "engine/spec/library/family.h"

static tstop_value build_global_step(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value step = tstop_global_step_at(site->g, site->source);
    return arguments[0].is_given ? tstop_site_cast(site, step, (tstop_dtype)arguments[0].integer) : step;
}

const tstop_function tstop_spec_steps[] = {
    FUNCTION("global_step", build_global_step, MAY_HAVE("dtype", DTYPE)),
    {0},
};

static tstop_value scheduled(const tstop_call_site *site, tstop_schedule schedule) {
    return tstop_scheduled_at(site->g, site->source, site->learning_rate, &schedule);
}

static tstop_value build_constant(const tstop_call_site *site, const tstop_argument *arguments) {
    return scheduled(site, (tstop_schedule){.warmup_steps = arguments[0].number});
}

static tstop_value run_down(const tstop_call_site *site, const tstop_argument *arguments, tstop_decay decay) {
    if (!arguments[1].is_given && site->max_steps == 0)
        return tstop_graph_fail(
            site->g, site->source, TSTOP_INVALID,
            "%s needs to know where it ends. Give it steps, or set max_steps in \"params\"",
            site->function->name);
    double steps = arguments[1].is_given ? arguments[1].number : (double)site->max_steps;
    return scheduled(site, (tstop_schedule){.decay = decay,
                                            .warmup_steps = arguments[0].number,
                                            .steps = steps,
                                            .factor = arguments[2].number});
}

static tstop_value build_linear(const tstop_call_site *site, const tstop_argument *arguments) {
    return run_down(site, arguments, TSTOP_DECAY_LINEAR);
}

static tstop_value build_cosine(const tstop_call_site *site, const tstop_argument *arguments) {
    return run_down(site, arguments, TSTOP_DECAY_COSINE);
}

static tstop_value build_exponential(const tstop_call_site *site, const tstop_argument *arguments) {
    return scheduled(site, (tstop_schedule){.decay = TSTOP_DECAY_EXPONENTIAL,
                                            .factor = arguments[0].number,
                                            .steps = arguments[1].number,
                                            .staircase = arguments[2].integer != 0,
                                            .warmup_steps = arguments[3].number});
}

static tstop_numbers numbers(const tstop_call_site *site, const tstop_operand *list) {
    double *items = tstop_graph_alloc(site->g, list->count, sizeof *items);
    if (!items) return (tstop_numbers){0};
    for (size_t i = 0; i < list->count; i++) items[i] = list->items[i].number;
    return (tstop_numbers){items, list->count};
}

static tstop_value build_piecewise(const tstop_call_site *site, const tstop_argument *arguments) {
    return scheduled(site, (tstop_schedule){.decay = TSTOP_DECAY_PIECEWISE,
                                            .boundaries = numbers(site, arguments[0].list),
                                            .factors = numbers(site, arguments[1].list),
                                            .warmup_steps = arguments[2].number});
}

#define WARMUP MAY_HAVE("warmup_steps", NUMBER)

static const tstop_function schedules[] = {
    FUNCTION("constant", build_constant, WARMUP),
    FUNCTION("linear", build_linear, WARMUP, MAY_HAVE("steps", NUMBER), MAY_HAVE("factor", NUMBER)),
    FUNCTION("cosine", build_cosine, WARMUP, MAY_HAVE("steps", NUMBER), MAY_HAVE("factor", NUMBER)),
    FUNCTION("exponential", build_exponential, NEEDS("factor", NUMBER), NEEDS("steps", NUMBER),
             MAY_HAVE("staircase", FLAG), WARMUP),
    FUNCTION("piecewise", build_piecewise, NEEDS("boundaries", NUMBER_LIST), NEEDS("factors", NUMBER_LIST),
             WARMUP),
    {0},
};

tstop_library tstop_spec_schedules = {schedules, NULL};
