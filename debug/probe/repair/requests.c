#include <inttypes.h>

#include "debug/probe/describe.h"
#include "debug/probe/probe.h"
#include "debug/probe/repair/check.h"
#include "engine/node.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

void tstop_repair_begin_run(tstop_repair *repair, tstop_run *run) {
    repair->run = run;
    repair->is_outdated = false;
    if (repair->upload.target.node) tstop_upload_release(&repair->upload);
}

void tstop_repair_begin_compute(tstop_probe *probe) {
    tstop_run *run = probe->repair.run;
    probe->repair.is_outdated = false;
    if (tstop_run_is_training(run) && tstop_course_skips(&probe->journal.course, tstop_run_step(run)))
        tstop_run_skip(run);
}

void tstop_repair_release(tstop_repair *repair) {
    tstop_upload_release(&repair->upload);
    tstop_arena_release(&repair->arena);
}

tstop_status tstop_repair_write(tstop_repair *repair, const Tstop__Write *write, tstop_error *err) {
    const tstop_runner *runner = tstop_run_runner(repair->run);
    tstop_value target = tstop_upload_target(tstop_runner_graph(runner), write);
    const tstop_tensor *variable = target.node ? tstop_runner_variable(runner, target) : NULL;
    if (!variable) return tstop_fail(err, TSTOP_NOT_FOUND, "that tensor is no variable");
    return tstop_upload_write(&repair->upload, write, target, &variable->type, err);
}

static tstop_status list_one(const tstop_runner *runner, const char *name, tstop_arena *arena,
                             Tstop__Hyperparameters *all, tstop_error *err) {
    Tstop__Score *item = tstop_arena_new(arena, Tstop__Score, 1);
    if (!item) return tstop_fail_no_memory(err);
    tstop__score__init(item);
    item->name = tstop_describe_text(arena, name);
    if (!item->name) return tstop_fail_no_memory(err);
    all->values[all->n_values++] = item;
    return tstop_runner_hyperparameter(runner, name, &item->value, err);
}

static tstop_status serve_list(const tstop_probe *probe, tstop_request request, tstop_arena *arena,
                               tstop_error *err) {
    const tstop_runner *runner = tstop_run_runner(probe->repair.run);
    const tstop_graph *g = tstop_runner_graph(runner);
    Tstop__Hyperparameters all = TSTOP__HYPERPARAMETERS__INIT;
    all.values = tstop_arena_new(arena, Tstop__Score *, tstop_graph_node_count(g) + 1);
    if (!all.values) return tstop_fail_no_memory(err);
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_node *node = tstop_graph_node(g, id);
        if (node->kind == TSTOP_NODE_HYPERPARAMETER)
            TSTOP_TRY(list_one(runner, node->name, arena, &all, err));
    }
    const tstop_node *declared;
    TSTOP_TRY(tstop_runner_find_hyperparameter(runner, TSTOP_CLIP_NORM, &declared, err));
    if (!declared) TSTOP_TRY(list_one(runner, TSTOP_CLIP_NORM, arena, &all, err));
    tstop_link_answer(probe->link, request, TSTOP_PROBE_MESSAGE(HYPERPARAMETERS, hyperparameters, &all));
    return TSTOP_OK;
}

static tstop_status check_moment(const Tstop__Apply *apply, const Tstop__Stop *stop, tstop_error *err) {
    if (!apply->change) return tstop_fail(err, TSTOP_INVALID, "the request names no change");
    if (apply->stop_id && (!stop || stop->id != apply->stop_id))
        return tstop_fail(err, TSTOP_STATE, "the job has left stop %" PRIu64 ". Look again", apply->stop_id);
    if (stop && stop->parting) return tstop_fail(err, TSTOP_STATE, "the job is ending");
    Tstop__Change__Kind kind = apply->change->kind;
    bool only_reads = kind == TSTOP__CHANGE__KIND__CHECKPOINT || kind == TSTOP__CHANGE__KIND__EVALUATE ||
                      kind == TSTOP__CHANGE__KIND__EDIT;
    if (stop && stop->stepper && !only_reads)
        return tstop_fail(err, TSTOP_STATE, "the run is open in the stepper. Type exit_stepper first");
    if (apply->is_trial && !(stop && stop->computed && stop->run->is_training))
        return tstop_fail(err, TSTOP_STATE,
                          "there is no held training step to try it on. Type run until one is held");
    return TSTOP_OK;
}

/* So that the job stops again where it was, or as near as it can. */
static tstop_control way_back(const tstop_run *run, const Tstop__Change *change, const Tstop__Stop *stop) {
    if (!tstop_run_was_abandoned(run)) return (tstop_control){.mode = TSTOP__RESUME__MODE__SKIP};
    if (change->kind == TSTOP__CHANGE__KIND__REWIND)
        return (tstop_control){.mode = TSTOP__RESUME__MODE__UNWATCHED};
    return (tstop_control){.mode =
                               stop->computed ? TSTOP__RESUME__MODE__WATCH : TSTOP__RESUME__MODE__UNWATCHED,
                           .runs = stop->computed ? 1 : 0,
                           .counts_only_training = stop->run->is_training};
}

static tstop_status carry_out(tstop_probe *probe, const Tstop__Apply *apply, Tstop__Applied *applied,
                              tstop_arena *arena, tstop_error *err) {
    tstop_repair *repair = &probe->repair;
    const tstop_tensor *value = NULL;
    if (applied->change->kind == TSTOP__CHANGE__KIND__ASSIGN) {
        TSTOP_TRY(tstop_upload_check(&repair->upload, applied->change->value_id, err));
        value = &repair->upload.tensor;
    }
    if (!apply->is_trial) return tstop_probe_change(probe, repair->run, applied->change, value, err);
    TSTOP_TRY(tstop_change_check(repair->run, applied->change, value, arena, err));
    tstop_status status = tstop_repair_try(repair->run, applied->change, value, arena, &applied->trial, err);
    repair->is_outdated |= tstop_run_was_abandoned(repair->run);
    return status;
}

/* A run that is yet to be computed can be marked as skipped, and still be held. */
static bool ends_stop(const tstop_probe *probe, const Tstop__Stop *stop) {
    return stop && probe->repair.is_outdated &&
           (stop->computed || tstop_run_was_abandoned(probe->repair.run));
}

static tstop_status serve_apply(tstop_probe *probe, const Tstop__Stop *stop, tstop_request request,
                                tstop_arena *arena, tstop_error *err) {
    const Tstop__Apply *apply = request.message->apply;
    TSTOP_TRY(check_moment(apply, stop, err));
    /* It is completed with borrowed text, which the request must not free. */
    Tstop__Change change = *apply->change;
    change.records = tstop_arena_new(arena, Tstop__RecordName *, change.n_records);
    if (!change.records) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < change.n_records; i++) {
        change.records[i] = tstop_arena_copy(arena, apply->change->records[i], 1, sizeof(Tstop__RecordName));
        if (!change.records[i]) return tstop_fail_no_memory(err);
    }
    Tstop__Applied applied = TSTOP__APPLIED__INIT;
    applied.change = &change;
    applied.step = tstop_run_step(probe->repair.run);
    tstop_status status = carry_out(probe, apply, &applied, arena, err);
    if (ends_stop(probe, stop)) {
        probe->control = way_back(probe->repair.run, &change, stop);
        applied.left_stop = stop->id;
    }
    if (status == TSTOP_OK)
        tstop_link_answer(probe->link, request, TSTOP_PROBE_MESSAGE(APPLIED, applied, &applied));
    return status;
}

bool tstop_repair_serve(tstop_probe *probe, const Tstop__Stop *stop, tstop_request request) {
    tstop_arena arena = {0};
    tstop_error err;
    tstop_status status = request.message->body_case == TSTOP__SERVER_MESSAGE__BODY_APPLY
                              ? serve_apply(probe, stop, request, &arena, &err)
                              : serve_list(probe, request, &arena, &err);
    if (status != TSTOP_OK) tstop_link_conclude(probe->link, request, &err);
    tstop_arena_release(&arena);
    return ends_stop(probe, stop);
}

void tstop_repair_serve_waiting(tstop_probe *probe) {
    if (!tstop_repair_may_change(probe, probe->repair.run)) return;
    tstop_request request;
    while (!tstop_run_was_abandoned(probe->repair.run) && tstop_link_take_waiting(probe->link, &request))
        tstop_repair_serve(probe, NULL, request);
}
