/* The line that a person types: libedit, reading standard input as UTF-8, with history and completion. Text
 * can be shown above the line while it is being typed. */
#ifndef CLI_TERMINAL_EDITOR_H
#define CLI_TERMINAL_EDITOR_H

#include "terminal/screen.h"

typedef struct cli_editor cli_editor;

typedef enum {
    CLI_INPUT_READY,
    CLI_INPUT_NOT_YET,
    CLI_INPUT_INTERRUPTED, /* Ctrl-C */
    CLI_INPUT_CLOSED,      /* Ctrl-D */
    CLI_INPUT_OVER,        /* there is nobody, or nothing, to prompt for any more */
} cli_input;

typedef struct {
    void *state;
    void (*write_prompt)(void *state, char *out, size_t size);
    /* Sleeps until a key can be read or anything else has happened. */
    cli_input (*wait)(void *state);
    /* A new reference to what session.complete answers, or NULL. */
    json_t *(*complete)(void *state, const char *line, size_t cursor);
} cli_editor_host;

TSTOP_MUST_USE tstop_status cli_editor_open(cli_editor_host host, FILE *output, cli_editor **out,
                                            tstop_error *err);
void cli_editor_close(cli_editor *editor); /* Accepts NULL. */
const cli_screen *cli_editor_screen(const cli_editor *editor);

/* With CLI_INPUT_READY it has appended the line, without its newline. */
cli_input cli_editor_read(cli_editor *editor, tstop_text *line);
/* Takes the line off the screen, if one is being typed. It comes back under whatever is shown next. */
void cli_editor_hide(cli_editor *editor);

#endif
