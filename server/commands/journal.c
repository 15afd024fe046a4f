#include <math.h>
#include <time.h>

#include "debug/trace/convert.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

static uint64_t count_of(const json_t *summary, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(summary, key));
}

static void write_summary(tstop_page *page, const char *label, const json_t *stored) {
    if (!json_is_object(stored)) return;
    tstop_summary summary = {.count = count_of(stored, "count"),
                             .nan = count_of(stored, "nan"),
                             .positive_inf = count_of(stored, "positive_inf"),
                             .negative_inf = count_of(stored, "negative_inf"),
                             .min = json_number_value(json_object_get(stored, "min")),
                             .max = json_number_value(json_object_get(stored, "max")),
                             .mean = json_number_value(json_object_get(stored, "mean"))};
    tstop_text text = {0};
    tstop_summary_describe(&summary, &text);
    tstop_page_write(page, TSTOP_STYLE_DIM, "    %-7s ", label);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s", tstop_text_string(&text));
    page->text.failed |= text.failed;
    tstop_text_release(&text);
}

static void write_time(tstop_page *page, double seconds) {
    static const double latest = 1e11; /* a job's clock may say anything */
    time_t whole = (time_t)fmin(fmax(seconds, 0), latest);
    struct tm parts;
    char text[32];
    if (gmtime_r(&whole, &parts) && strftime(text, sizeof text, "%F %T UTC", &parts))
        tstop_page_write(page, TSTOP_STYLE_DIM, "%s  ", text);
}

static void write_entry(tstop_page *page, const json_t *entry) {
    tstop_page_write(page, TSTOP_STYLE_NUMBER, "#%-3" JSON_INTEGER_FORMAT,
                     json_integer_value(json_object_get(entry, "number")));
    write_time(page, json_number_value(json_object_get(entry, "time")));
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "step %" JSON_INTEGER_FORMAT "  ",
                     json_integer_value(json_object_get(entry, "step")));
    const char *action = tstop_json_get_text(entry, "action"), *tensor = tstop_json_get_text(entry, "tensor");
    const char *expression = tstop_json_get_text(entry, "expression"),
               *who = tstop_json_get_text(entry, "who");
    if (action) tstop_page_write(page, TSTOP_STYLE_HEADING, "%s", action);
    if (tensor) tstop_page_write(page, TSTOP_STYLE_NAME, " %s", tensor);
    if (expression) tstop_page_write(page, TSTOP_STYLE_PLAIN, " = %s", expression);
    if (who) tstop_page_write(page, TSTOP_STYLE_DIM, "  by %s", who);
    tstop_page_end_line(page);
    write_summary(page, "before:", json_object_get(entry, "before"));
    write_summary(page, "after:", json_object_get(entry, "after"));
}

tstop_status tstop_cmd_journal(tstop_console *console, const tstop_journal_args *args, tstop_error *err) {
    json_t *entries = NULL;
    TSTOP_TRY(tstop_session_journal(console->session, (int)args->last, &entries, err));
    if (json_array_size(entries) == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "Nobody has changed this job.");
    for (size_t i = 0; i < json_array_size(entries); i++)
        write_entry(&console->page, json_array_get(entries, i));
    console->data = json_pack("{s:o}", "entries", entries);
    return TSTOP_OK;
}
