/* One line, from what was typed to what is shown and written; and scripts, which are lines in a row. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "client/session.h"
#include "outfile.h"
#include "protocol/words.h"
#include "server/rpc/json.h"
#include "terminal/exchange.h"
#include "terminal/save.h"
#include "terminal/typed.h"

static tstop_status save_export(cli_terminal *terminal, const json_t *offer, const char *typed,
                                json_t *written, tstop_error *err) {
    if (!typed) return TSTOP_OK;
    if (!*cli_field(offer, "url"))
        return tstop_fail(err, TSTOP_UNAVAILABLE, "%s was not written: the server's answer has no file",
                          typed);
    TSTOP_TRY(cli_save(terminal, cli_field(offer, "url"), typed, err));
    return json_array_append_new(written, tstop_json_text(typed)) == 0 ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void show_result(cli_terminal *terminal, json_t *result, json_t *written) {
    const cli_screen *screen = &terminal->screen;
    tstop_text text = {0};
    if (terminal->as_json) {
        (void)json_object_del(result, "rich");
        if (json_array_size(written) > 0) text.failed = json_object_set(result, "written", written) != 0;
        cli_screen_json(&text, result);
    } else {
        cli_screen_result(screen, &text, result);
        for (size_t i = 0; i < json_array_size(written); i++)
            cli_screen_line(screen, &text, "", "Wrote %s", json_string_value(json_array_get(written, i)));
    }
    /* The report of a stop ends with what matters most, which a pager would hide. */
    if (terminal->editor && !json_object_get(json_object_get(result, "data"), "session"))
        cli_screen_page(screen, &text);
    else
        cli_screen_show(screen, &text);
}

static tstop_status take_result(cli_terminal *terminal, const cli_typed *typed, json_t *result,
                                tstop_error *err) {
    const json_t *data = json_object_get(result, "data");
    json_t *session = json_object_get(data, "session"), *written = json_array();
    if (cli_field_is(session, "id", cli_terminal_session_id(terminal)))
        cli_terminal_set_session(terminal, json_incref(session));
    terminal->has_left = json_is_true(json_object_get(data, "leave"));

    const json_t *text_offer = typed->tensor_path ? json_object_get(data, "text_export") : data;
    tstop_status status = save_export(terminal, data, typed->tensor_path, written, err);
    if (status == TSTOP_OK) status = save_export(terminal, text_offer, typed->text_path, written, err);
    /* What the server says of a job that is left is untrue of our own, which we send on its way. */
    bool is_misleading = terminal->has_left && terminal->owns_job;
    if (!is_misleading && (status == TSTOP_OK || !terminal->as_json)) show_result(terminal, result, written);
    json_decref(written);
    return status;
}

static void show_failure_as_json(const cli_terminal *terminal, const tstop_error *err) {
    json_t *failure = json_pack("{s{ss so}}", "error", "status", tstop_status_name(tstop_error_status(err)),
                                "message", tstop_json_text(err->message));
    tstop_text text = {0};
    cli_screen_json(&text, failure);
    cli_screen_show(&terminal->screen, &text);
    json_decref(failure);
}

tstop_status cli_terminal_run(cli_terminal *terminal, const char *line, tstop_error *err) {
    line += strspn(line, " \t");
    if (!*line || *line == '#') return TSTOP_OK;
    tstop_arena arena = {0};
    json_t *result = NULL;
    cli_typed typed = cli_typed_read(line, cli_session_is_stepping(terminal->session), &arena);
    tstop_status status = typed.tensor_path ? cli_outfile_check(typed.tensor_path, err) : TSTOP_OK;
    if (status == TSTOP_OK && typed.text_path) status = cli_outfile_check(typed.text_path, err);
    if (status == TSTOP_OK) status = cli_exchange(terminal, line, typed.resumes, &result, err);
    if (status == TSTOP_OK) status = take_result(terminal, &typed, result, err);
    if (status != TSTOP_OK && terminal->as_json) show_failure_as_json(terminal, err);
    json_decref(result);
    tstop_arena_release(&arena);
    return status;
}

static tstop_status run_in_script(cli_terminal *terminal, const char *line, tstop_error *err) {
    TSTOP_TRY(cli_terminal_run(terminal, line, err));
    if (ferror(terminal->screen.stream)) return tstop_fail(err, TSTOP_IO, "the script's reader has gone");
    return TSTOP_OK;
}

tstop_status cli_terminal_run_lines(cli_terminal *terminal, const char *const *lines, size_t count,
                                    tstop_error *err) {
    for (size_t i = 0; i < count && !terminal->has_left; i++)
        TSTOP_TRY(run_in_script(terminal, lines[i], err));
    return TSTOP_OK;
}

/* A byte at a time, so that what follows an `exit` is left for whoever reads the input next. */
static tstop_status read_line(cli_terminal *terminal, tstop_text *line, bool *is_last, tstop_error *err) {
    for (char byte; line->length <= TSTOP_MAX_LINE;) {
        TSTOP_TRY(cli_terminal_check_signals(err));
        *is_last = terminal->owns_job && terminal->job_log < 0;
        if (*is_last) tstop_text_truncate(line, 0);
        if (*is_last) return TSTOP_OK;
        if (!cli_terminal_wait(terminal, STDIN_FILENO, INFINITY)) continue;
        ssize_t count = read(STDIN_FILENO, &byte, 1);
        if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (count < 0) return tstop_fail_errno(err, errno, "cannot read standard input");
        *is_last = count == 0;
        if (*is_last || byte == '\n') return tstop_text_status(line, err);
        if (byte == '\0')
            return tstop_fail(err, TSTOP_INVALID, "it holds a NUL byte. Save the script as UTF-8");
        if (byte != '\r') tstop_text_append_bytes(line, &byte, 1);
    }
    return tstop_fail(err, TSTOP_LIMIT, "it is longer than %d bytes", TSTOP_MAX_LINE);
}

tstop_status cli_terminal_run_input(cli_terminal *terminal, tstop_error *err) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    bool is_last = false;
    for (size_t number = 1; !is_last && !terminal->has_left; number++) {
        tstop_text line = {0};
        tstop_status status = read_line(terminal, &line, &is_last, err);
        const char *text = tstop_text_string(&line);
        if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
        if (status == TSTOP_OK) status = run_in_script(terminal, text, err);
        tstop_text_release(&line);
        TSTOP_TRY(tstop_context(err, status, "line %zu", number));
    }
    return TSTOP_OK;
}
