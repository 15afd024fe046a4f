#include "server/console/instruments.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "debug/trace/expression.h"
#include "debug/trace/filter.h"
#include "server/rpc/json.h"
#include "server/sessions/instruments.h"

static const struct {
    const char *one, *many, *command, *way_to_add;
} families[] = {
    [TSTOP_FILTERS] = {"filter", "filters", "filter", "filter add NAME EXPRESSION"},
    [TSTOP_BREAKPOINTS] = {"breakpoint", "breakpoints", "break",
                           "break NODE, break step N or break if CONDITION"},
    [TSTOP_WATCHES] = {"watch", "watches", "watch", "watch TENSOR"},
};

static bool is_kind(const json_t *instrument, const char *kind) {
    const char *own = tstop_json_get_text(instrument, "kind");
    return own && strcmp(own, kind) == 0;
}

static tstop_instrument_family family_of(const json_t *instrument) {
    if (is_kind(instrument, "filter")) return TSTOP_FILTERS;
    return is_kind(instrument, "watch") ? TSTOP_WATCHES : TSTOP_BREAKPOINTS;
}

static int64_t number_of(const json_t *instrument, const char *key) {
    return json_integer_value(json_object_get(instrument, key));
}

static const char *text_of(const json_t *instrument, const char *key) {
    const char *text = tstop_json_get_text(instrument, key);
    return text ? text : "";
}

/* "filter big: tensor.max() > 9", "breakpoint 2: step 40", "watch 3: Softmax:0" */
static void write_instrument(tstop_page *page, const json_t *instrument) {
    const char *name = text_of(instrument, "name"), *expression = text_of(instrument, "expression");
    tstop_instrument_family family = family_of(instrument);
    if (family == TSTOP_FILTERS) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "filter ");
        tstop_page_link(page, TSTOP_STYLE_NAME, name, "lt -f", name);
        if (*expression)
            tstop_page_write(page, TSTOP_STYLE_PLAIN, ": %s", expression);
        else
            tstop_page_write(page, TSTOP_STYLE_DIM, ": %s",
                             strcmp(name, TSTOP_NON_FINITE_FILTER) == 0 ? "built in" : "the program's own");
        return;
    }
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s %" PRId64 ": ", families[family].one,
                     number_of(instrument, "id"));
    if (family == TSTOP_WATCHES) {
        tstop_page_link(page, TSTOP_STYLE_NAME, name, "watch show", name);
    } else if (is_kind(instrument, "node")) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "node ");
        tstop_page_link(page, TSTOP_STYLE_NAME, name, "ni", name);
    } else if (is_kind(instrument, "step")) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "step %" PRId64, number_of(instrument, "step"));
    } else {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "if %s", expression);
    }
}

static void write_news(tstop_page *page, tstop_style style, const char *verb, const json_t *instrument) {
    tstop_page_write(page, style, "%s ", verb);
    write_instrument(page, instrument);
    tstop_page_end_line(page);
}

tstop_status tstop_console_parse_for_job(tstop_console *console, const char *text, Tstop__Expression *out,
                                         tstop_error *err) {
    if (!console->output_path) return tstop_expression_to_wire(text, &console->arena, out, err);
    return tstop_fail(err, TSTOP_INVALID,
                      "a > outside quotes would write a file named \"%.100s\". To compare, put the whole "
                      "expression in quotes",
                      console->output_path);
}

tstop_status tstop_console_add_instrument(tstop_console *console, Tstop__Instrument *instrument,
                                          tstop_error *err) {
    json_t *list;
    TSTOP_TRY(tstop_session_add_instrument(console->session, instrument, &list, err));
    console->data = json_incref(json_array_get(list, json_array_size(list) - 1));
    json_decref(list);
    if (!console->data) return tstop_fail(err, TSTOP_CORRUPT, "the job took it, but then listed nothing");
    write_news(&console->page, TSTOP_STYLE_PLAIN, "Added", console->data);
    return TSTOP_OK;
}

/* The caller releases `*out`. */
static tstop_status list_family(tstop_session *session, tstop_instrument_family family, json_t **out,
                                tstop_error *err) {
    TSTOP_TRY(tstop_session_list_instruments(session, out, err));
    for (size_t i = json_array_size(*out); i-- > 0;)
        if (family_of(json_array_get(*out, i)) != family) (void)json_array_remove(*out, i); /* it is there */
    return TSTOP_OK;
}

static void write_entry(tstop_page *page, const json_t *instrument) {
    write_instrument(page, instrument);
    int64_t runs = number_of(instrument, "runs"), hits = number_of(instrument, "hits");
    const char *plural = runs == 1 ? "" : "s";
    if (family_of(instrument) == TSTOP_WATCHES)
        tstop_page_write(page, TSTOP_STYLE_DIM, "  (recorded in %" PRId64 " run%s)", runs, plural);
    else if (runs == 0)
        tstop_page_write(page, TSTOP_STYLE_DIM, "  (no run has tried it)");
    else
        tstop_page_write(page, TSTOP_STYLE_DIM, "  (hit in %" PRId64 " of %" PRId64 " run%s)", hits, runs,
                         plural);
    tstop_page_end_line(page);
    if (*text_of(instrument, "failure"))
        tstop_page_line(page, TSTOP_STYLE_WARNING, "  Its latest error: %s", text_of(instrument, "failure"));
}

tstop_status tstop_console_list_instruments(tstop_console *console, tstop_instrument_family family,
                                            tstop_error *err) {
    json_t *list;
    TSTOP_TRY(list_family(console->session, family, &list, err));
    for (size_t i = 0; i < json_array_size(list); i++) write_entry(&console->page, json_array_get(list, i));
    if (json_array_size(list) == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "The job has no %s. Add one with %s.",
                        families[family].many, families[family].way_to_add);
    console->data = json_pack("{s:o}", families[family].many, list);
    return TSTOP_OK;
}

static bool goes_by(const json_t *instrument, const char *which) {
    const char *name = text_of(instrument, "name");
    if (*name && strcmp(name, which) == 0) return true;
    if (family_of(instrument) == TSTOP_FILTERS) return false;
    size_t length = strlen(which);
    if (strncmp(name, which, length) == 0 && strcmp(name + length, ":0") == 0) return true;
    char number[24];
    (void)snprintf(number, sizeof number, "%" PRId64, number_of(instrument, "id"));
    return strcmp(number, which) == 0;
}

tstop_status tstop_session_find_instrument(tstop_session *session, tstop_instrument_family family,
                                           const char *which, json_t **out, tstop_error *err) {
    json_t *list;
    TSTOP_TRY(list_family(session, family, &list, err));
    tstop_nearest nearest = {.typed = which};
    *out = NULL;
    for (size_t i = 0; !*out && i < json_array_size(list); i++) {
        json_t *instrument = json_array_get(list, i);
        if (goes_by(instrument, which)) *out = json_incref(instrument);
        if (*text_of(instrument, "name")) tstop_nearest_offer(&nearest, text_of(instrument, "name"));
    }
    tstop_status status = TSTOP_OK;
    if (!*out) {
        tstop_error_set(err, TSTOP_NOT_FOUND, "the job has no %s \"%.100s\"", families[family].one, which);
        if (!nearest.best)
            tstop_error_append(err, ". Type %s list for those that it has", families[family].command);
        status = tstop_nearest_suggest(&nearest, err);
    }
    json_decref(list);
    return status;
}

/* The caller releases `*out`, after a failure too. */
static tstop_status choose(tstop_session *session, tstop_instrument_family family, const char *which,
                           json_t **out, tstop_error *err) {
    if (!which) {
        TSTOP_TRY(list_family(session, family, out, err));
        for (size_t i = json_array_size(*out); i-- > 0;)
            if (number_of(json_array_get(*out, i), "id") == 0) (void)json_array_remove(*out, i);
        return TSTOP_OK;
    }
    json_t *found;
    TSTOP_TRY(tstop_session_find_instrument(session, family, which, &found, err));
    bool is_fixed = number_of(found, "id") == 0;
    *out = json_pack("[o]", found);
    if (is_fixed)
        return tstop_fail(err, TSTOP_INVALID, "%s is part of the job's program, so it cannot be removed",
                          which);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status remove_chosen(tstop_console *console, const json_t *chosen, tstop_error *err) {
    Tstop__RemoveInstruments removal = TSTOP__REMOVE_INSTRUMENTS__INIT;
    removal.n_ids = json_array_size(chosen);
    removal.ids = tstop_arena_new(&console->arena, uint64_t, removal.n_ids);
    if (!removal.ids) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < removal.n_ids; i++) {
        removal.ids[i] = (uint64_t)number_of(json_array_get(chosen, i), "id");
        write_news(&console->page, TSTOP_STYLE_PLAIN, "Removed", json_array_get(chosen, i));
    }
    if (removal.n_ids == 0) tstop_page_line(&console->page, TSTOP_STYLE_DIM, "There was nothing to remove.");
    json_t *left;
    TSTOP_TRY(tstop_session_remove_instruments(console->session, &removal, &left, err));
    json_decref(left);
    return TSTOP_OK;
}

tstop_status tstop_console_remove_instruments(tstop_console *console, tstop_instrument_family family,
                                              const char *which, bool all, tstop_error *err) {
    if (all == (which != NULL))
        return tstop_fail(err, TSTOP_INVALID, "%s remove takes either one %s or --all",
                          families[family].command, families[family].one);
    json_t *chosen = NULL;
    tstop_status status = choose(console->session, family, which, &chosen, err);
    if (status == TSTOP_OK) status = remove_chosen(console, chosen, err);
    console->data = json_pack("{s:o}", "removed", chosen);
    return status;
}

void tstop_report_untested(tstop_page *page, const Tstop__Untested *untested) {
    if (!untested || !*untested->failure) return;
    tstop_page_end_line(page);
    if (untested->count == 0) {
        tstop_page_line(page, TSTOP_STYLE_WARNING, "Filter \"%s\" could not go on: %s", untested->filter,
                        untested->failure);
        return;
    }
    tstop_page_line(page, TSTOP_STYLE_WARNING,
                    "Filter \"%s\" raised an error on %" PRIu64 " tensor(s), which do not count as matches:",
                    untested->filter, untested->count);
    tstop_page_line(page, TSTOP_STYLE_WARNING, "  %s", untested->failure);
}

void tstop_report_findings(tstop_console *console) {
    const Tstop__Stop *stop = console->view->stop;
    tstop_page *page = &console->page;
    tstop_report_untested(page, stop->untested);
    if (stop->untested && stop->untested->count > 0 && stop->reason == TSTOP__STOP__REASON__FILTER)
        tstop_page_line(page, TSTOP_STYLE_DIM,
                        "Mend it with filter add, or repeat run -f to go on without them.");
    json_t *hit = tstop_describe_instruments(stop->breakpoints, stop->n_breakpoints);
    page->text.failed |= !hit;
    if (json_array_size(hit) > 0) tstop_page_end_line(page);
    for (size_t i = 0; i < json_array_size(hit); i++) {
        write_news(page, TSTOP_STYLE_HEADING, "Hit", json_array_get(hit, i));
        if (*stop->breakpoints[i]->failure)
            tstop_page_line(page, TSTOP_STYLE_WARNING, "  Its condition raised an error: %s",
                            stop->breakpoints[i]->failure);
    }
    json_decref(hit);
}
