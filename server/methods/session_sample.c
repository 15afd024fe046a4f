#include "debug/inspect/sample.h"
#include "server/console/tensors.h"
#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/rpc/on_stop.h"
#include "server/sessions/describe.h"

static json_t *describe_origin(const Tstop__Origins *origins, size_t row) {
    if (!origins || row >= origins->n_file || row >= origins->n_record || row >= origins->n_line ||
        origins->file[row] >= origins->n_files)
        return json_null();
    return json_pack("{so sI so}", "file", tstop_json_text_or_null(origins->files[origins->file[row]]),
                     "record", (json_int_t)origins->record[row], "line",
                     origins->line[row] ? json_integer(origins->line[row]) : json_null());
}

static json_t *describe_feature(const tstop_sample_feature *feature) {
    const tstop_tensor *shown = &feature->shown;
    json_t *values = json_array();
    for (size_t i = 0, count = tstop_shape_count(&shown->type.shape); i < count; i++)
        tstop_json_push(&values, shown->type.dtype == TSTOP_F32
                                     ? tstop_describe_element(shown, i)
                                     : tstop_json_number(tstop_tensor_get(shown, i)));
    return json_pack("{so ss so so so so so}", "tensor", tstop_json_text(feature->feed->name), "dtype",
                     tstop_dtype_name(shown->type.dtype), "shape", tstop_describe_shape(&feature->shape),
                     "shown", tstop_describe_shape(&shown->type.shape), "steps",
                     tstop_describe_shape(&feature->steps), "values", values, "summary",
                     tstop_describe_summary(&feature->summary));
}

static tstop_status read_sample(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                                json_t **out, tstop_error *err) {
    int64_t row = tstop_rpc_integer(call, "row");
    tstop_sample sample;
    TSTOP_TRY(tstop_sample_read(view, row, arena, &sample, err));
    json_t *features = json_array();
    for (size_t i = 0; i < sample.feature_count; i++)
        tstop_json_push(&features, describe_feature(&sample.features[i]));
    *out = json_pack("{sI sI so so}", "row", (json_int_t)row, "rows", (json_int_t)sample.rows, "origin",
                     describe_origin(view->stop->origins, (size_t)row), "features", features);
    return TSTOP_OK;
}

tstop_status tstop_method_session_sample(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_rpc_answer_from_stop(server->registry, call, read_sample, err);
}
