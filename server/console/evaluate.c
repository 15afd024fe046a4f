#include "server/console/evaluate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/thread.h"

enum { MOST_AT_ONCE = 2, MOST_STOPS = 32 };

static struct {
    pthread_once_t once;
    tstop_status status;
    tstop_monitor monitor;
    int taken;
} turns = {.once = PTHREAD_ONCE_INIT};

static void prepare_turns(void) {
    turns.status = tstop_monitor_init(&turns.monitor, &(tstop_error){0});
}

static tstop_status take_turn(tstop_error *err) {
    if (pthread_once(&turns.once, prepare_turns) != 0 || turns.status != TSTOP_OK)
        return tstop_fail_no_memory(err);
    double deadline = tstop_clock_now() + 2 * TSTOP_EVALUATION_SECONDS;
    tstop_lock(&turns.monitor);
    while (turns.taken == MOST_AT_ONCE && tstop_wait(&turns.monitor, deadline)) continue;
    bool is_free = turns.taken < MOST_AT_ONCE;
    turns.taken += is_free;
    tstop_unlock(&turns.monitor);
    return is_free
               ? TSTOP_OK
               : tstop_fail(err, TSTOP_TIMEOUT,
                            "the server evaluates %d expressions at once, and others kept it busy. Try again",
                            MOST_AT_ONCE);
}

static void end_turn(void) {
    tstop_lock(&turns.monitor);
    turns.taken--;
    tstop_notify(&turns.monitor);
    tstop_unlock(&turns.monitor);
}

/* The stops that one expression names. */
typedef struct {
    const tstop_console *console;
    struct {
        int64_t asked;
        tstop_capture *capture;
    } items[MOST_STOPS];
    size_t count;
} named_stops;

/* How far the console's stop lies before the session's current one, as 0 or less. */
static tstop_status find_own_position(const tstop_console *console, int64_t *position, tstop_error *err) {
    for (*position = 0; console->is_stored; --*position) {
        tstop_capture *capture;
        TSTOP_TRY(tstop_session_find_stop(console->session, *position, &capture, err));
        bool is_own = tstop_capture_view(capture)->stop->id == console->view->stop->id;
        tstop_capture_release(capture);
        if (is_own) break;
    }
    return TSTOP_OK;
}

static tstop_status add_stop(named_stops *stops, int64_t asked, tstop_error *err) {
    if (stops->count == MOST_STOPS)
        return tstop_fail(err, TSTOP_LIMIT, "an expression may name %d stops at most", MOST_STOPS);
    int64_t which = 0;
    if (asked < 0) TSTOP_TRY(find_own_position(stops->console, &which, err));
    if (__builtin_add_overflow(which, asked, &which))
        return tstop_fail(err, TSTOP_NOT_FOUND, "there is no stop %" PRId64, asked);
    TSTOP_TRY(
        tstop_session_find_stop(stops->console->session, which, &stops->items[stops->count].capture, err));
    stops->items[stops->count++].asked = asked;
    return TSTOP_OK;
}

static tstop_status find_stop(void *state, int64_t asked, const tstop_view **out, tstop_error *err) {
    named_stops *stops = state;
    size_t i = 0;
    while (i < stops->count && stops->items[i].asked != asked) i++;
    if (i == stops->count) TSTOP_TRY(add_stop(stops, asked, err));
    *out = tstop_capture_view(stops->items[i].capture);
    return TSTOP_OK;
}

tstop_status tstop_console_evaluate(tstop_console *console, const char *text, tstop_value_user *use,
                                    const void *state, tstop_error *err) {
    named_stops stops = {.console = console};
    tstop_evaluation evaluation;
    TSTOP_TRY(take_turn(err));
    tstop_status status =
        tstop_evaluate(console->view, (tstop_stop_finder){&stops, find_stop}, text, &evaluation, err);
    if (status == TSTOP_OK) status = use(console, &evaluation, state, err);
    tstop_evaluation_release(&evaluation);
    end_turn();
    for (size_t i = 0; i < stops.count; i++) tstop_capture_release(stops.items[i].capture);
    return status;
}
