#include "engine/recompute.h"

#include <stdlib.h>

#include "engine/exec/run.h"

struct tstop_recomputer {
    tstop_run *run;
    tstop_plan *plan;
    tstop_plan_node *next; /* to run */
};

static void start_over(tstop_recomputer *r) {
    const tstop_run *run = r->run;
    tstop_compute_args args = tstop_run_compute_args(run);
    tstop_plan_rewind(r->plan, &args);
    for (size_t i = 0; i < r->plan->update_count; i++)
        r->plan->updates[i]->operation.call.clip = run->plan->updates[i]->operation.call.clip;
    r->next = r->plan->nodes;
}

tstop_status tstop_recomputer_open(tstop_run *run, tstop_recomputer **out, tstop_error *err) {
    *out = NULL;
    tstop_recomputer *r = calloc(1, sizeof *r);
    if (!r) return tstop_fail_no_memory(err);
    tstop_plan_request request = run->plan->request;
    request.feeds = run->runner->feeds;
    request.is_observed = false;
    request.is_lean = true;
    if (tstop_plan_new(&run->runner->state, &request, run->plan, &r->plan, err) != TSTOP_OK) {
        free(r);
        return tstop_error_status(err);
    }
    r->run = run;
    start_over(r);
    *out = r;
    return TSTOP_OK;
}

/* Whether its memory may have been used for another tensor since it was computed. */
static bool is_gone(const tstop_recomputer *r, const tstop_plan_tensor *storage) {
    if (storage->producer->role == TSTOP_ROLE_GIVEN || storage->is_pinned) return false;
    if (storage->producer + 1 >= r->next) return false;
    return !storage->last_reader || storage->last_reader < r->next;
}

tstop_status tstop_recomputer_get(tstop_recomputer *recomputer, tstop_value value, const tstop_tensor **out,
                                  tstop_error *err) {
    tstop_recomputer *r = recomputer;
    const tstop_plan_tensor *wanted = tstop_plan_find(r->plan, value), *storage = wanted->storage;
    if (is_gone(r, storage)) start_over(r);
    for (; storage->producer->role != TSTOP_ROLE_GIVEN && r->next <= storage->producer; r->next++)
        TSTOP_TRY(tstop_plan_run_node(r->next, r->run->runner->pool, err));
    *out = wanted->tensor;
    return TSTOP_OK;
}

tstop_status tstop_recomputer_close(tstop_recomputer *recomputer, tstop_error *err) {
    tstop_run *run = recomputer->run;
    tstop_plan_free(recomputer->plan);
    free(recomputer);
    return tstop_run_compute(run, run->kind, err);
}
