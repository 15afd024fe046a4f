#include "server/console/rules.h"

#include <inttypes.h>
#include <string.h>

#include "debug/inspect/table.h"
#include "protocol/wire.h"
#include "server/console/change.h"

static json_t *describe_rule(const Tstop__Rule *rule) {
    return json_pack("{so sb sb so so so sI so so}", "name", tstop_json_text(rule->name), "on", !rule->off,
                     "built_in", rule->built_in, "threshold",
                     rule->threshold != 0 ? tstop_json_number(rule->threshold) : json_null(), "window",
                     rule->window ? json_integer(rule->window) : json_null(), "meaning",
                     tstop_json_text(rule->meaning), "firings", (json_int_t)rule->firings, "last_step",
                     rule->firings ? json_integer(rule->last_step) : json_null(), "failure",
                     tstop_json_text_or_null(rule->failure));
}

/* The caller frees `*answer`. */
static tstop_status ask_change(tstop_console *console, Tstop__Rule *change, Tstop__ProbeMessage **answer,
                               tstop_error *err) {
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_CHANGE_RULE;
    request.change_rule = change;
    return tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_RULES, answer, err);
}

tstop_status tstop_console_remove_rule(tstop_console *console, const char *name, tstop_error *err) {
    Tstop__Rule change = TSTOP__RULE__INIT;
    change.name = (char *)name; /* protobuf-c has no const */
    change.remove = true;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(ask_change(console, &change, &answer, err));
    tstop_wire_free(answer);
    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "Removed the rule %s.", name);
    console->data = json_pack("{so}", "name", tstop_json_text(name));
    tstop_console_journal_edit(console);
    return TSTOP_OK;
}

tstop_status tstop_console_change_rule(tstop_console *console, Tstop__Rule *change, tstop_error *err) {
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(ask_change(console, change, &answer, err));
    const Tstop__Rule *rule = NULL;
    for (size_t i = 0; i < answer->rules->n_rules; i++)
        if (strcmp(answer->rules->rules[i]->name, change->name) == 0) rule = answer->rules->rules[i];
    if (rule) {
        tstop_page_write(&console->page, TSTOP_STYLE_NAME, "%s", rule->name);
        if (rule->off)
            tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, " is off.");
        else
            tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, " fires when %s.", rule->meaning);
        console->data = describe_rule(rule);
        tstop_console_journal_edit(console);
    }
    tstop_wire_free(answer);
    return rule ? TSTOP_OK
                : tstop_fail(err, TSTOP_CORRUPT, "the job took the rule, but then did not list it");
}

static void print_cell(tstop_page *page, const void *state, size_t row, int column) {
    const Tstop__Rule *rule = ((const Tstop__Rules *)state)->rules[row];
    if (column == 0)
        tstop_page_append(page, rule->off ? TSTOP_STYLE_DIM : TSTOP_STYLE_NAME, rule->name);
    else if (column == 2)
        tstop_page_append(page, rule->off ? TSTOP_STYLE_DIM : TSTOP_STYLE_PLAIN, rule->meaning);
    else if (rule->off || rule->firings == 0)
        tstop_page_append(page, TSTOP_STYLE_DIM, rule->off ? "off" : rule->failure[0] ? "failing" : "on");
    else
        tstop_page_write(page, TSTOP_STYLE_WARNING, "fired %" PRIu64 "x, at %" PRId64, rule->firings,
                         rule->last_step);
}

static tstop_status show_rules(tstop_console *console, json_t **list, tstop_error *err) {
    Tstop__ListRules body = TSTOP__LIST_RULES__INIT;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_LIST_RULES;
    request.list_rules = &body;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(tstop_console_need(console, "rules", "rule list", err));
    TSTOP_TRY(tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_RULES, &answer, err));
    const Tstop__Rules *all = answer->rules;
    static const char *const heads[] = {"Rule", "State", "Fires when"};
    tstop_table_print(
        &console->page,
        &(tstop_table){
            .rows = all->n_rules, .columns = 3, .heads = heads, .print_cell = print_cell, .state = all});
    *list = json_array();
    for (size_t i = 0; i < all->n_rules; i++) tstop_json_push(list, describe_rule(all->rules[i]));
    tstop_wire_free(answer);
    tstop_page_end_line(&console->page);
    return TSTOP_OK;
}

/* A new reference, or NULL when memory runs out. */
static json_t *warnings_of(tstop_session *session) {
    json_t *shown = tstop_session_json(session), *warnings = json_incref(json_object_get(shown, "warnings"));
    json_decref(shown);
    return warnings;
}

static void write_heading(tstop_page *page, const json_t *warning) {
    tstop_page_write(page, TSTOP_STYLE_WARNING, "%s at step %" JSON_INTEGER_FORMAT,
                     tstop_json_get_text(warning, "rule"),
                     json_integer_value(json_object_get(warning, "step")));
}

tstop_status tstop_console_list_rules(tstop_console *console, tstop_error *err) {
    tstop_session_state state = tstop_session_get_state(console->session);
    json_t *rules = NULL;
    if (state == TSTOP_SESSION_RUNNING || state == TSTOP_SESSION_PAUSED)
        TSTOP_TRY(show_rules(console, &rules, err));
    else
        rules = json_array();
    json_t *warnings = warnings_of(console->session);
    if (json_array_size(warnings) == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "No rule has warned.");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        write_heading(&console->page, warning);
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, ": %s", tstop_json_get_text(warning, "summary"));
    }
    console->data = json_pack("{so so}", "rules", rules, "warnings", warnings);
    return TSTOP_OK;
}

void tstop_report_warnings(tstop_console *console) {
    json_t *warnings = warnings_of(console->session);
    size_t count = json_array_size(warnings);
    for (size_t i = 0; i < count; i++) {
        tstop_page_append(&console->page, TSTOP_STYLE_PLAIN, i ? ", " : "Warnings: ");
        write_heading(&console->page, json_array_get(warnings, i));
    }
    json_decref(warnings);
    if (count == 0) return;
    tstop_page_append(&console->page, TSTOP_STYLE_PLAIN, ". More: ");
    tstop_page_link(&console->page, TSTOP_STYLE_NAME, "rule list", "rule list", NULL);
    tstop_page_end_line(&console->page);
}
