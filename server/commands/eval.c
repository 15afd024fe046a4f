#include "engine/eval/array.h"
#include "server/console/evaluate.h"
#include "server/export/export.h"

/* A tensor by itself streams from its stop, which may not be the console's. */
static tstop_status export_unread(tstop_console *console, const tstop_unread_tensor *unread, const char *path,
                                  tstop_error *err) {
    const tstop_view *own = console->view;
    console->view = unread->view;
    tstop_status status = tstop_export_selection(console, &unread->selection, path, err);
    console->view = own;
    return status;
}

static tstop_status make_exportable(tstop_eval *eval, tstop_eval_value *value, tstop_error *err) {
    if (value->kind == TSTOP_EVAL_ARRAY) return TSTOP_OK;
    tstop_tensor array;
    if (tstop_eval_as_array(eval, value, &array) == TSTOP_OK) {
        *value = tstop_eval_of_array(array);
        return TSTOP_OK;
    }
    tstop_error_prefix(err, "a .npy file holds one array of numbers");
    tstop_error_append(err, ". %s the text with > FILE",
                       tstop_eval_is_sequence(value) ? "Save one item at a time, by adding [0], or" : "Save");
    return tstop_error_status(err);
}

static tstop_status reply(tstop_console *console, tstop_evaluation *evaluation, const void *state,
                          tstop_error *err) {
    const tstop_eval_args *args = state;
    tstop_eval_value saved = evaluation->value;
    bool all = args->all;
    if (args->write_path) {
        TSTOP_TRY(make_exportable(&evaluation->eval, &saved, err));
        all = tstop_export_prints_all(all, args->write_path, &saved.array.type.shape);
    }
    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "Value of \"%s\":", args->expression);
    TSTOP_TRY(tstop_show_value(console, &evaluation->eval, &evaluation->value, all, err));
    if (!args->write_path) return TSTOP_OK;
    return saved.unread ? export_unread(console, saved.unread, args->write_path, err)
                        : tstop_export_tensor(console, &saved.array, args->write_path, err);
}

tstop_status tstop_cmd_eval(tstop_console *console, const tstop_eval_args *args, tstop_error *err) {
    if (args->write_path) TSTOP_TRY(tstop_export_check(args->write_path, err));
    return tstop_console_evaluate(console, args->expression, reply, args, err);
}
