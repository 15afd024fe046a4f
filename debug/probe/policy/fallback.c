/* What a job leaves behind when trouble ends it and nobody is there. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "debug/probe/bundle/bundle.h"
#include "debug/probe/policy/firing.h"
#include "engine/trainer.h"

static tstop_trainer *trainer_of(const tstop_firing *firing) {
    return tstop_runner_trainer(tstop_run_runner(firing->run));
}

static const char *model_dir_of(const tstop_firing *firing) {
    return trainer_of(firing) ? tstop_trainer_model_dir(trainer_of(firing)) : NULL;
}

void tstop_firing_bundle(tstop_firing *firing, bool with_weights) {
    tstop_run_capture *capture = tstop_firing_capture(firing);
    if (!capture) return;
    const char *model_dir = model_dir_of(firing);
    const char *folder =
        model_dir ? tstop_arena_format(&capture->arena, "%s/bundles", model_dir) : "trainstop-bundles";
    firing->has_bundle = true;
    if (folder)
        (void)tstop_probe_bundle(firing->probe, capture, folder, with_weights); /* it tells the log */
    else
        tstop_warn("the evidence of step %" PRId64 " is lost: out of memory", tstop_run_step(firing->run));
}

void tstop_firing_keep_evidence(tstop_firing *firing) {
    if (model_dir_of(firing) && !firing->has_bundle) tstop_firing_bundle(firing, false);
}

const char *tstop_firing_save(const tstop_firing *firing) {
    if (!model_dir_of(firing)) return NULL;
    const char *path;
    tstop_error err;
    if (tstop_trainer_checkpoint(trainer_of(firing), true, &path, &err) == TSTOP_OK) return path;
    tstop_warn("%s", err.message);
    return NULL;
}

static void advise(const tstop_firing *firing, const char *checkpoint) {
    int64_t step = tstop_run_step(firing->run);
    if (!model_dir_of(firing)) {
        if (trainer_of(firing))
            tstop_inform("There is no model_dir, so neither the weights nor the evidence were saved.");
        return;
    }
    const char *caution = firing->occasion.damage.node
                              ? " Unchanged, it meets the same fault: mend the cause, give it a policy, or "
                                "start it paused, to rewind or skip by hand."
                              : "";
    tstop_inform("To resume from %s, run the same command again.%s",
                 checkpoint && step > 0 ? "that checkpoint" : "the latest checkpoint", caution);
}

/* A job that waited for a person, or has a policy, was meant to be looked after, even with no model_dir. */
static bool needs_rescue(const tstop_firing *firing) {
    tstop_policy policy;
    return trainer_of(firing) && !model_dir_of(firing) &&
           (firing->was_held || tstop_probe_find_policy(firing->probe, firing->rule, &policy));
}

static void rescue(tstop_firing *firing) {
    char folder[64];
    (void)snprintf(folder, sizeof folder, "trainstop-rescue/%lld-%ld", (long long)time(NULL), (long)getpid());
    tstop_error err;
    if (tstop_trainer_checkpoint_in(trainer_of(firing), folder, &err) == TSTOP_OK)
        tstop_inform("There is no model_dir, so the finite weights from before step %" PRId64
                     " were saved in the working "
                     "directory. To resume, mend the cause and add: --model-dir %s",
                     tstop_run_step(firing->run), folder);
    else
        tstop_warn("%s", err.message);
    if (firing->probe->journal.count > 0)
        tstop_inform("The job kept no journal file, so a resume does not repeat the changes above.");
    if (firing->occasion.is_computed && !firing->has_bundle) tstop_firing_bundle(firing, false);
}

static void leave_in_model_dir(tstop_firing *firing) {
    /* The weights go first, in case the disk has room for only one of the two. */
    const char *checkpoint = tstop_firing_save(firing);
    if (checkpoint)
        tstop_inform("Saved the finite weights from before step %" PRId64
                     " as %s. The earlier checkpoints are "
                     "kept, since these weights may be doomed.",
                     tstop_run_step(firing->run), checkpoint);
    if (firing->occasion.is_computed) tstop_firing_keep_evidence(firing);
    advise(firing, checkpoint);
}

void tstop_firing_fall_back(tstop_firing *firing) {
    firing->outcome = TSTOP_FIRING_ENDED;
    if (needs_rescue(firing))
        rescue(firing);
    else
        leave_in_model_dir(firing);
    tstop_run_capture *capture = firing->was_held ? NULL : tstop_firing_capture(firing);
    if (capture) tstop_probe_part(firing->probe, capture);
}
