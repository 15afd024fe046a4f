#include "debug/probe/bundle/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "debug/dump/bundle.h"
#include "debug/dump/writer.h"
#include "debug/probe/describe.h"

static bool can_be_opened(const char *path) {
    tstop_dump *bundle;
    tstop_error err;
    bool can =
        tstop_dump_open(path, &bundle, &err) == TSTOP_OK && tstop_bundle_verify(bundle, &err) == TSTOP_OK;
    tstop_dump_free(bundle);
    return can;
}

/* A failure may still leave a bundle worth having, as `*is_there` tells. The draft is named after the
 * process, so that jobs which share a folder do not write into one file. */
static tstop_status write_file(tstop_run_capture *capture, const tstop_bundle_contents *contents,
                               const char *path, bool *is_there, tstop_error *err) {
    const char *draft = tstop_arena_format(&capture->arena, "%s.%ld.part", path, (long)getpid());
    if (!draft) return tstop_fail_no_memory(err);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot write %s", path);
    tstop_status status = tstop_bundle_write(&capture->view, contents, fd, path, err);
    if (fsync(fd) != 0 && status == TSTOP_OK) status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (close(fd) != 0 && status == TSTOP_OK) status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (status == TSTOP_OK || can_be_opened(draft)) {
        *is_there = rename(draft, path) == 0;
        if (!*is_there) status = tstop_fail_errno(err, errno, "cannot write %s", path);
    }
    if (!*is_there) (void)unlink(draft); /* the first error is the one to report */
    return status;
}

/* `earlier` does not count the one that was just written. */
static void thin_out(const tstop_series *earlier) {
    for (size_t i = 1; i + TSTOP_KEPT_BUNDLES <= earlier->count + 1; i++)
        (void)unlink(earlier->files[i].path); /* one too many does no harm */
}

/* Returns how many. An entry with no number is the journal's own bookkeeping. */
static size_t add_journal(const tstop_journal *journal, Tstop__ProbeMessage *annex) {
    size_t count = 0;
    for (size_t i = journal->entry_count - tstop_size_min(journal->entry_count, TSTOP_BUNDLE_JOURNAL_ENTRIES);
         i < journal->entry_count; i++)
        if (journal->entries[i]->number)
            annex[count++] = TSTOP_PROBE_MESSAGE(JOURNAL, journal, journal->entries[i]);
    return count;
}

/* NULL if memory runs out. */
static Tstop__Metrics *describe_vitals(const tstop_vitals *vitals, tstop_arena *arena) {
    enum { LOSS, GRADIENT_NORM, LEARNING_RATE, SERIES_COUNT };
    static const char *const names[SERIES_COUNT] = {"loss", "gradient_norm", "learning_rate"};
    size_t count = vitals->pulse_count;
    Tstop__Metrics *metrics = tstop_arena_new(arena, Tstop__Metrics, 1);
    Tstop__Series *series = tstop_arena_new(arena, Tstop__Series, SERIES_COUNT);
    if (!metrics || !series) return NULL;
    tstop__metrics__init(metrics);
    metrics->n_steps = metrics->n_times = count;
    metrics->steps = tstop_arena_new(arena, int64_t, count);
    metrics->times = tstop_arena_new(arena, double, count);
    metrics->series = tstop_arena_new(arena, Tstop__Series *, SERIES_COUNT);
    if (!metrics->steps || !metrics->times || !metrics->series) return NULL;
    for (size_t i = 0; i < SERIES_COUNT; i++) {
        tstop__series__init(metrics->series[metrics->n_series++] = &series[i]);
        series[i].name = (char *)names[i];
        series[i].n_values = count;
        if (!(series[i].values = tstop_arena_new(arena, double, count))) return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const tstop_pulse *pulse = &vitals->pulses[i];
        metrics->steps[i] = pulse->step;
        metrics->times[i] = pulse->time;
        series[LOSS].values[i] = pulse->loss;
        series[GRADIENT_NORM].values[i] = pulse->gradient_norm;
        series[LEARNING_RATE].values[i] = pulse->learning_rate;
    }
    return metrics;
}

static tstop_status gather(const tstop_probe *probe, tstop_run_capture *capture, bool with_weights,
                           tstop_bundle_contents *contents, tstop_error *err) {
    tstop_arena *arena = &capture->arena;
    const char *name = probe->options.name ? probe->options.name : program_invocation_short_name;
    *contents = (tstop_bundle_contents){
        .name = tstop_describe_text(arena, name),
        .framework = "engine",
        .is_wanted = tstop_bundle_choose(&capture->view,
                                         with_weights ? TSTOP_BUNDLE_WEIGHTS : TSTOP_BUNDLE_EVIDENCE, arena)};
    Tstop__ProbeMessage *annex =
        tstop_arena_new(arena, Tstop__ProbeMessage,
                        tstop_size_min(probe->journal.entry_count, TSTOP_BUNDLE_JOURNAL_ENTRIES) + 1);
    Tstop__Metrics *metrics = describe_vitals(tstop_rules_vitals(probe->rules), arena);
    if (!contents->name || !contents->is_wanted || !annex || !metrics) return tstop_fail_no_memory(err);
    contents->annex = annex;
    contents->annex_count = add_journal(&probe->journal, annex);
    if (metrics->n_steps > 0) annex[contents->annex_count++] = TSTOP_PROBE_MESSAGE(METRICS, metrics, metrics);
    return TSTOP_OK;
}

static tstop_status add_to_folder(tstop_run_capture *capture, const tstop_bundle_contents *contents,
                                  const char *folder, tstop_series *earlier, const char **written,
                                  tstop_error *err) {
    TSTOP_TRY(tstop_make_folders(folder, 0777, err));
    TSTOP_TRY(tstop_series_read(&tstop_bundle_naming, folder, earlier, err));
    uint64_t number = earlier->count > 0 ? earlier->files[earlier->count - 1].number + 1 : 1;
    const char *path = tstop_series_path(&tstop_bundle_naming, &capture->arena, folder, number);
    if (!path) return tstop_fail_no_memory(err);
    bool is_there = false;
    tstop_status status = write_file(capture, contents, path, &is_there, err);
    if (is_there) *written = path;
    return status;
}

const char *tstop_probe_bundle(tstop_probe *probe, tstop_run_capture *capture, const char *folder,
                               bool with_weights) {
    tstop_error err;
    tstop_bundle_contents contents;
    tstop_series earlier = {0};
    const char *path = NULL;
    tstop_status status = gather(probe, capture, with_weights, &contents, &err);
    if (status == TSTOP_OK) status = add_to_folder(capture, &contents, folder, &earlier, &path, &err);
    if (status == TSTOP_OK)
        thin_out(&earlier);
    else
        tstop_warn("%s of the evidence of step %" PRId64 " is lost: %s. The job is not affected",
                   path ? "part" : "all", capture->run.step, err.message);
    if (path)
        tstop_inform("Saved the evidence of step %" PRId64 ". See it with: trainstop open %s",
                     capture->run.step, path);
    tstop_series_release(&earlier);
    return path;
}
