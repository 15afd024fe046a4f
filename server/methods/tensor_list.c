#include "base/checked.h"
#include "debug/inspect/catalog.h"
#include "debug/inspect/outline.h"
#include "server/console/tensors.h"
#include "server/sessions/describe.h"
#include "server/tensors/look.h"

static const char *const subsets[] = {
    [TSTOP_ONLY_ALL] = "all",
    [TSTOP_ONLY_NON_FINITE] = "non_finite",
    [TSTOP_ONLY_MATCHED] = "matched",
    [TSTOP_ONLY_INPUTS] = "inputs",
    [TSTOP_ONLY_VARIABLES] = "variables",
    [TSTOP_ONLY_FORWARD] = "forward",
    [TSTOP_ONLY_BACKWARD] = "backward",
};
static const char *const orders[] = {
    [TSTOP_SORT_EXECUTION] = "execution",
    [TSTOP_SORT_NAME] = "name",
    [TSTOP_SORT_OP] = "op",
    [TSTOP_SORT_SIZE] = "size",
    [TSTOP_SORT_DTYPE] = "dtype",
    [TSTOP_SORT_HEALTH] = "health",
    [TSTOP_SORT_MIN] = "min",
    [TSTOP_SORT_MAX] = "max",
};

static tstop_status make_outline(tstop_look *look, const tstop_listing *listing, tstop_outline *out,
                                 tstop_error *err) {
    const json_t *paths = tstop_rpc_param(look->call, "toggled");
    tstop_names toggled = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < json_array_size(paths) && status == TSTOP_OK; i++)
        status = tstop_names_put(&toggled, json_string_value(json_array_get(paths, i)), i, err);
    tstop_folding folding = {.max_depth = tstop_rpc_boolean(look->call, "tree") ? TSTOP_OUTLINE_DEPTH : 0,
                             .is_expanded = tstop_rpc_boolean(look->call, "expanded"),
                             .toggled = &toggled};
    if (status == TSTOP_OK) status = tstop_outline_make(listing, &folding, &look->arena, out, err);
    tstop_names_release(&toggled);
    return status;
}

static json_t *describe_row(const tstop_outline *outline, const tstop_outline_row *row) {
    json_t *object =
        json_pack("{so sI so}", "label", tstop_json_text(row->label), "depth", (json_int_t)row->depth,
                  "parent", row->parent ? json_integer(row->parent - outline->rows) : json_null());
    if (row->tensor)
        tstop_json_put(&object, "tensor", tstop_describe_tensor(row->tensor));
    else
        tstop_json_put(&object, "scope",
                       json_pack("{so sb sI so}", "path", tstop_json_text(row->path), "open", row->is_open,
                                 "tensors", (json_int_t)row->tensor_count, "summary",
                                 tstop_describe_summary(row->summary)));
    return object;
}

static json_t *locate(const tstop_view *view, const tstop_outline *outline, const char *name) {
    const tstop_view_tensor *wanted;
    tstop_error absent;
    if (!name || tstop_view_find(view, name, &wanted, &absent) != TSTOP_OK) return json_null();
    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].tensor == wanted) return json_integer((json_int_t)i);
    return json_null();
}

static tstop_status list(tstop_look *look, json_t **result, tstop_error *err) {
    const tstop_rpc_call *call = look->call;
    tstop_catalog_query query = {
        .search = tstop_rpc_string(call, "search"),
        .only = (tstop_catalog_subset)tstop_look_choice(look, "only", subsets, TSTOP_COUNT(subsets)),
        .order = (tstop_catalog_order)tstop_look_choice(look, "sort", orders, TSTOP_COUNT(orders)),
        .is_descending = tstop_rpc_boolean(call, "descending")};
    tstop_catalog catalog;
    TSTOP_TRY(tstop_catalog_make(look->view, &query, &look->arena, &catalog, err));
    tstop_outline outline = {0};
    TSTOP_TRY(make_outline(look, &catalog.listing, &outline, err));

    json_t *rows = json_array();
    size_t first = (size_t)tstop_rpc_integer(call, "offset"),
           limit = (size_t)tstop_rpc_integer(call, "limit");
    for (size_t i = first; i < outline.count && i - first < limit; i++)
        tstop_json_push(&rows, describe_row(&outline, &outline.rows[i]));
    *result = json_pack("{sI sI sI sI sI so so}", "total", (json_int_t)catalog.total, "non_finite",
                        (json_int_t)catalog.non_finite, "matched", (json_int_t)catalog.matched, "matching",
                        (json_int_t)catalog.listing.count, "row_count", (json_int_t)outline.count, "located",
                        locate(look->view, &outline, tstop_rpc_string(call, "locate")), "rows", rows);
    return TSTOP_OK;
}

tstop_status tstop_method_tensor_list(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_look_answer(server, call, list, err);
}
