/* The journal from one start of a job to the next: a restart reads its own, and a replay another job's. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "debug/probe/journal/journal.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

typedef struct {
    tstop_journal *journal;
    tstop_link *link;
    bool is_own; /* so the file has these lines already */
} heir;

static tstop_status inherit(void *state, const json_t *line, tstop_error *err) {
    const heir *h = state;
    TSTOP_TRY(tstop_journal_keep(h->journal, h->link, line, true, err));
    if (h->is_own) tstop_text_truncate(&h->journal->file.unwritten, 0);
    return TSTOP_OK;
}

static bool has_file(const tstop_journal *journal) {
    return journal->file.path.bytes && access(journal->file.path.bytes, F_OK) == 0;
}

static tstop_status read_own(tstop_journal *journal, tstop_link *link, tstop_error *err) {
    if (!has_file(journal)) return TSTOP_OK;
    tstop_journal_file *file = &journal->file;
    tstop_status status =
        tstop_journal_file_read(file->path.bytes, inherit, &(heir){journal, link, true}, &file->length, err);
    if (status == TSTOP_CORRUPT || status == TSTOP_LIMIT)
        tstop_error_append(err, ". Mend the journal, or move it away to go on without its changes");
    return status;
}

static const tstop_course_track *find_track(const tstop_course *course, const char *name) {
    for (size_t i = 0; i < course->track_count; i++)
        if (strcmp(course->tracks[i].name, name) == 0) return &course->tracks[i];
    return NULL;
}

/* A hyperparameter that the program now gives another value than last time is the newest word on it. */
static tstop_status take_new_settings(tstop_journal *journal, tstop_link *link, const tstop_runner *runner,
                                      const Tstop__JournalEntry__Start *start, tstop_error *err) {
    for (size_t i = 0; i < start->n_hyperparameters; i++) {
        const Tstop__Score *given = start->hyperparameters[i];
        const tstop_course_track *track = find_track(&journal->course, given->name);
        if (!track) continue;
        double latest = tstop_course_track_at(track, INT64_MAX);
        if (isnan(track->given) || track->given == given->value) {
            if (latest != given->value)
                tstop_inform("%s is %g, as the journal has it, and not %g.", given->name, latest,
                             given->value);
            continue;
        }
        Tstop__Change change = TSTOP__CHANGE__INIT;
        change.who = (char *)"the restart";
        change.name = given->name;
        change.before = tstop_course_track_at(track, tstop_runner_step(runner));
        change.after = given->value;
        TSTOP_TRY(tstop_journal_add_change(journal, link, runner, &change, NULL, err));
    }
    return TSTOP_OK;
}

/* The new settings go first, so that a kill between them and the start loses nothing. */
static tstop_status carry_on(tstop_journal *journal, tstop_link *link, const tstop_runner *runner,
                             Tstop__JournalEntry *start, tstop_error *err) {
    const char *model = journal->course.model;
    if (model && start->step == 0 && strcmp(model, start->start->model) != 0) {
        tstop_inform("The model has changed and starts from step 0, so the journal's earlier changes lapse.");
    } else if (model) {
        tstop_inform("Following the journal, which has %" PRIu64 " entr%s.", journal->count,
                     journal->count == 1 ? "y" : "ies");
        TSTOP_TRY(take_new_settings(journal, link, runner, start->start, err));
    }
    journal->start = start;
    if (!model) return TSTOP_OK;
    TSTOP_TRY(tstop_journal_write(journal, link, start, err));
    tstop_journal_file_flush(&journal->file);
    return TSTOP_OK;
}

static tstop_status check_replay(const tstop_course *course, const Tstop__JournalEntry__Start *start,
                                 int64_t step, tstop_error *err) {
    if (!course->model) return tstop_fail(err, TSTOP_INVALID, "it holds no journal of a training job");
    if (strcmp(course->model, start->model) != 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "it is the journal of another model, seed or input. Give the spec and the settings "
                          "of the job that wrote it");
    if (step < course->model_since)
        return tstop_fail(err, TSTOP_INVALID,
                          "its job had another model before step %" PRId64
                          ". Start from a copy of a checkpoint of that step, or a later one",
                          course->model_since);
    for (size_t i = 0; i < start->n_hyperparameters; i++) {
        const Tstop__Score *given = start->hyperparameters[i];
        const tstop_course_track *track = find_track(course, given->name);
        if (track && track->given != given->value && track->first != given->value)
            return tstop_fail(err, TSTOP_INVALID,
                              "its job began with %s %g, and this one has %g. Give the spec and the settings "
                              "of the job that wrote it",
                              given->name, track->first, given->value);
    }
    return TSTOP_OK;
}

static tstop_status inherit_alone(void *state, const json_t *line, tstop_error *err) {
    return tstop_journal_keep(state, NULL, line, true, err);
}

/* It is read twice, so that one that is refused reaches neither the model_dir nor the server. */
static tstop_status begin_replay(tstop_journal *journal, tstop_link *link, const char *path,
                                 Tstop__JournalEntry *start, tstop_error *err) {
    if (has_file(journal))
        return tstop_fail(err, TSTOP_STATE,
                          "cannot replay into %s, which has a journal of its own. Give a new model_dir",
                          journal->file.folder.bytes);
    tstop_journal trial = {0};
    uint64_t length;
    tstop_status status = tstop_journal_file_read(path, inherit_alone, &trial, &length, err);
    if (status == TSTOP_OK)
        status = tstop_context(err, check_replay(&trial.course, start->start, start->step, err),
                               "cannot replay %s", path);
    tstop_journal_release(&trial);
    TSTOP_TRY(status);
    TSTOP_TRY(tstop_journal_file_read(path, inherit, &(heir){journal, link, false}, &length, err));

    const tstop_course *course = &journal->course;
    journal->is_replay = true;
    journal->goal = (tstop_journal_goal){.is_known = course->end_weights != NULL, .step = course->end_step};
    if (course->end_weights)
        (void)snprintf(journal->goal.weights.hex, sizeof journal->goal.weights.hex, "%s",
                       course->end_weights);
    else
        tstop_inform("%s does not say where its job ended, so the replay cannot be checked.", path);
    TSTOP_TRY(tstop_journal_write(journal, link, start, err));
    tstop_journal_file_flush(&journal->file);
    return TSTOP_OK;
}

tstop_status tstop_journal_begin(tstop_journal *journal, tstop_link *link, tstop_runner *runner,
                                 const char *replay, tstop_error *err) {
    const tstop_trainer *trainer = tstop_runner_trainer(runner);
    if (!trainer) return TSTOP_OK;
    /* One debugger may serve several calls, which may or may not be of one training. */
    const char *folder = tstop_trainer_model_dir(trainer);
    bool goes_on = journal->step > 0 && journal->step == tstop_runner_step(runner) &&
                   strcmp(folder ? folder : "", tstop_text_string(&journal->file.folder)) == 0;
    if (!goes_on) tstop_journal_release(journal);
    Tstop__JournalEntry *start;
    TSTOP_TRY(tstop_journal_describe_start(runner, &journal->arena, &start, err));
    if (!goes_on && folder) TSTOP_TRY(tstop_journal_file_init(&journal->file, folder, err));
    if (!goes_on && !replay) TSTOP_TRY(read_own(journal, link, err));
    journal->start = NULL;
    TSTOP_TRY(replay && !goes_on ? begin_replay(journal, link, replay, start, err)
                                 : carry_on(journal, link, runner, start, err));
    journal->runner = runner;
    journal->left_out = 0;
    return TSTOP_OK;
}

static tstop_status leave_out(tstop_journal *journal, tstop_runner *runner, tstop_error *err) {
    size_t count = tstop_course_left_out(&journal->course, tstop_runner_step(runner));
    if (count == journal->left_out) return TSTOP_OK;
    int64_t *numbers = calloc(count + 1, sizeof *numbers);
    if (!numbers) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) numbers[i] = journal->course.records[i].number;
    tstop_status status = tstop_trainer_leave_out(tstop_runner_trainer(runner), numbers, count, err);
    free(numbers);
    if (status == TSTOP_OK) journal->left_out = count;
    return status;
}

tstop_status tstop_journal_steer(tstop_journal *journal, tstop_runner *runner, tstop_error *err) {
    if (runner != journal->runner) return TSTOP_OK;
    journal->is_rewinding = false;
    tstop_course_prepare(&journal->course, runner);
    if (journal->goal.is_known && tstop_runner_step(runner) >= journal->goal.step)
        tstop_runner_request_stop(runner);
    return leave_out(journal, runner, err);
}

static tstop_status judge_replay(const tstop_journal_goal *goal, int64_t step, const tstop_digest *weights,
                                 tstop_error *err) {
    if (step != goal->step)
        return tstop_fail(err, TSTOP_STATE,
                          "the replay ended at step %" PRId64 ", and the journal's job at step %" PRId64
                          ". Give it the same max_steps and epochs",
                          step, goal->step);
    if (strcmp(weights->hex, goal->weights.hex) != 0)
        return tstop_fail(err, TSTOP_STATE,
                          "the replay has weights_sha256 %s, and the journal's job had %s. It needs the same "
                          "data, batch size, warm start, build and kind of CPU",
                          weights->hex, goal->weights.hex);
    tstop_inform("The replay has the same weights at step %" PRId64 " as the journal's job.", step);
    return TSTOP_OK;
}

void tstop_journal_end(tstop_journal *journal, tstop_link *link, const tstop_runner *runner) {
    if (runner != journal->runner) return;
    journal->runner = NULL;
    journal->is_rewinding = false;
    journal->step = tstop_runner_step(runner);
    if (journal->start) return;
    tstop_digest weights;
    Tstop__JournalEntry end = TSTOP__JOURNAL_ENTRY__INIT;
    end.action = (char *)"end";
    end.step = journal->step;
    end.weights_sha256 = weights.hex;
    tstop_error err;
    bool has_weights = tstop_runner_digest(runner, &weights, &err) == TSTOP_OK;
    if (!has_weights || tstop_journal_write(journal, link, &end, &err) != TSTOP_OK)
        tstop_warn("the journal lacks its end: %s", err.message);
    tstop_journal_file_flush(&journal->file);
    if (has_weights && journal->goal.is_known)
        journal->verdict.status = judge_replay(&journal->goal, end.step, &weights, &journal->verdict);
}
