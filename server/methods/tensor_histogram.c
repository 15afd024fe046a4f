#include "debug/inspect/overview.h"
#include "server/sessions/describe.h"
#include "server/tensors/look.h"

static tstop_status make_histogram(tstop_look *look, json_t **result, tstop_error *err) {
    const tstop_rpc_call *call = look->call;
    tstop_binning bins = {.count = (uint32_t)tstop_rpc_integer(call, "bins"),
                          .min = tstop_json_to_number(tstop_rpc_param(call, "min")),
                          .max = tstop_json_to_number(tstop_rpc_param(call, "max"))};
    tstop_histogram histogram;
    TSTOP_TRY(tstop_histogram_make(&look->window, bins, tstop_rpc_boolean(call, "quick"), &look->arena,
                                   &histogram, err));
    json_t *counts = json_array();
    for (size_t i = 0; i < histogram.bins.count; i++)
        tstop_json_push(&counts, json_integer((json_int_t)histogram.counts[i]));
    *result = json_pack("{so sf sf so sI sI sb}", "summary", tstop_describe_summary(&histogram.summary),
                        "min", histogram.bins.min, "max", histogram.bins.max, "counts", counts, "below",
                        (json_int_t)histogram.below, "above", (json_int_t)histogram.above, "exact",
                        histogram.is_exact);
    return TSTOP_OK;
}

tstop_status tstop_method_tensor_histogram(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_look_answer(server, call, make_histogram, err);
}
