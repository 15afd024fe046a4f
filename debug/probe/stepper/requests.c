#include <inttypes.h>

#include "debug/probe/stepper/state.h"

static tstop_status fail_closed(tstop_error *err) {
    return tstop_fail(err, TSTOP_STATE, "the job is not in the stepper. Type invoke_stepper first");
}

tstop_status tstop_stepper_write(tstop_stepper *stepper, const Tstop__Write *write, tstop_error *err) {
    if (!stepper) return fail_closed(err);
    tstop_value target = tstop_upload_target(tstop_runner_graph(tstop_run_runner(stepper->run)), write);
    const tstop_type *type = target.node ? tstop_stepping_type(stepper->run, target) : NULL;
    if (!type && write->offset == 0)
        return tstop_fail(err, TSTOP_NOT_FOUND, "this run does not use that tensor. lsn lists its nodes");
    return tstop_upload_write(&stepper->upload, write, target, type, err);
}

static tstop_status check_order(const tstop_stepper *stepper, const Tstop__Resume *resume, tstop_error *err) {
    size_t count;
    tstop_stepping_steps(stepper->run, &count);
    if (resume->mode == TSTOP__RESUME__MODE__STEP &&
        (resume->position < -1 || resume->position > (int64_t)count))
        return tstop_fail(err, TSTOP_RANGE, "there is no position %" PRId64 ": the run computes %zu nodes",
                          resume->position, count);
    if (resume->mode != TSTOP__RESUME__MODE__INJECT) return TSTOP_OK;
    if (!resume->injection) return tstop_fail(err, TSTOP_STATE, "the value did not arrive whole. Try again");
    return tstop_upload_check(&stepper->upload, resume->injection->value_id, err);
}

tstop_status tstop_stepper_take_order(tstop_stepper *stepper, const Tstop__Resume *resume, tstop_error *err) {
    if (!stepper) {
        bool needs_stepper =
            resume->mode == TSTOP__RESUME__MODE__INJECT || resume->mode == TSTOP__RESUME__MODE__FINISH;
        return needs_stepper ? fail_closed(err) : TSTOP_OK;
    }
    TSTOP_TRY(check_order(stepper, resume, err));
    tstop_stepper_order *order = &stepper->order;
    tstop_arena_release(&order->arena);
    order->position = resume->position;
    order->who = tstop_arena_strdup(&order->arena, resume->client);
    order->expression =
        tstop_arena_strdup(&order->arena, resume->injection ? resume->injection->expression : "");
    return order->who && order->expression ? TSTOP_OK : tstop_fail_no_memory(err);
}
