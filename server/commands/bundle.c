#include <inttypes.h>

#include "server/export/export.h"
#include "server/sessions/bundling.h"

typedef struct {
    size_t values, missing;
    bool has_weights;
} tally;

static bool has_values(const tstop_view *view, const tstop_view_tensor *tensor) {
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    double first;
    tstop_error err;
    return tstop_slice_count(&all) == 0 ||
           tstop_view_read(view, tensor, &all, 0, 1, &first, &err) != TSTOP_UNAVAILABLE;
}

/* A stored stop may lack some values, and the bundle then goes without them. */
static tally take_stock(const tstop_console *console, bool *is_wanted) {
    tally stock = {.has_weights = true};
    for (size_t i = 0; i < console->view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &console->view->tensors[i];
        if (is_wanted[i] && console->is_stored && !has_values(console->view, tensor)) {
            is_wanted[i] = false;
            stock.missing++;
        }
        stock.values += is_wanted[i];
        if (tensor->node->role == TSTOP__ROLE__ROLE_VARIABLE || tensor->node->role == TSTOP__ROLE__ROLE_SLOT)
            stock.has_weights &= is_wanted[i];
    }
    return stock;
}

tstop_status tstop_cmd_bundle(tstop_console *console, const tstop_bundle_args *args, tstop_error *err) {
    const tstop_view *view = console->view;
    tstop_bundle_extent extent = args->weights ? TSTOP_BUNDLE_WEIGHTS : TSTOP_BUNDLE_EVIDENCE;
    bool *is_wanted = tstop_bundle_choose(view, args->all ? TSTOP_BUNDLE_ALL : extent, &console->arena);
    if (!is_wanted) return tstop_fail_no_memory(err);
    tally stock = take_stock(console, is_wanted);
    int64_t step = view->stop->run->step;
    tstop_bundle_contents contents = {.is_wanted = is_wanted};
    TSTOP_TRY(tstop_session_give_history(console->session, step, &console->arena, &contents, err));

    tstop_page *page = &console->page;
    tstop_page_line(page, TSTOP_STYLE_PLAIN,
                    "Bundled step %" PRId64 ": %zu tensors, %zu with their values, %s the weights.", step,
                    view->tensor_count, stock.values, stock.has_weights ? "and" : "without");
    if (stock.missing > 0)
        tstop_page_line(page, TSTOP_STYLE_WARNING, "The stored stop lacks the values of %zu more.",
                        stock.missing);
    tstop_page_line(page, TSTOP_STYLE_DIM, "trainstop open FILE examines it%s.",
                    stock.has_weights && view->stop->computed && *view->graph->message->build
                        ? ", and trainstop replay FILE computes the step again"
                        : "");
    console->data = json_pack("{sI sI sI sI sb}", "step", (json_int_t)step, "tensors",
                              (json_int_t)view->tensor_count, "values", (json_int_t)stock.values, "missing",
                              (json_int_t)stock.missing, "weights", stock.has_weights);
    return tstop_export_bundle(console, &contents, args->write_path, err);
}
