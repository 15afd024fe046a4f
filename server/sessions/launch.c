#include "server/sessions/launch.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/spec.h>

#include "base/checked.h"
#include "base/file.h"
#include "debug/trace/policy/file.h"
#include "server/sessions/internal.h"
#include "server/sessions/predictions.h"
#include "server/sessions/spec_access.h"
#include "server/sessions/spec_text.h"

enum {
    MAX_OVERRIDES = 256,
    MAX_ARGUMENT_BYTES = 64 << 10,
    MAX_ITEMS = 256,
    FIXED_ARGUMENTS = 21,
    JOB_ID_LENGTH = 32
};

typedef struct {
    const char *items[MAX_ITEMS];
    size_t count;
} text_list;

typedef struct {
    tstop_registry *registry;
    const tstop_launch_options *options;
    tstop_session *session;
    tstop_arena arena;
    tstop_text folder, spec_text; /* the text is empty unless the spec came as an object */
    tstop_mode mode;
    text_list input, keys;
    const char *spec_path, *name;
    const char *policy;      /* as --policy takes it, or NULL */
    const char *base_folder; /* NULL for the spec's own */
    const char *overrides[MAX_OVERRIDES];
    size_t override_count;
} launch;

static tstop_status add_override(launch *job, const char *key, const json_t *value, tstop_error *err) {
    if (strchr(key, '='))
        return tstop_fail(err, TSTOP_INVALID, "set: the name \"%s\" must not hold \"=\"", key);
    tstop_text text = {0};
    tstop_text_format(&text, "%s=", key);
    if (json_is_string(value))
        tstop_text_append(&text, json_string_value(value));
    else
        tstop_json_write(&text, value);
    const char *override = text.failed ? NULL : tstop_arena_strdup(&job->arena, text.bytes);
    tstop_text_release(&text);
    if (!override) return tstop_fail_no_memory(err);
    if (strlen(override) > MAX_ARGUMENT_BYTES || job->override_count == MAX_OVERRIDES)
        return tstop_fail(err, TSTOP_LIMIT, "set may have %d values of %d bytes. Put more into the spec",
                          MAX_OVERRIDES, MAX_ARGUMENT_BYTES);
    job->overrides[job->override_count++] = override;
    return TSTOP_OK;
}

static tstop_status take_list(const char *name, const json_t *given, text_list *list, tstop_error *err) {
    list->count = json_is_string(given) ? 1 : json_array_size(given);
    if (list->count > MAX_ITEMS) return tstop_fail(err, TSTOP_LIMIT, "%s may have %d items", name, MAX_ITEMS);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = json_string_value(json_is_string(given) ? given : json_array_get(given, i));
    return TSTOP_OK;
}

static tstop_status take_mode(launch *job, tstop_error *err) {
    const tstop_launch_options *options = job->options;
    bool trains = strcmp(options->mode, "train") == 0, predicts = strcmp(options->mode, "predict") == 0;
    job->mode = trains ? TSTOP_TRAIN : predicts ? TSTOP_PREDICT : TSTOP_EVAL;
    const struct {
        const char *name;
        bool is_misplaced;
    } params[] = {
        {"max_steps", options->max_steps && !trains}, {"on_nan", options->on_nan && !trains},
        {"policy", options->policy && !trains},       {"restart_input", options->restart_input && !trains},
        {"steps", options->steps && predicts},        {"checkpoint_path", options->checkpoint_path && trains},
        {"input", options->input && trains},          {"predict_keys", options->predict_keys && !predicts},
    };
    for (size_t i = 0; i < TSTOP_COUNT(params); i++)
        if (params[i].is_misplaced)
            return tstop_fail(err, TSTOP_INVALID,
                              "%s means nothing in the mode %s. Leave it out, or change the mode",
                              params[i].name, options->mode);
    if (options->steps && options->max_steps)
        return tstop_fail(err, TSTOP_INVALID,
                          "give steps, which adds, or max_steps, which is absolute; not both");
    TSTOP_TRY(take_list("input", options->input, &job->input, err));
    return take_list("predict_keys", options->predict_keys, &job->keys, err);
}

static tstop_status place_spec(launch *job, tstop_error *err) {
    const char *path = json_string_value(job->options->spec);
    if (path) {
        /* So that no path reads as a flag. */
        job->spec_path = path[0] == '-' ? tstop_arena_format(&job->arena, "./%s", path) : path;
        if (!job->spec_path) return tstop_fail_no_memory(err);
        return tstop_allowed_check(&job->registry->allowed, job->spec_path, err);
    }
    job->spec_path = tstop_arena_format(&job->arena, "%s/spec.json", job->folder.bytes);
    if (!job->spec_path) return tstop_fail_no_memory(err);
    tstop_text *text = &job->spec_text;
    job->base_folder = job->registry->allowed.folders[0];
    tstop_spec_text(job->options->spec, text);
    TSTOP_TRY(tstop_text_status(text, err));
    return tstop_file_replace(job->spec_path, text->bytes, text->length, 0600, err);
}

static tstop_status check_import(const void *allowed, const char *path, tstop_error *err) {
    return tstop_allowed_check(allowed, path, err);
}

static tstop_status check_spec(launch *job, tstop_error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(job->options->set, key, value) TSTOP_TRY(add_override(job, key, value, err));
    const tstop_launch_options *options = job->options;
    const tstop_allowed *allowed = &job->registry->allowed;
    if (options->checkpoint_path)
        TSTOP_TRY(tstop_checkpoint_check_access(options->checkpoint_path, allowed, err));
    tstop_spec_options loading = {.overrides = job->overrides,
                                  .override_count = job->override_count,
                                  .base_folder = job->base_folder,
                                  .model_dir = options->model_dir,
                                  .input = job->input.items,
                                  .input_count = job->input.count,
                                  .check_import = check_import,
                                  .context = allowed};
    tstop_spec *spec = NULL;
    tstop_status status = tstop_spec_load(job->spec_path, &loading, &spec, err);
    if (status == TSTOP_OK) status = tstop_spec_check_mode(spec, job->mode, err);
    if (status != TSTOP_OK && job->spec_text.length)
        tstop_spec_text_relocate(job->spec_text.bytes, job->spec_path, err);
    if (status == TSTOP_OK) status = tstop_spec_check_access(spec, allowed, err);
    if (status == TSTOP_OK) {
        const char *name = options->name && options->name[0] ? options->name : tstop_spec_name(spec);
        job->name = tstop_arena_strdup(&job->arena, name);
        if (!job->name) status = tstop_fail_no_memory(err);
    }
    tstop_spec_free(spec);
    return status;
}

static tstop_status check_policy(launch *job, tstop_error *err) {
    const json_t *given = job->options->policy;
    if (!given) return TSTOP_OK;
    job->policy = json_string_value(given);
    if (!job->policy) {
        tstop_text text = {0};
        tstop_json_write(&text, given);
        job->policy = text.failed ? NULL : tstop_arena_strdup(&job->arena, text.bytes);
        tstop_text_release(&text);
        if (!job->policy) return tstop_fail_no_memory(err);
    }
    if (strlen(job->policy) > MAX_ARGUMENT_BYTES)
        return tstop_fail(err, TSTOP_LIMIT, "policy may have %d bytes. Give the path of a file",
                          MAX_ARGUMENT_BYTES);
    if (!tstop_policy_is_inline(job->policy))
        TSTOP_TRY(tstop_allowed_check(&job->registry->allowed, job->policy, err));
    tstop_policy_file file = {0};
    tstop_status status = tstop_policy_file_read(&file, job->policy, err);
    tstop_document_release(&file.document);
    return status;
}

/* Counts the hosted jobs that live, and those among them that are not paused. */
static void count_jobs(tstop_registry *registry, int *alive, int *busy) {
    *alive = *busy = 0;
    tstop_session *session;
    for (size_t i = 0; (session = tstop_registry_at(registry, i)); i++) {
        tstop_lock(&session->lock);
        *alive += session->hosting.process != NULL;
        *busy += session->hosting.process && session->state != TSTOP_SESSION_PAUSED;
        tstop_unlock(&session->lock);
    }
}

/* A job that starts beside others takes its share of the cores. Returns 0 for all of them. */
static int64_t share_cores(int busy_jobs) {
    cpu_set_t cores;
    if (busy_jobs == 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) return 0;
    int share = CPU_COUNT(&cores) / (busy_jobs + 1);
    return share > 1 ? share : 1;
}

/* Each value is joined to its flag, so none can be taken for a flag of its own. */
static const char *const *make_arguments(launch *job, int64_t threads) {
    const tstop_launch_options *options = job->options;
    tstop_arena *arena = &job->arena;
    const char **list = tstop_arena_new(
        arena, const char *, FIXED_ARGUMENTS + job->override_count + job->input.count + job->keys.count);
    if (!list) return NULL;
    size_t count = 0;
    list[count++] = "trainstop";
    list[count++] = options->mode;
    list[count++] = job->spec_path;
    if (options->paused) list[count++] = "--paused";
    if (options->on_nan) list[count++] = tstop_arena_format(arena, "--on-nan=%s", options->on_nan);
    if (job->policy) list[count++] = tstop_arena_format(arena, "--policy=%s", job->policy);
    if (options->max_steps)
        list[count++] = tstop_arena_format(arena, "--max-steps=%" PRId64, options->max_steps);
    if (options->steps) list[count++] = tstop_arena_format(arena, "--steps=%" PRId64, options->steps);
    if (options->restart_input) list[count++] = "--restart-input";
    if (job->base_folder) list[count++] = tstop_arena_format(arena, "--base-folder=%s", job->base_folder);
    if (options->model_dir) list[count++] = tstop_arena_format(arena, "--model-dir=%s", options->model_dir);
    if (options->checkpoint_path)
        list[count++] = tstop_arena_format(arena, "--checkpoint=%s", options->checkpoint_path);
    if (job->mode == TSTOP_PREDICT)
        list[count++] = tstop_arena_format(arena, "--output=%s" TSTOP_PREDICTIONS_FILE, job->folder.bytes);
    for (size_t i = 0; i < job->input.count; i++)
        list[count++] = tstop_arena_format(arena, "--input=%s", job->input.items[i]);
    for (size_t i = 0; i < job->keys.count; i++)
        list[count++] = tstop_arena_format(arena, "--keys=%s", job->keys.items[i]);
    if (threads) list[count++] = tstop_arena_format(arena, "--threads=%" PRId64, threads);
    if (isinf(options->pause_timeout))
        list[count++] = "--pause-timeout=never";
    else if (options->pause_timeout > 0)
        list[count++] =
            tstop_arena_format(arena, "--pause-timeout=%.3fs", fmax(options->pause_timeout, 0.001));
    for (size_t i = 0; i < job->override_count; i++)
        list[count++] = tstop_arena_format(arena, "--set=%s", job->overrides[i]);
    for (size_t i = 0; i < count; i++)
        if (!list[i]) return NULL;
    return list;
}

/* Registers the session before its job can connect. From then on a failure belongs to the session. */
static tstop_status start(launch *job, tstop_error *err) {
    tstop_registry *registry = job->registry;
    tstop_session *session = job->session;
    if (registry->closing) return tstop_fail(err, TSTOP_UNAVAILABLE, "the server is shutting down");
    int alive, busy;
    count_jobs(registry, &alive, &busy);
    if (alive >= TSTOP_MAX_HOSTED_JOBS)
        return tstop_fail(err, TSTOP_LIMIT, "the server hosts %d jobs, which is the limit. Stop one first",
                          alive);
    const char *const *arguments =
        make_arguments(job, job->options->threads ? job->options->threads : share_cores(busy));
    if (!arguments) return tstop_fail_no_memory(err);

    tstop_session_show_locked(session, "name", tstop_json_text(job->name));
    tstop_session_show_locked(session, "mode", tstop_json_text(job->options->mode));
    tstop_lock(&registry->lock);
    tstop_status status = tstop_registry_add(registry, session, err);
    if (status == TSTOP_OK) tstop_session_save_locked(session, "session.created", NULL);
    tstop_unlock(&registry->lock);
    if (status != TSTOP_OK) return status;

    status = tstop_hosting_start(session, arguments, err);
    tstop_lock(&session->lock);
    if (status == TSTOP_OK) {
        tstop_session_save_locked(session, NULL, NULL); /* with its pid */
    } else {
        tstop_session_show_locked(session, "message", tstop_json_text(err->message));
        tstop_session_end_locked(session, NULL);
    }
    tstop_unlock(&session->lock);
    return TSTOP_OK;
}

static tstop_status prepare(launch *job, tstop_error *err) {
    TSTOP_TRY(take_mode(job, err));
    TSTOP_TRY(check_policy(job, err));
    char job_id[JOB_ID_LENGTH + 1];
    TSTOP_TRY(tstop_random_id(job_id, sizeof job_id, err));
    TSTOP_TRY(tstop_session_new(job->registry, job_id, "", &job->session, err));
    job->session->hosted = true;
    tstop_lock(&job->registry->lock);
    tstop_status status = tstop_registry_name(job->registry, job->session, err);
    tstop_unlock(&job->registry->lock);
    if (status != TSTOP_OK) return status;
    tstop_session_folder(job->session, &job->folder);
    TSTOP_TRY(tstop_text_status(&job->folder, err));
    TSTOP_TRY(tstop_make_folders(job->folder.bytes, 0700, err));
    TSTOP_TRY(place_spec(job, err));
    return check_spec(job, err);
}

/* What cannot be removed does no harm. */
static void remove_folder(const launch *job) {
    if (json_is_object(job->options->spec) && job->spec_path) (void)unlink(job->spec_path);
    if (job->folder.bytes && !job->folder.failed) (void)rmdir(job->folder.bytes);
}

tstop_status tstop_launch(tstop_registry *registry, const tstop_launch_options *options, tstop_session **out,
                          tstop_error *err) {
    launch job = {.registry = registry, .options = options};
    /* A job is not started that the store could not remember. */
    tstop_status status = tstop_store_flush(registry->store, err);
    if (status == TSTOP_OK) status = prepare(&job, err);
    if (status == TSTOP_OK) {
        tstop_lock(&registry->launch_lock);
        status = start(&job, err);
        tstop_unlock(&registry->launch_lock);
    }
    if (status != TSTOP_OK) {
        remove_folder(&job);
    } else if (tstop_store_flush(registry->store, err) != TSTOP_OK) {
        tstop_error_append(err, ". Session %s was started all the same", job.session->id);
        status = tstop_error_status(err);
    }
    if (status != TSTOP_OK) tstop_session_release(job.session);
    *out = status == TSTOP_OK ? job.session : NULL;
    tstop_text_release(&job.folder);
    tstop_text_release(&job.spec_text);
    tstop_arena_release(&job.arena);
    return status;
}
