#include <string.h>

#include "server/console/tensors.h"
#include "server/export/export.h"

static bool is_fed(const Tstop__Run *run, const tstop_view_tensor *tensor) {
    for (size_t i = 0; i < run->n_feeds; i++)
        if (strcmp(run->feeds[i], tensor->name) == 0) return true;
    return tensor->node->role == TSTOP__ROLE__ROLE_FEED;
}

tstop_status tstop_cmd_print_feed(tstop_console *console, const tstop_print_feed_args *args,
                                  tstop_error *err) {
    tstop_selection selection;
    TSTOP_TRY(tstop_select(console->view, args->feed, &selection, err));
    if (!is_fed(console->view->stop->run, selection.tensor))
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "%s is not fed to this run. Print it with pt, or type run_info for the feeds",
                          selection.tensor->name);
    TSTOP_TRY(tstop_selection_highlight(&selection, args->ranges, &console->arena, err));
    bool all = tstop_export_prints_all(args->all, args->write_path, &selection.shape);
    TSTOP_TRY(tstop_show_values(console, "pf", &selection, all, args->numeric_summary, err));
    return args->write_path ? tstop_export_selection(console, &selection, args->write_path, err) : TSTOP_OK;
}
