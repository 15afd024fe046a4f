#include "server/console/stop_choice.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/command_line.h"

tstop_status tstop_console_choose_stop(tstop_console *console, int64_t stop, tstop_error *err) {
    if (console->view && (stop == 0 || (uint64_t)stop == console->view->stop->id)) return TSTOP_OK;
    tstop_capture *chosen = NULL;
    TSTOP_TRY(tstop_session_find_stop(console->session, stop, &chosen, err));
    tstop_capture_release(console->capture);
    console->capture = chosen;
    console->view = tstop_capture_view(chosen);
    console->is_stored = true;
    return TSTOP_OK;
}

static bool follows_latest_stop(const char *link) {
    tstop_arena arena = {0};
    tstop_command_line line;
    tstop_error ignored;
    bool follows = tstop_command_line_parse(link, TSTOP_SCREEN_USUAL, &arena, &line, &ignored) == TSTOP_OK &&
                   line.command->reads_stop && line.stop == 0;
    tstop_arena_release(&arena);
    return follows;
}

tstop_status tstop_console_pin_links(tstop_console *console, tstop_error *err) {
    tstop_page *page = &console->page;
    for (size_t i = 0; i < page->span_count; i++) {
        tstop_span *span = &page->spans[i];
        if (!span->command || !follows_latest_stop(span->command)) continue;
        span->command =
            tstop_arena_format(&page->commands, "%s --stop %" PRIu64, span->command, console->view->stop->id);
        if (!span->command) return tstop_fail_no_memory(err);
    }
    return TSTOP_OK;
}
