/* Input that is drawn from the seed and held in memory. */
#include <stdlib.h>

#include "engine/random.h"
#include "engine/spec/parts.h"

enum { DEFAULT_RECORDS = 1000, MAX_SYNTHETIC_GIB = 4 };

tstop_status tstop_spec_read_record_counts(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    int64_t *records = spec->input.records;
    records[TSTOP_TRAIN] = DEFAULT_RECORDS;
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(spec->input.json, "records"), 1,
                               &records[TSTOP_TRAIN], err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(spec->input.json, "eval_records"), 0,
                               &records[TSTOP_EVAL], err));
    double total = 0;
    for (size_t i = 0; i < spec->input.feature_count; i++) {
        const tstop_type *type = &spec->input.features[i].type;
        double bytes =
            (double)(records[TSTOP_TRAIN] + records[TSTOP_EVAL]) * (double)tstop_dtype_size(type->dtype);
        for (int axis = 1; axis < type->shape.rank; axis++) bytes *= (double)type->shape.dims[axis];
        total += bytes;
    }
    if (total / 0x1p30 <= (double)MAX_SYNTHETIC_GIB) return TSTOP_OK;
    return tstop_fail_at(document, spec->input.json->key_offset, err, TSTOP_LIMIT,
                         "the synthetic input would take %.3g GiB, and the limit is %d. Lower \"records\"",
                         total / 0x1p30, MAX_SYNTHETIC_GIB);
}

/* The caller releases `out->values`. */
static tstop_status draw_feature(const tstop_spec_feature *feature, int64_t records, uint64_t key,
                                 tstop_memory_feature *out, tstop_error *err) {
    tstop_type type = {feature->classes ? TSTOP_I64 : feature->type.dtype, feature->type.shape};
    type.shape.dims[0] = records;
    if (feature->read.as.one_hot) type.shape.rank--;
    *out = (tstop_memory_feature){.name = feature->read.name, .as = feature->read.as};
    TSTOP_TRY(tstop_tensor_alloc(&type, &out->values, err));
    for (size_t i = 0, count = tstop_shape_count(&type.shape); i < count; i++)
        tstop_tensor_set(&out->values, i,
                         feature->classes ? (double)tstop_random_below(key, i, (uint64_t)feature->classes)
                                          : tstop_random_normal(key, i));
    return TSTOP_OK;
}

tstop_status tstop_spec_open_synthetic(const tstop_spec *spec, tstop_mode mode, const bool *is_read,
                                       const tstop_batching *batching, tstop_dataset **out,
                                       tstop_error *err) {
    const tstop_spec_input *input = &spec->input;
    tstop_memory_feature *drawn = calloc(input->feature_count, sizeof *drawn);
    if (!drawn) return tstop_fail_no_memory(err);
    size_t count = 0;
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < input->feature_count && status == TSTOP_OK; i++) {
        const tstop_spec_feature *feature = &input->features[i];
        uint64_t key = tstop_random_key(batching->seed, mode, feature->read.name);
        if (is_read[i]) status = draw_feature(feature, input->records[mode], key, &drawn[count++], err);
    }
    if (status == TSTOP_OK) status = tstop_dataset_memory(drawn, count, batching, out, err);
    for (size_t i = 0; i < count; i++) tstop_tensor_release(&drawn[i].values);
    free(drawn);
    return status;
}
