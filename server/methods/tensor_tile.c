#include "debug/inspect/overview.h"
#include "protocol/base64.h"
#include "server/console/tensors.h"
#include "server/tensors/look.h"

static tstop_status make_tile(tstop_look *look, json_t **result, tstop_error *err) {
    int64_t block[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_look_axes(look, "block", 1, block, err));
    tstop_tile tile;
    TSTOP_TRY(tstop_tile_make(&look->window, block, tstop_rpc_boolean(look->call, "quick"), &look->arena,
                              &tile, err));
    const tstop_type *type = &tile.values.type;
    size_t count = tstop_shape_count(&type->shape);
    *result = json_pack("{so ss so so sb}", "shape", tstop_describe_shape(&type->shape), "dtype",
                        tstop_dtype_name(type->dtype), "values",
                        tstop_base64_json(tile.values.data, count * tstop_dtype_size(type->dtype)), "flags",
                        tstop_base64_json(tile.flags, count), "exact", tile.is_exact);
    if (tile.integers)
        tstop_json_put(result, "integers", tstop_base64_json(tile.integers, count * sizeof *tile.integers));
    return TSTOP_OK;
}

tstop_status tstop_method_tensor_tile(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_look_answer(server, call, make_tile, err);
}
