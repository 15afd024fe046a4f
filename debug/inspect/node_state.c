#include "debug/inspect/node_state.h"

#include "debug/inspect/profile.h"

const char *tstop_health_name(tstop_health health) {
    static const char *const names[] = {"unknown", "zero", "finite", "inf", "nan"};
    return names[health];
}

static tstop_health health_of(const tstop_summary *summary) {
    if (summary->nan > 0) return TSTOP_HEALTH_NAN;
    if (summary->positive_inf > 0 || summary->negative_inf > 0) return TSTOP_HEALTH_INF;
    return summary->count > 0 && summary->zero == summary->count ? TSTOP_HEALTH_ZERO : TSTOP_HEALTH_FINITE;
}

tstop_status tstop_node_states(const tstop_view *view, tstop_arena *arena, tstop_node_state **out,
                               tstop_error *err) {
    size_t count = view->graph->message->n_nodes;
    tstop_node_state *states = *out = tstop_arena_new(arena, tstop_node_state, count);
    if (!states) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < view->tensor_count; i++) {
        tstop_node_state *state = &states[view->tensors[i].node_position];
        tstop_health health = health_of(&view->tensors[i].summary);
        if (health > state->health) state->health = health;
    }

    tstop_profile profile = {0};
    if (view->stop->computed)
        TSTOP_TRY(tstop_profile_make(view, &(tstop_node_patterns){0}, arena, &profile, err));
    for (size_t i = 0; i < profile.count; i++) {
        states[profile.entries[i].position].is_timed = true;
        states[profile.entries[i].position].microseconds = profile.entries[i].op_time;
    }

    const Tstop__Stepper *stepper = view->stop->stepper;
    for (size_t i = stepper ? stepper->position : 0; stepper && i < stepper->n_steps; i++)
        if (stepper->steps[i] < count) states[stepper->steps[i]].is_pending = true;
    return TSTOP_OK;
}
