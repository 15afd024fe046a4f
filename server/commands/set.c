#include "debug/inspect/table.h"
#include "protocol/wire.h"
#include "server/console/change.h"

static void print_cell(tstop_page *page, const void *state, size_t row, int column) {
    const Tstop__Score *item = ((const Tstop__Hyperparameters *)state)->values[row];
    if (column == 0)
        tstop_page_append(page, TSTOP_STYLE_NAME, item->name);
    else
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%g", item->value);
}

static tstop_status list(tstop_console *console, tstop_error *err) {
    Tstop__ListHyperparameters body = TSTOP__LIST_HYPERPARAMETERS__INIT;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_LIST_HYPERPARAMETERS;
    request.list_hyperparameters = &body;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_HYPERPARAMETERS,
                                &answer, err));
    const Tstop__Hyperparameters *all = answer->hyperparameters;
    tstop_table_print(&console->page,
                      &(tstop_table){.rows = all->n_values,
                                     .columns = 2,
                                     .heads = (const char *const[]){"Hyperparameter", "Value"},
                                     .print_cell = print_cell,
                                     .state = all});
    json_t *values = json_object();
    for (size_t i = 0; i < all->n_values; i++)
        tstop_json_put(&values, all->values[i]->name, tstop_describe_hyperparameter(all->values[i]->value));
    console->data = json_pack("{s:o}", "hyperparameters", values);
    tstop_wire_free(answer);
    return TSTOP_OK;
}

tstop_status tstop_cmd_set(tstop_console *console, const tstop_set_args *args, tstop_error *err) {
    if (!args->name && !console->tried_line) return list(console, err);
    if (!args->value)
        return tstop_fail(
            err, TSTOP_INVALID,
            "set needs a name and a number, as in set learning_rate 1e-4. Alone, it lists them");
    return tstop_console_change_number(console, TSTOP__CHANGE__KIND__SET, args->name, args->value, err);
}
