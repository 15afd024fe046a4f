#include "engine/estimator/saver.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/estimator/config.h"

tstop_status tstop_saver_open(tstop_saver *saver, tstop_error *err) {
    const tstop_run_config *config = saver->config;
    saver->saved_step = -1;
    if (saver->listener_count > 0 && !tstop_run_config_saves(config))
        return tstop_fail(err, TSTOP_INVALID, "there are saving listeners, but nothing will be saved. %s",
                          config->model_dir ? "Set save_checkpoints_secs or save_checkpoints_steps above 0"
                                            : "Give a model_dir");
    if (!config->model_dir) return TSTOP_OK;
    tstop_model_dir_options options = {
        .keep_max = config->keep_checkpoint_max > 0 ? (int)config->keep_checkpoint_max : 0,
        .keep_every_n_hours = fmax(config->keep_checkpoint_every_n_hours, 0),
        /* The initializers or the warm start may have been mended since. If not, they give the same again. */
        .skips_untrained = true};
    return tstop_model_dir_open(config->model_dir, &options, &saver->dir, err);
}

tstop_status tstop_saver_restore(tstop_saver *saver, tstop_runner *runner,
                                 const tstop_checkpoint_info **restored, tstop_error *err) {
    *restored = NULL;
    if (saver->dir) TSTOP_TRY(tstop_model_dir_restore(saver->dir, runner, restored, err));
    if (*restored) saver->saved_step = (*restored)->step;
    return TSTOP_OK;
}

static void restart_clock(tstop_saver *saver) {
    saver->next_time = tstop_clock_now() + saver->config->save_checkpoints_secs;
}

tstop_status tstop_saver_begin(tstop_saver *saver, tstop_runner *runner, const tstop_cursor *cursor,
                               tstop_error *err) {
    for (; saver->listeners_begun < saver->listener_count; saver->listeners_begun++) {
        const tstop_saving_listener *listener = &saver->listeners[saver->listeners_begun];
        if (listener->begin) TSTOP_TRY(listener->begin(listener->state, err));
    }
    restart_clock(saver);
    return saver->saved_step < 0 ? tstop_saver_save(saver, runner, cursor, err) : TSTOP_OK;
}

/* Steps count from 0 and not from the last save, so that a resumed run keeps the schedule of a whole one. */
bool tstop_saver_is_due(const tstop_saver *saver, int64_t step) {
    const tstop_run_config *config = saver->config;
    if (config->save_checkpoints_steps > 0) return step % config->save_checkpoints_steps == 0;
    return config->save_checkpoints_secs > 0 && tstop_clock_now() >= saver->next_time &&
           !(saver->dir && tstop_model_dir_is_saving(saver->dir));
}

static tstop_status tell_before(const tstop_saver *saver, tstop_runner *runner, tstop_error *err) {
    for (size_t i = 0; i < saver->listener_count; i++) {
        const tstop_saving_listener *listener = &saver->listeners[i];
        if (listener->before_save) TSTOP_TRY(listener->before_save(listener->state, runner, err));
    }
    return TSTOP_OK;
}

static tstop_status tell_after(const tstop_saver *saver, tstop_runner *runner, tstop_error *err) {
    for (size_t i = 0; i < saver->listener_count; i++) {
        const tstop_saving_listener *listener = &saver->listeners[i];
        if (!listener->after_save) continue;
        bool stop = false;
        TSTOP_TRY(
            listener->after_save(listener->state, runner, tstop_model_dir_latest(saver->dir), &stop, err));
        if (stop) tstop_runner_request_stop(runner);
    }
    return TSTOP_OK;
}

tstop_status tstop_saver_write(tstop_saver *saver, const tstop_runner *runner, const tstop_cursor *cursor,
                               bool waits, tstop_error *err) {
    saver->saved_step = -1;
    TSTOP_TRY(tstop_model_dir_save(saver->dir, runner, tstop_cursor_format(cursor).text, err));
    if (waits) TSTOP_TRY(tstop_model_dir_wait(saver->dir, err));
    saver->saved_step = tstop_runner_step(runner);
    return TSTOP_OK;
}

tstop_status tstop_saver_save(tstop_saver *saver, tstop_runner *runner, const tstop_cursor *cursor,
                              tstop_error *err) {
    restart_clock(saver);
    if (!tstop_run_config_saves(saver->config)) return TSTOP_OK;
    TSTOP_TRY(tell_before(saver, runner, err));
    tstop_error failure;
    if (tstop_saver_write(saver, runner, cursor, saver->listener_count > 0, &failure) == TSTOP_OK)
        return tell_after(saver, runner, err);
    tstop_warn("%s. Training goes on", failure.message);
    return TSTOP_OK;
}

tstop_status tstop_saver_save_last(tstop_saver *saver, tstop_runner *runner, const tstop_cursor *cursor,
                                   tstop_error *err) {
    if (!tstop_run_config_saves(saver->config)) return TSTOP_OK;
    tstop_error earlier;
    if (saver->saved_step == tstop_runner_step(runner) &&
        tstop_model_dir_wait(saver->dir, &earlier) == TSTOP_OK)
        return TSTOP_OK;
    /* A listener that fails must not cost the training its last state. */
    tstop_status told = tell_before(saver, runner, &earlier);
    TSTOP_TRY(tstop_saver_write(saver, runner, cursor, true, err));
    if (told == TSTOP_OK) return tell_after(saver, runner, err);
    *err = earlier;
    return told;
}

void tstop_saver_end(tstop_saver *saver, tstop_runner *runner) {
    for (size_t i = 0; i < saver->listeners_begun; i++)
        if (saver->listeners[i].end) saver->listeners[i].end(saver->listeners[i].state, runner);
    tstop_model_dir_close(saver->dir);
    saver->dir = NULL;
}
