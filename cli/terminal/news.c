#include "terminal/news.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "terminal/editor.h"
#include "terminal/standing.h"

static const double retry_seconds = 0.25;

static json_int_t cursor_of(const json_t *answer) {
    return json_integer_value(json_object_get(answer, "cursor"));
}

tstop_status cli_news_follow(cli_terminal *terminal, tstop_error *err) {
    cli_news *news = &terminal->news;
    for (bool has_more = true; has_more;) {
        json_t *answer, *params = json_pack("{sI si}", "after", news->cursor, "timeout", 0);
        TSTOP_TRY(cli_terminal_call(terminal, "events.wait", params, &answer, err));
        has_more = cursor_of(answer) > news->cursor;
        news->cursor = cursor_of(answer);
        json_decref(answer);
    }
    news->is_followed = news->has_moved = true;
    return TSTOP_OK;
}

void cli_news_unfollow(cli_terminal *terminal) {
    cli_request_free(terminal->news.request);
    terminal->news = (cli_news){0};
}

double cli_news_ask(cli_terminal *terminal) {
    enum { WAIT_SECONDS = 30 };
    cli_news *news = &terminal->news;
    if (!news->is_followed || news->request) return INFINITY;
    double early = news->next_try - tstop_clock_now();
    if (early > 0) return early;
    /* Any answer shows that the server is back, so the first one should not wait for an event. */
    json_t *params =
        json_pack("{sI si}", "after", news->cursor, "timeout", terminal->is_cut_off ? 0 : WAIT_SECONDS);
    tstop_error ignored;
    if (cli_request_call(terminal->client, "events.wait", params, &news->request, &ignored) != TSTOP_OK)
        return retry_seconds;
    return INFINITY;
}

static void show_command(cli_terminal *terminal, const json_t *command) {
    if (cli_field_is(command, "client", terminal->name)) return;
    const char *client = cli_field(command, "client");
    cli_terminal_remark(terminal, "dim", "[%s] %s%s", *client ? client : "a script",
                        cli_field(command, "line"),
                        cli_field_is(command, "outcome", "failed") ? "  (failed)" : "");
}

void cli_news_read(cli_terminal *terminal) {
    cli_news *news = &terminal->news;
    if (!news->request || !cli_request_is_done(news->request)) return;
    json_t *answer, *event;
    tstop_error ignored;
    bool has_failed = cli_request_outcome(news->request, &answer, &ignored) != TSTOP_OK;
    cli_request_free(news->request);
    news->request = NULL;
    news->has_moved |= terminal->is_cut_off && !has_failed;
    cli_terminal_set_cut_off(terminal, has_failed);
    const json_t *events = json_object_get(answer, "events");
    if (json_array_size(events) == 0) news->next_try = tstop_clock_now() + retry_seconds;
    size_t index;
    json_array_foreach(events, index, event) {
        news->cursor = cursor_of(event);
        if (!cli_field_is(event, "session", cli_terminal_session_id(terminal))) continue;
        if (cli_field_is(event, "type", "command")) show_command(terminal, json_object_get(event, "data"));
        news->has_moved = true; /* a command moves the deadline */
    }
    json_decref(answer);
}

/* An event may be older than the answer that was last shown, so this asks afresh. */
bool cli_news_show_moves(cli_terminal *terminal) {
    json_t *now;
    tstop_error ignored;
    if (!terminal->news.has_moved) return true;
    terminal->news.has_moved = false;
    tstop_status status = cli_terminal_get_session(terminal, &now, &ignored);
    /* Keys that came meanwhile were typed at the stop that is on the screen, so they go first. */
    if (status == TSTOP_CANCELLED || cli_terminal_wait(terminal, STDIN_FILENO, 0)) {
        terminal->news.has_moved = true;
        json_decref(now);
        return status != TSTOP_CANCELLED;
    }
    if (status != TSTOP_OK) return true;
    tstop_text text = {0};
    if (cli_session_stop_id(now) != cli_session_stop_id(terminal->session) ||
        !cli_field_is(now, "state", cli_field(terminal->session, "state")))
        cli_session_describe(now, cli_editor_screen(terminal->editor), &text);
    cli_terminal_show_aside(terminal, &text);
    cli_terminal_set_session(terminal, now);
    return true;
}
