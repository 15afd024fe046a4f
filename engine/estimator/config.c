#include "engine/estimator/config.h"

#include <limits.h>
#include <string.h>

#include "base/checked.h"
#include "base/pool.h"

static tstop_status check_ranges(const tstop_run_config *config, tstop_error *err) {
#define FIELD(name) #name, (double)config->name
    const struct {
        const char *name;
        double value;
        bool takes_never;
    } fields[] = {
        {FIELD(save_summary_steps), true},
        {FIELD(save_checkpoints_secs), true},
        {FIELD(save_checkpoints_steps), true},
        {FIELD(keep_checkpoint_max), true},
        {FIELD(keep_checkpoint_every_n_hours), true},
        {FIELD(log_step_count_steps), true},
        {FIELD(session_creation_timeout_secs), false},
        {FIELD(experimental_max_worker_delay_secs), false},
    };
#undef FIELD
    for (size_t i = 0; i < TSTOP_COUNT(fields); i++) {
        if (fields[i].value >= 0 || (fields[i].takes_never && fields[i].value == TSTOP_NEVER)) continue;
        return tstop_fail(err, TSTOP_RANGE, "%s is %g. Give a number above 0,%s or 0 for the default",
                          fields[i].name, fields[i].value, fields[i].takes_never ? " TSTOP_NEVER," : "");
    }
    if (config->save_checkpoints_secs > 0 && config->save_checkpoints_steps > 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "save_checkpoints_secs and save_checkpoints_steps are both set. Keep one of them");
    return TSTOP_OK;
}

static tstop_status check_threads(const char *name, int threads, tstop_error *err) {
    if (threads >= 0 && threads <= TSTOP_MAX_THREADS) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "%s is %d. Give 1 to %d, or 0 for one on each core", name, threads,
                      TSTOP_MAX_THREADS);
}

static tstop_status resolve_session(tstop_run_config *config, tstop_arena *arena, tstop_error *err) {
    tstop_session_config session = {.allow_soft_placement = true};
    if (config->session_config) session = *config->session_config;
    TSTOP_TRY(check_threads("intra_op_parallelism_threads", session.intra_op_parallelism_threads, err));
    TSTOP_TRY(check_threads("inter_op_parallelism_threads", session.inter_op_parallelism_threads, err));
    config->session_config = tstop_arena_copy(arena, &session, 1, sizeof session);
    return config->session_config ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status resolve_model_dir(tstop_run_config *config, const char *model_dir, tstop_arena *arena,
                                      tstop_error *err) {
    if (model_dir && config->model_dir && strcmp(model_dir, config->model_dir) != 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "model_dir is \"%s\", but config.model_dir is \"%s\". Keep one of them", model_dir,
                          config->model_dir);
    if (!model_dir) model_dir = config->model_dir;
    if (!model_dir) return TSTOP_OK;
    if (!*model_dir)
        return tstop_fail(err, TSTOP_INVALID, "model_dir is empty. Name a folder, or leave it out");
    config->model_dir = tstop_arena_strdup(arena, model_dir);
    return config->model_dir ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void fill_in_defaults(tstop_run_config *config) {
    if (config->save_checkpoints_secs == 0)
        config->save_checkpoints_secs = config->save_checkpoints_steps == 0 ? 600 : TSTOP_NEVER;
    if (config->save_checkpoints_steps == 0) config->save_checkpoints_steps = TSTOP_NEVER;
    if (config->save_summary_steps == 0) config->save_summary_steps = 100;
    if (config->keep_checkpoint_max == 0) config->keep_checkpoint_max = 5;
    if (config->keep_checkpoint_max > INT_MAX) config->keep_checkpoint_max = TSTOP_NEVER;
    if (config->keep_checkpoint_every_n_hours == 0) config->keep_checkpoint_every_n_hours = 10000;
    if (config->log_step_count_steps == 0) config->log_step_count_steps = 100;
    if (config->session_creation_timeout_secs == 0) config->session_creation_timeout_secs = 7200;
    if (config->experimental_max_worker_delay_secs == 0) config->experimental_max_worker_delay_secs = 60;
    if (config->float_type == TSTOP_NO_DTYPE) config->float_type = TSTOP_F32;
}

tstop_status tstop_run_config_resolve(tstop_run_config *config, const char *model_dir, tstop_arena *arena,
                                      tstop_error *err) {
    TSTOP_TRY(check_ranges(config, err));
    TSTOP_TRY(resolve_session(config, arena, err));
    TSTOP_TRY(resolve_model_dir(config, model_dir, arena, err));
    fill_in_defaults(config);
    return TSTOP_OK;
}

bool tstop_run_config_saves(const tstop_run_config *config) {
    return config->model_dir && (config->save_checkpoints_secs > 0 || config->save_checkpoints_steps > 0);
}

int tstop_run_config_threads(const tstop_run_config *config) {
    int intra = config->session_config->intra_op_parallelism_threads;
    int inter = config->session_config->inter_op_parallelism_threads;
    return intra > inter ? intra : inter;
}
