#include "terminal/editor.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/utf8.h"
#include "terminal/completion.h"
#include "terminal/history.h"
#include "terminal/signals.h"

struct cli_editor {
    cli_editor_host host;
    cli_screen screen;
    EditLine *line;
    cli_history history;
    locale_t locale, locale_before;
    char prompt[48]; /* as it is on the screen */
    bool is_reading, is_hidden;
    cli_input ending; /* why reading a key failed */
};

static cli_editor *editor_of(EditLine *line) {
    void *editor = NULL;
    (void)el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *give_prompt(EditLine *line) {
    return editor_of(line)->prompt;
}

static void update_prompt(cli_editor *editor) {
    editor->host.write_prompt(editor->host.state, editor->prompt, sizeof editor->prompt);
}

/* How many rows under the prompt's own the character at `place` is. */
static size_t row_of(const cli_editor *editor, const wchar_t *place) {
    size_t width = cli_screen_width(&editor->screen), columns = strlen(editor->prompt);
    for (const wchar_t *at = el_wline(editor->line)->buffer; at < place; at++) {
        int wide = wcwidth(*at);
        size_t taken = wide < 0 ? strlen("^A") : (size_t)wide;
        if (taken > width - columns % width) columns += width - columns % width;
        columns += taken;
    }
    return columns / width;
}

void cli_editor_hide(cli_editor *editor) {
    if (!editor->is_reading || editor->is_hidden) return;
    editor->is_hidden = true;
    FILE *stream = editor->screen.stream;
    size_t row = row_of(editor, el_wline(editor->line)->cursor);
    if (editor->screen.is_capable && row > 0) (void)fprintf(stream, "\033[%zuA", row);
    (void)fputs(editor->screen.is_capable ? "\r\033[J" : "\n", stream);
    (void)fflush(stream);
}

/* Leaves the line as it is on the screen, and goes under it. */
static void pass_line(cli_editor *editor) {
    const LineInfoW *info = el_wline(editor->line);
    for (size_t row = row_of(editor, info->cursor); row <= row_of(editor, info->lastchar); row++)
        (void)fputc('\n', editor->screen.stream);
    (void)fflush(editor->screen.stream);
    editor->is_hidden = true;
}

static void redraw_if_needed(cli_editor *editor) {
    /* After Ctrl-Z the shell has had the terminal. */
    if (cli_signal_take(SIGCONT)) {
        (void)el_set(editor->line, EL_PREP_TERM, 0);
        (void)el_set(editor->line, EL_PREP_TERM, 1);
        editor->is_hidden = true;
    }
    if (cli_signal_take(SIGWINCH)) {
        cli_editor_hide(editor);
        el_resize(editor->line);
    }
    char prompt[sizeof editor->prompt];
    editor->host.write_prompt(editor->host.state, prompt, sizeof prompt);
    if (strcmp(editor->prompt, prompt) != 0) cli_editor_hide(editor);
    if (!editor->is_hidden) return;
    editor->is_hidden = false;
    update_prompt(editor);
    (void)el_set(editor->line, EL_REFRESH);
}

static cli_input read_byte(cli_editor *editor, char *byte) {
    for (;;) {
        redraw_if_needed(editor);
        cli_input input = editor->host.wait(editor->host.state);
        if (input == CLI_INPUT_NOT_YET) continue;
        if (input != CLI_INPUT_READY) return input;
        redraw_if_needed(editor);
        ssize_t count = read(STDIN_FILENO, byte, 1);
        if (count > 0) return CLI_INPUT_READY;
        if (count == 0 || (errno != EINTR && errno != EAGAIN)) return CLI_INPUT_OVER;
    }
}

/* Bytes that are not UTF-8 are dropped. */
static int read_key(EditLine *line, wchar_t *key) {
    cli_editor *editor = editor_of(line);
    mbstate_t state = {0};
    for (char byte;;) {
        cli_input input = read_byte(editor, &byte);
        if (input != CLI_INPUT_READY) {
            editor->ending = input;
            if (input == CLI_INPUT_OVER) cli_editor_hide(editor);
            if (!editor->is_hidden) pass_line(editor);
            return -1;
        }
        size_t size = mbrtowc(key, &byte, 1, &state);
        if (size == (size_t)-1) {
            state = (mbstate_t){0};
            size = mbrtowc(key, &byte, 1, &state); /* it may begin the next character */
        }
        if (size == (size_t)-1) state = (mbstate_t){0};
        if (size <= 1) return 1;
    }
}

static unsigned char complete(EditLine *line, wint_t key) {
    (void)key;
    cli_editor *editor = editor_of(line);
    const LineInfo *info = el_line(line);
    size_t cursor = (size_t)(info->cursor - info->buffer);
    char *typed = strndup(info->buffer, (size_t)(info->lastchar - info->buffer));
    if (!typed) return CC_ERROR;
    json_t *answer = editor->host.complete(editor->host.state, typed, cursor);
    redraw_if_needed(editor);
    cli_completion completion =
        cli_completion_choose(answer, typed, cursor, cli_screen_width(&editor->screen));
    bool has_helped = completion.word.length > 0 || completion.list.length > 0;
    if (completion.word.length > 0) {
        el_deletestr(line, (int)tstop_utf8_count(typed + completion.start, cursor - completion.start));
        (void)el_insertstr(line, completion.word.bytes);
    }
    if (completion.list.length > 0) pass_line(editor);
    cli_screen_show(&editor->screen, &completion.list);
    redraw_if_needed(editor);
    tstop_text_release(&completion.word);
    json_decref(answer);
    free(typed);
    return has_helped ? CC_REFRESH : CC_REFRESH_BEEP;
}

static bool configure(cli_editor *editor) {
    static const char *const bindings[][2] = {
        {"^I", "complete"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"^U", "vi-kill-line-prev"},
        {"\033[3~", "ed-delete-next-char"},
        {"\033[1;5C", "em-next-word"},
        {"\033[1;5D", "ed-prev-word"},
        {"\033[1~", "ed-move-to-beg"},
        {"\033[4~", "ed-move-to-end"},
    };
    EditLine *line = editor->line;
    /* EL_ADDFN is given wide strings, since libedit leaks its copies of narrow ones. */
    if (el_set(line, EL_CLIENTDATA, editor) != 0 || el_set(line, EL_EDITOR, "emacs") != 0 ||
        el_set(line, EL_PROMPT, give_prompt) != 0 || el_wset(line, EL_GETCFN, read_key) != 0 ||
        el_set(line, EL_HIST, history, editor->history.lines) != 0 ||
        el_wset(line, EL_ADDFN, L"complete", L"Complete the word", complete) != 0)
        return false;
    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
        if (el_set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL) != 0) return false;
    (void)el_source(line, NULL); /* ~/.editrc, which few have */
    return true;
}

tstop_status cli_editor_open(cli_editor_host host, FILE *output, cli_editor **out, tstop_error *err) {
    cli_editor *editor = *out = calloc(1, sizeof *editor);
    if (!editor) return tstop_fail_no_memory(err);
    editor->host = host;
    editor->screen = cli_screen_of(output);
    /* The API speaks UTF-8, whatever LANG says. For this thread only: a server may run in others. */
    editor->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!editor->locale) editor->locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (editor->locale) editor->locale_before = uselocale(editor->locale);
    tstop_status status = cli_history_load(&editor->history, err);
    if (status == TSTOP_OK) editor->line = el_init("trainstop", stdin, output, stderr);
    if (status == TSTOP_OK && (!editor->line || !configure(editor)))
        status = tstop_fail(err, TSTOP_IO, "cannot set up line editing. Give commands with -c instead");
    if (status == TSTOP_OK) return TSTOP_OK;
    cli_editor_close(editor);
    *out = NULL;
    return status;
}

void cli_editor_close(cli_editor *editor) {
    if (!editor) return;
    if (editor->line) el_end(editor->line);
    cli_history_release(&editor->history);
    if (editor->locale) {
        (void)uselocale(editor->locale_before);
        freelocale(editor->locale);
    }
    free(editor);
}

const cli_screen *cli_editor_screen(const cli_editor *editor) {
    return &editor->screen;
}

cli_input cli_editor_read(cli_editor *editor, tstop_text *line) {
    (void)cli_signal_take(SIGCONT);
    (void)cli_signal_take(SIGWINCH); /* el_gets measures the screen afresh */
    update_prompt(editor);
    editor->is_reading = true;
    editor->is_hidden = false;
    editor->ending = CLI_INPUT_CLOSED;
    /* Before the prompt shows, so that the terminal does not echo or eat what is typed on seeing it. */
    (void)el_set(editor->line, EL_PREP_TERM, 1);
    int length;
    const char *typed = el_gets(editor->line, &length);
    editor->is_reading = false;
    if (!typed) {
        if (!editor->is_hidden) (void)fputc('\n', editor->screen.stream);
        return editor->ending;
    }
    tstop_text_append_bytes(line, typed, strcspn(typed, "\r\n"));
    cli_history_add(&editor->history, tstop_text_string(line));
    return CLI_INPUT_READY;
}
