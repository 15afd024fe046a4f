#include "base/checked.h"
#include "debug/inspect/overview.h"
#include "server/console/tensors.h"
#include "server/tensors/look.h"

static const char *const targets[] = {
    [TSTOP__SEARCH__TARGET__NON_FINITE] = "non_finite",
    [TSTOP__SEARCH__TARGET__NOT_A_NUMBER] = "nan",
    [TSTOP__SEARCH__TARGET__INFINITE] = "inf",
    [TSTOP__SEARCH__TARGET__LARGEST] = "largest",
    [TSTOP__SEARCH__TARGET__SMALLEST] = "smallest",
    [TSTOP__SEARCH__TARGET__LARGEST_MAGNITUDE] = "largest_magnitude",
};

static json_t *describe_place(const tstop_window *window, const tstop_place *place) {
    if (!place->is_found) return json_null();
    bool is_single = window->of.tensor->type.dtype == TSTOP_F32 && !window->less.tensor;
    return json_pack("{so so sb}", "index", tstop_describe_shape(&place->index), "value",
                     is_single ? tstop_json_float((float)place->value) : tstop_json_number(place->value),
                     "wrapped", place->has_wrapped);
}

static tstop_status find(tstop_look *look, json_t **result, tstop_error *err) {
    int64_t after[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_look_axes(look, "after", 0, after, err));
    size_t target = tstop_look_choice(look, "what", targets, TSTOP_COUNT(targets));
    tstop_place place;
    TSTOP_TRY(tstop_place_find(&look->window, (Tstop__Search__Target)target,
                               tstop_rpc_param(look->call, "after") ? after : NULL,
                               tstop_rpc_boolean(look->call, "backward"), &place, err));
    *result = json_pack("{so}", "found", describe_place(&look->window, &place));
    return TSTOP_OK;
}

tstop_status tstop_method_tensor_find(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_look_answer(server, call, find, err);
}
