#include <time.h>

#include "debug/trace/policy/policy.h"
#include "server/console/command.h"

static void write_pause(tstop_page *page, const Tstop__Stop *stop, const json_t *deadline) {
    const double most_seconds_shown = 120;
    if (!json_is_number(deadline)) {
        tstop_page_line(page, TSTOP_STYLE_WARNING,
                        "The job stays paused until somebody resumes it: this pause has no deadline.");
        return;
    }
    double left = json_number_value(deadline) - (double)time(NULL);
    bool in_seconds = left < most_seconds_shown;
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "The job stays paused for %.0f more %s. Left alone, it then %s.",
                    in_seconds ? (left > 0 ? left : 0) : left / 60, in_seconds ? "seconds" : "minutes",
                    tstop_stop_outlook(stop));
}

tstop_status tstop_cmd_exit(tstop_console *console, const tstop_exit_args *args, tstop_error *err) {
    static const char *const prospects[] = {
        [TSTOP_SESSION_STARTING] = "goes on starting",
        [TSTOP_SESSION_RUNNING] = "goes on training",
        [TSTOP_SESSION_PAUSED] = "has just paused, and stays so until its deadline",
        [TSTOP_SESSION_FINISHED] = "has finished",
        [TSTOP_SESSION_FAILED] = "has failed",
        [TSTOP_SESSION_LOST] = "is out of reach. If it still runs, it will connect again by itself",
    };
    (void)args;
    json_t *session = tstop_session_json(console->session);
    if (!session) return tstop_fail_no_memory(err);
    const json_t *stop = json_object_get(session, "stop");
    tstop_page_write(&console->page, TSTOP_STYLE_PLAIN, "Leaving the console. ");
    if (console->view && json_is_object(stop))
        write_pause(&console->page, console->view->stop, json_object_get(stop, "deadline"));
    else
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "The job %s.",
                        prospects[tstop_session_get_state(console->session)]);
    console->data = json_pack("{s:b, s:o}", "leave", true, "session", session);
    return TSTOP_OK;
}
