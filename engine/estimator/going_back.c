/* A trainer's way back to an earlier step: see engine/trainer.h. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"
#include "base/log.h"
#include "engine/checkpoint/folder.h"
#include "engine/estimator/training.h"
#include "engine/exec/loop.h"
#include "engine/exec/notes.h"
#include "engine/exec/operation.h"
#include "engine/exec/state.h"

struct tstop_trainer_copy {
    int64_t step;
    tstop_cursor cursor;
    tstop_notes notes;
    uint8_t values[]; /* of the saved nodes, in their order */
};

static size_t saved_bytes(const tstop_state *state, size_t id) {
    bool is_saved = tstop_node_is_saved(tstop_graph_node(state->graph, id));
    return is_saved ? tstop_tensor_bytes(&state->by_node[id].tensor) : 0;
}

uint32_t tstop_saved_checksum(const tstop_runner *runner) {
    const tstop_state *state = tstop_runner_state(runner);
    uint32_t checksum = 0;
    for (size_t id = 0; id < state->node_count; id++) {
        size_t bytes = saved_bytes(state, id);
        if (bytes > 0) checksum = tstop_crc32c(checksum, state->by_node[id].tensor.data, bytes);
    }
    return checksum;
}

size_t tstop_trainer_copy_bytes(const tstop_trainer *trainer) {
    const tstop_state *state = tstop_runner_state(trainer->model.runner);
    size_t bytes = sizeof(tstop_trainer_copy);
    for (size_t id = 0; id < state->node_count; id++) bytes += saved_bytes(state, id);
    return bytes;
}

tstop_status tstop_trainer_save(const tstop_trainer *trainer, tstop_trainer_copy **copy, tstop_error *err) {
    if (!*copy) *copy = malloc(tstop_trainer_copy_bytes(trainer));
    if (!*copy) return tstop_fail_no_memory(err);
    const tstop_runner *runner = trainer->model.runner;
    (*copy)->step = tstop_runner_step(runner);
    (*copy)->cursor = tstop_trainer_cursor(trainer);
    (*copy)->notes = *tstop_runner_notes(runner);
    const tstop_state *state = tstop_runner_state(runner);
    uint8_t *at = (*copy)->values;
    for (size_t id = 0; id < state->node_count; id++) {
        size_t bytes = saved_bytes(state, id);
        if (bytes > 0) memcpy(at, state->by_node[id].tensor.data, bytes);
        at += bytes;
    }
    return TSTOP_OK;
}

int64_t tstop_trainer_copy_step(const tstop_trainer_copy *copy) {
    return copy->step;
}

void tstop_trainer_copy_free(tstop_trainer_copy *copy) {
    free(copy);
}

/* Once the runner and the input have both been moved. */
static tstop_status arrive(tstop_trainer *trainer, tstop_error *err) {
    trainer->cursor = tstop_dataset_cursor(trainer->model.input);
    trainer->cursor_step = tstop_runner_step(trainer->model.runner);
    trainer->saver.saved_step = -1;
    trainer->is_disowned = false;
    return tstop_runner_report_rewind(trainer->model.runner, err);
}

tstop_status tstop_trainer_restore(tstop_trainer *trainer, const tstop_trainer_copy *copy, tstop_error *err) {
    tstop_runner *runner = trainer->model.runner;
    tstop_state *state;
    TSTOP_TRY(tstop_runner_edit_state(runner, &state, err));
    TSTOP_TRY(tstop_dataset_seek(trainer->model.input, &copy->cursor, err));
    const uint8_t *at = copy->values;
    for (size_t id = 0; id < state->node_count; id++) {
        size_t bytes = saved_bytes(state, id);
        if (bytes > 0) memcpy(tstop_held_overwrite(&state->by_node[id]), at, bytes);
        at += bytes;
    }
    tstop_runner_set_notes(runner, &copy->notes);
    tstop_runner_set_step(runner, copy->step);
    return arrive(trainer, err);
}

static tstop_status make_step_0(const tstop_trainer *trainer, tstop_runner *runner, tstop_error *err) {
    const tstop_warm_start *warm_start = trainer->estimator->options.warm_start_from;
    if (!warm_start) return TSTOP_OK;
    TSTOP_TRY(tstop_warm_start_apply(warm_start, runner, NULL, err));
    TSTOP_TRY(tstop_runner_draw_rest(runner, err));
    if (!trainer->was_warm_started || tstop_saved_checksum(runner) == trainer->first_checksum)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "the warm start has other weights than when the job began");
}

/* A NULL path stands for step 0, as the seed and the warm start give it. */
static tstop_status load(const tstop_trainer *trainer, const char *path, tstop_runner *runner,
                         tstop_cursor *cursor, tstop_error *err) {
    *cursor = (tstop_cursor){0};
    if (!path) return make_step_0(trainer, runner, err);
    tstop_checkpoint *checkpoint;
    TSTOP_TRY(tstop_checkpoint_open(path, &checkpoint, err));
    const char *text = tstop_checkpoint_describe(checkpoint)->cursor;
    tstop_status status = tstop_checkpoint_restore(checkpoint, runner, err);
    if (status == TSTOP_OK && text && *text) status = tstop_cursor_parse(text, cursor, err);
    tstop_checkpoint_free(checkpoint);
    return status;
}

/* By way of a second runner, so that a file which fails half way leaves the job as it was. */
static tstop_status restore_from(tstop_trainer *trainer, const char *path, tstop_error *err) {
    tstop_runner *staged;
    tstop_cursor cursor;
    TSTOP_TRY(tstop_runner_new_undrawn(trainer->model.graph, 1, &staged, err));
    tstop_status status = load(trainer, path, staged, &cursor, err);
    if (status == TSTOP_OK) status = tstop_runner_draw_rest(staged, err);
    if (status == TSTOP_OK) status = tstop_dataset_seek(trainer->model.input, &cursor, err);
    if (status == TSTOP_OK) status = tstop_runner_copy_state(trainer->model.runner, staged, err);
    tstop_runner_free(staged);
    return status;
}

static bool has_checkpoint_by(const tstop_trainer *trainer, int64_t step) {
    tstop_series list = {0};
    tstop_error ignored;
    bool has = trainer->saver.dir &&
               tstop_checkpoint_list_read(tstop_trainer_model_dir(trainer), &list, &ignored) == TSTOP_OK &&
               tstop_series_count_before(&list, (uint64_t)step + 1) > 0;
    tstop_series_release(&list);
    return has;
}

tstop_status tstop_trainer_check_stored(const tstop_trainer *trainer, int64_t last, tstop_error *err) {
    if (!trainer->estimator->options.warm_start_from || has_checkpoint_by(trainer, last)) return TSTOP_OK;
    tstop_runner *staged;
    TSTOP_TRY(tstop_runner_new_undrawn(trainer->model.graph, 1, &staged, err));
    tstop_status status = make_step_0(trainer, staged, err);
    tstop_runner_free(staged);
    return status;
}

tstop_status tstop_trainer_restore_stored(tstop_trainer *trainer, int64_t first, int64_t last,
                                          tstop_error *err) {
    tstop_series list = {0};
    tstop_error problem;
    if (trainer->saver.dir) {
        /* A save in progress may add one, or delete one. If it fails, it is merely not in the list. */
        if (tstop_model_dir_wait(trainer->saver.dir, &problem) != TSTOP_OK) trainer->saver.saved_step = -1;
        if (tstop_checkpoint_list_read(tstop_trainer_model_dir(trainer), &list, &problem) != TSTOP_OK)
            tstop_warn("%s", problem.message);
    }
    bool is_restored = false;
    size_t begin = tstop_series_count_before(&list, (uint64_t)first);
    for (size_t i = tstop_series_count_before(&list, (uint64_t)last + 1);
         list.files && i > begin && !is_restored; i--) {
        is_restored = restore_from(trainer, list.files[i - 1].path, &problem) == TSTOP_OK;
        if (!is_restored) tstop_warn("%s. Going further back", problem.message);
    }
    tstop_series_release(&list);
    if (!is_restored && first > 0)
        return tstop_fail(err, TSTOP_NOT_FOUND, "there is no checkpoint from step %" PRId64 " to %" PRId64,
                          first, last);
    if (!is_restored) TSTOP_TRY(restore_from(trainer, NULL, err));
    return arrive(trainer, err);
}

tstop_status tstop_trainer_replay_step(tstop_trainer *trainer, tstop_hook hook, tstop_error *err) {
    tstop_runner *runner = trainer->model.runner;
    if (tstop_dataset_has_ended(trainer->model.input))
        return tstop_fail(err, TSTOP_STATE,
                          "the input ends at step %" PRId64 ", so the steps after it had another input",
                          tstop_runner_step(runner));
    tstop_runner_set_replay(runner, &hook);
    tstop_status status = tstop_trainer_run_step(trainer, err);
    tstop_runner_set_replay(runner, NULL);
    return status;
}

tstop_status tstop_trainer_set_aside(tstop_trainer *trainer, int64_t step, tstop_error *err) {
    if (trainer->saver.saved_step > step) trainer->saver.saved_step = -1;
    return trainer->saver.dir ? tstop_model_dir_abandon_after(trainer->saver.dir, step, err) : TSTOP_OK;
}

void tstop_trainer_disown(tstop_trainer *trainer) {
    trainer->is_disowned = true;
}

tstop_status tstop_trainer_branch(tstop_trainer *trainer, tstop_error *err) {
    tstop_events_start(trainer->events, tstop_runner_step(trainer->model.runner));
    tstop_evaluator_branch(&trainer->evaluator);
    return tstop_runner_report_rewind(trainer->model.runner, err);
}
