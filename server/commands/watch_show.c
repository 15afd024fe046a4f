#include "debug/inspect/history.h"
#include "server/console/instruments.h"
#include "server/rpc/json.h"
#include "server/sessions/instruments.h"

static void add_batch(void *history, const Tstop__Metrics *batch, uint64_t total_steps) {
    (void)total_steps;
    tstop_history_add(history, batch);
}

static void survey_batch(void *history, const Tstop__Metrics *batch, uint64_t total_steps) {
    (void)total_steps;
    tstop_history_survey(history, batch);
}

static tstop_status gather(const tstop_console *console, tstop_history *history, tstop_error *err) {
    const Tstop__Stop *stop = console->view ? console->view->stop : NULL;
    bool is_held = stop && stop->run->step >= 0 && stop->run->step < INT64_MAX;
    int64_t coming = is_held ? stop->run->step + (stop->computed && stop->run->is_training) : INT64_MAX;
    TSTOP_TRY(tstop_session_walk_metrics(console->session, survey_batch, history, err));
    TSTOP_TRY(tstop_history_end_survey(history, coming, err));
    return tstop_session_walk_metrics(console->session, add_batch, history, err);
}

static json_t *describe_latest(const tstop_history *history) {
    json_t *list = json_array();
    const tstop_history_row *row;
    for (size_t i = 0; (row = tstop_history_latest(history, i)); i++) {
        json_t *object = json_pack("{s:I}", "step", (json_int_t)row->step);
        for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
            tstop_json_put(&object, tstop_statistic_name(statistic),
                           tstop_json_number(row->values[statistic]));
        tstop_json_push(&list, object);
    }
    return list;
}

static tstop_status show(tstop_console *console, const char *tensor, tstop_error *err) {
    tstop_history history;
    TSTOP_TRY(tstop_history_init(&history, tensor, &console->arena, err));
    tstop_status status = gather(console, &history, err);
    tstop_history_release(&history);
    TSTOP_TRY(status);
    tstop_page_link(&console->page, TSTOP_STYLE_NAME, tensor, "pt", tensor);
    tstop_page_end_line(&console->page);
    if (history.count > 0)
        tstop_history_print(&console->page, &history);
    else
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "No step has recorded it yet.");
    console->data = json_pack("{s:o, s:I, s:o}", "tensor", tstop_json_text(tensor), "steps",
                              (json_int_t)history.count, "latest", describe_latest(&history));
    return TSTOP_OK;
}

tstop_status tstop_cmd_watch_show(tstop_console *console, const tstop_watch_show_args *args,
                                  tstop_error *err) {
    json_t *watch;
    TSTOP_TRY(tstop_session_find_instrument(console->session, TSTOP_WATCHES, args->tensor, &watch, err));
    const char *tensor = tstop_json_get_text(watch, "name");
    tstop_status status = show(console, tensor ? tensor : args->tensor, err);
    json_decref(watch);
    return status;
}
