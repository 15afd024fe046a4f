#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "server/console/command.h"
#include "server/console/difference.h"

enum { USUAL_ROWS = 20, MOST_ROWS = 10000 };

typedef struct {
    tstop_session *session;
    json_t *stops; /* KeptStops, oldest first */
    tstop_capture *capture;
} side;

typedef struct {
    side sides[2];
    tstop_diff_options options;
    tstop_diff diff;
    tstop_arena arena; /* of the diff */
    size_t equal_steps;
} comparison;

static json_int_t id_of(const json_t *stop) {
    return json_integer_value(json_object_get(stop, "id"));
}

static const json_t *run_fact(const json_t *stop, const char *field) {
    return json_object_get(json_object_get(stop, "run"), field);
}

static bool is_computed(const json_t *stop) {
    return json_is_true(json_object_get(stop, "computed"));
}

/* The latest stop of that step but for `taken`, and a computed one if there is any. */
static tstop_status find_step(const side *s, const char *typed, int64_t taken, int64_t *id,
                              tstop_error *err) {
    char *end;
    errno = 0;
    int64_t step = strtoll(typed, &end, 10);
    if (end == typed || *end || errno || step < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "\"%.100s\" is not a step. For another session, write --session ID", typed);
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(s->stops); i++) {
        const json_t *stop = json_array_get(s->stops, i), *at = run_fact(stop, "step");
        if (at && json_integer_value(at) == step && id_of(stop) != taken &&
            (is_computed(stop) || !is_computed(best)))
            best = stop;
    }
    *id = id_of(best);
    if (best) return TSTOP_OK;
    return tstop_fail(err, TSTOP_NOT_FOUND,
                      "session %s has kept no %sstop at step %" PRId64
                      ". Type stops for those that it has. A job stops at a step after break step, and "
                      "--dump keeps every one",
                      tstop_session_id(s->session), taken ? "second " : "", step);
}

/* The stop before the last, passing over those that hold no run if the last does. */
static int64_t find_previous(const side *s) {
    size_t count = json_array_size(s->stops);
    for (size_t i = count; i-- > 1;)
        if (is_computed(json_array_get(s->stops, i - 1)) == is_computed(json_array_get(s->stops, count - 1)))
            return id_of(json_array_get(s->stops, i - 1));
    return -1;
}

static tstop_status compare(comparison *c, const int64_t ids[static 2], tstop_error *err) {
    for (int i = 2; i-- > 0;) {
        side *s = &c->sides[i];
        tstop_capture_release(s->capture);
        s->capture = NULL;
        TSTOP_TRY(tstop_session_find_stop(s->session, ids[i], &s->capture, err));
    }
    tstop_arena_release(&c->arena);
    return tstop_diff_views(tstop_capture_view(c->sides[0].capture), tstop_capture_view(c->sides[1].capture),
                            &c->options, &c->arena, &c->diff, err);
}

/* What makes two stops counterparts. Runs that do not train share a step, and differ by number. */
static const char *moment_of(const json_t *stop, tstop_arena *arena) {
    bool trains = json_is_true(run_fact(stop, "is_training"));
    return tstop_arena_format(arena, "%" JSON_INTEGER_FORMAT " %" JSON_INTEGER_FORMAT " %d",
                              json_integer_value(run_fact(stop, "step")),
                              trains ? -1 : json_integer_value(run_fact(stop, "number")), is_computed(stop));
}

/* Maps each moment to the position of its latest stop. */
static tstop_status index_moments(const side *s, tstop_arena *arena, tstop_names *out, tstop_error *err) {
    for (size_t i = json_array_size(s->stops); i-- > 0;) {
        const json_t *stop = json_array_get(s->stops, i);
        const char *moment = moment_of(stop, arena);
        if (!moment) return tstop_fail_no_memory(err);
        if (run_fact(stop, "step") && !tstop_names_get(out, moment, NULL))
            TSTOP_TRY(tstop_names_put(out, moment, i, err));
    }
    return TSTOP_OK;
}

/* Ends at the first common moment that differs, or else at the last. With none it compares the current stops.
 */
static tstop_status find_parting(comparison *c, const tstop_names moments[static 2], tstop_arena *arena,
                                 tstop_error *err) {
    for (size_t i = 0, ours, theirs; i < json_array_size(c->sides[0].stops) && c->diff.differing == 0; i++) {
        const json_t *stop = json_array_get(c->sides[0].stops, i);
        const char *moment = moment_of(stop, arena);
        if (!moment) return tstop_fail_no_memory(err);
        if (!tstop_names_get(&moments[0], moment, &ours) || ours != i ||
            !tstop_names_get(&moments[1], moment, &theirs))
            continue;
        c->equal_steps += c->sides[0].capture && tstop_capture_view(c->sides[0].capture)->stop->computed;
        TSTOP_TRY(
            compare(c, (int64_t[]){id_of(stop), id_of(json_array_get(c->sides[1].stops, theirs))}, err));
    }
    return c->sides[0].capture ? TSTOP_OK : compare(c, (int64_t[]){0, 0}, err);
}

static tstop_status compare_sessions(comparison *c, tstop_arena *arena, tstop_error *err) {
    tstop_names moments[2] = {0};
    tstop_status status = TSTOP_OK;
    for (int i = 0; i < 2 && status == TSTOP_OK; i++)
        status = index_moments(&c->sides[i], arena, &moments[i], err);
    if (status == TSTOP_OK) status = find_parting(c, moments, arena, err);
    for (int i = 0; i < 2; i++) tstop_names_release(&moments[i]);
    return status;
}

static tstop_status compare_as_asked(comparison *c, const tstop_diff_args *args, tstop_arena *arena,
                                     tstop_error *err) {
    for (int i = 0; i < 2; i++)
        TSTOP_TRY(tstop_session_list_stops(c->sides[i].session, &c->sides[i].stops, err));
    bool is_one_session = c->sides[0].session == c->sides[1].session;
    int64_t ids[2] = {args->stop, args->other_stop};
    if (!is_one_session && !args->step && !ids[0] && !ids[1]) return compare_sessions(c, arena, err);
    const char *other_step = args->other_step           ? args->other_step
                             : is_one_session || ids[1] ? NULL
                                                        : args->step;
    if (other_step) TSTOP_TRY(find_step(&c->sides[1], other_step, 0, &ids[1], err));
    if (args->step) {
        TSTOP_TRY(find_step(&c->sides[0], args->step, 0, &ids[0], err));
        /* A step that was computed twice, as after a rewind, can be compared with itself. */
        if (is_one_session && ids[0] == ids[1])
            TSTOP_TRY(find_step(&c->sides[0], args->step, ids[1], &ids[0], err));
    }
    if (is_one_session && !ids[0] && !ids[1]) ids[0] = find_previous(&c->sides[0]);
    return compare(c, ids, err);
}

static tstop_status parse_tolerance(const char *flag, const char *typed, double *out, tstop_error *err) {
    if (!typed) return TSTOP_OK;
    char *end;
    *out = strtod(typed, &end);
    if (end != typed && !*end && isfinite(*out) && *out >= 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "%s takes a number from 0 up, such as 1e-5, not \"%.100s\"", flag,
                      typed);
}

static tstop_status report(tstop_console *console, const comparison *c, tstop_error *err) {
    tstop_page *page = &console->page;
    json_t *sides = json_array();
    for (int i = 0; i < 2; i++) {
        const Tstop__Stop *stop = tstop_capture_view(c->sides[i].capture)->stop;
        const char *session = tstop_session_id(c->sides[i].session);
        tstop_page_write(page, TSTOP_STYLE_HEADING, "%s %" PRId64 " (stop %" PRIu64 ")",
                         i == 0 ? "Step" : " against step", stop->run->step, stop->id);
        if (c->sides[i].session != console->session)
            tstop_page_write(page, TSTOP_STYLE_HEADING, " of session %s", session);
        tstop_json_push(&sides, json_pack("{ss sI sI}", "session", session, "stop", (json_int_t)stop->id,
                                          "step", (json_int_t)stop->run->step));
    }
    tstop_page_end_line(page);
    if (c->equal_steps > 0)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "They agree at the %zu earlier step%s that both have kept.",
                        c->equal_steps, c->equal_steps == 1 ? "" : "s");
    console->data = tstop_describe_diff(&c->diff);
    tstop_json_put(&console->data, "sides", sides);
    tstop_json_put(&console->data, "equal_steps", json_integer((json_int_t)c->equal_steps));
    const char *link = tstop_arena_format(&console->arena, "pt --stop %" PRIu64,
                                          tstop_capture_view(c->sides[0].capture)->stop->id);
    if (!link) return tstop_fail_no_memory(err);
    tstop_diff_print(page, &c->diff, link);
    return TSTOP_OK;
}

tstop_status tstop_cmd_diff(tstop_console *console, const tstop_diff_args *args, tstop_error *err) {
    comparison c = {.sides[0].session = console->session,
                    .options.most_listed = args->all ? MOST_ROWS : USUAL_ROWS};
    TSTOP_TRY(parse_tolerance("--rtol", args->rtol, &c.options.relative, err));
    TSTOP_TRY(parse_tolerance("--atol", args->atol, &c.options.absolute, err));
    const char *other = args->session ? args->session : tstop_session_id(console->session);
    TSTOP_TRY(tstop_session_find_other(console->session, other, &c.sides[1].session, err));
    tstop_status status = tstop_pattern_compile(args->node_name_filter, &c.options.node_names, err);
    if (status == TSTOP_OK) status = compare_as_asked(&c, args, &console->arena, err);
    if (status == TSTOP_OK) status = report(console, &c, err);
    for (int i = 0; i < 2; i++) {
        tstop_capture_release(c.sides[i].capture);
        json_decref(c.sides[i].stops);
    }
    tstop_session_release(c.sides[1].session);
    tstop_pattern_free(c.options.node_names);
    tstop_arena_release(&c.arena);
    return status;
}
