/* What a job leaves behind when trouble ends it and nobody is there. */
#include <inttypes.h>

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

void tstop_firing_fall_back(tstop_firing *firing) {
    firing->outcome = TSTOP_FIRING_ENDED;
    /* The weights go first, in case the disk has room for only one of the two. */
    const char *checkpoint = tstop_firing_save(firing);
    if (checkpoint)
        tstop_inform("Saved the finite weights from before step %" PRId64
                     " as %s. The earlier checkpoints are "
                     "kept, since these weights may be doomed.",
                     tstop_run_step(firing->run), checkpoint);
    if (firing->occasion.is_computed) tstop_firing_keep_evidence(firing);
    advise(firing, checkpoint);
    tstop_run_capture *capture = firing->was_held ? NULL : tstop_firing_capture(firing);
    if (capture) tstop_probe_part(firing->probe, capture);
}
