#include "server/console/control.h"

#include "debug/trace/convert.h"
#include "server/console/ways_out.h"

static void await_stop(tstop_console *console, const char *meanwhile) {
    console->awaits_stop = true;
    tstop_page_line(&console->page, TSTOP_STYLE_DIM, "%s", meanwhile);
    console->data = json_pack("{s:o, s:[]}", "session", tstop_session_json(console->session), "tensors");
}

tstop_status tstop_console_send_resume(tstop_console *console, Tstop__Resume *resume, tstop_error *err) {
    const Tstop__Stop *stop = console->view->stop;
    if (stop->incident && tstop_resume_commits(resume->mode)) return tstop_refuse_commit(console, err);
    resume->stop_id = stop->id;
    resume->client = (char *)console->client;
    TSTOP_TRY(tstop_session_resume(console->session, resume, err));
    console->left_stop = stop->id;
    await_stop(console,
               resume->mode == TSTOP__RESUME__MODE__END ? "The job is ending." : "The job has resumed.");
    return TSTOP_OK;
}

tstop_status tstop_console_resume(tstop_console *console, Tstop__Resume__Mode mode, uint64_t runs,
                                  tstop_error *err) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = mode;
    resume.runs = runs;
    return tstop_console_send_resume(console, &resume, err);
}

tstop_status tstop_console_pause(tstop_console *console, tstop_error *err) {
    TSTOP_TRY(tstop_session_pause(console->session, err));
    await_stop(console,
               console->view ? "The job is paused already." : "The job will pause before its next run.");
    return TSTOP_OK;
}

tstop_status tstop_console_end_running(tstop_console *console, tstop_error *err) {
    TSTOP_TRY(tstop_session_stop(console->session, err));
    console->left_stop = UINT64_MAX; /* no stop has an id above this, so only the end answers */
    await_stop(console, "The job is ending.");
    return TSTOP_OK;
}
