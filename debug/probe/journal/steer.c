/* Brings a runner and its runs in line with the course. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "debug/probe/journal/course.h"
#include "engine/node.h"
#include "engine/stepping.h"
#include "engine/tuning.h"

static void warn_of_misfit(const char *name, const tstop_error *err) {
    tstop_warn_once(name, "the journal changes it, but %s. That change is left out", err->message);
}

void tstop_course_prepare(const tstop_course *course, tstop_runner *runner) {
    int64_t step = tstop_runner_step(runner);
    tstop_error err;
    for (size_t i = 0; i < course->track_count; i++) {
        const tstop_course_track *track = &course->tracks[i];
        if (track->count > 0 &&
            tstop_runner_set_hyperparameter(runner, track->name, tstop_course_track_at(track, step), &err) !=
                TSTOP_OK)
            warn_of_misfit(track->name, &err);
    }
    for (size_t i = 0; i < course->value_count; i++) {
        const tstop_course_value *value = &course->values[i];
        if (value->kind == TSTOP_COURSE_ASSIGNED && value->step == step &&
            tstop_runner_assign(runner, value->name, &value->tensor, &err) != TSTOP_OK)
            warn_of_misfit(value->name, &err);
    }
}

/* `name` is NODE:OUTPUT. */
static tstop_status find_tensor(const tstop_run *run, const char *name, tstop_value *out, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(tstop_run_runner(run));
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        *out = (tstop_value){tstop_graph_node(g, id), 0};
        for (; (size_t)out->output < out->node->output_count; out->output++)
            if (strcmp(tstop_value_name(*out), name) == 0) return TSTOP_OK;
    }
    return tstop_fail(err, TSTOP_NOT_FOUND, "the model has no such tensor");
}

static tstop_status inject(tstop_run *run, const tstop_course_value *value, tstop_error *err) {
    tstop_value target;
    TSTOP_TRY(find_tensor(run, value->name, &target, err));
    tstop_tensor copy;
    TSTOP_TRY(tstop_tensor_alloc(&value->tensor.type, &copy, err));
    memcpy(copy.data, value->tensor.data,
           tstop_shape_count(&copy.type.shape) * tstop_dtype_size(copy.type.dtype));
    tstop_status status = tstop_stepping_inject(run, target, &copy, err);
    tstop_tensor_release(&copy);
    return status;
}

tstop_status tstop_course_inject(const tstop_course *course, tstop_run *run, tstop_error *err) {
    bool is_open = false;
    for (size_t i = 0; i < course->value_count; i++) {
        const tstop_course_value *value = &course->values[i];
        if (value->kind != TSTOP_COURSE_INJECTED || value->step != tstop_run_step(run)) continue;
        if (!is_open) TSTOP_TRY(tstop_stepping_open(run, err));
        is_open = true;
        tstop_error misfit;
        if (inject(run, value, &misfit) != TSTOP_OK) warn_of_misfit(value->name, &misfit);
    }
    return is_open ? tstop_stepping_finish(run, err) : TSTOP_OK;
}

/* Not if it was withdrawn, or made in an attempt at this step that came to nothing. */
static bool holds(const tstop_run *run, const tstop_course_value *value) {
    tstop_value target;
    tstop_error err;
    if (find_tensor(run, value->name, &target, &err) != TSTOP_OK || !tstop_run_is_injected(run, target))
        return false;
    const tstop_tensor *held = tstop_run_tensor(run, target);
    const tstop_type *type = &value->tensor.type;
    return held && held->type.dtype == type->dtype && tstop_shape_equal(&held->type.shape, &type->shape) &&
           memcmp(held->data, value->tensor.data,
                  tstop_shape_count(&type->shape) * tstop_dtype_size(type->dtype)) == 0;
}

tstop_status tstop_course_list_injections(const tstop_course *course, const tstop_run *run,
                                          tstop_arena *arena, Tstop__JournalEntry *commit, bool *is_news,
                                          tstop_error *err) {
    *is_news = false;
    for (size_t i = 0; i < course->value_count; i++) {
        const tstop_course_value *value = &course->values[i];
        if (value->kind == TSTOP_COURSE_ASSIGNED || value->step != tstop_run_step(run)) continue;
        bool is_held = holds(run, value);
        *is_news |= is_held != (value->kind == TSTOP_COURSE_INJECTED);
        if (!is_held) continue;
        if (!commit->injections) commit->injections = tstop_arena_new(arena, uint64_t, course->value_count);
        if (!commit->injections) return tstop_fail_no_memory(err);
        commit->injections[commit->n_injections++] = value->number;
    }
    return TSTOP_OK;
}
