/* Opens the data that a spec's "input" describes. */
#include "engine/random.h"
#include "engine/spec/parts.h"

static tstop_batching batching_of(const tstop_spec *spec, const tstop_input_args *args) {
    if (args->mode == TSTOP_EVAL)
        return (tstop_batching){.batch_size = tstop_spec_setting(spec, TSTOP_SETTING_EVAL_BATCH_SIZE)};
    int64_t epochs = tstop_spec_setting(spec, TSTOP_SETTING_EPOCHS);
    if (epochs == 0 && tstop_spec_setting(spec, TSTOP_SETTING_MAX_STEPS) > 0) epochs = TSTOP_FOR_EVER;
    return (tstop_batching){.batch_size = tstop_spec_setting(spec, TSTOP_SETTING_BATCH_SIZE),
                            .epochs = epochs,
                            .shuffle = tstop_spec_setting(spec, TSTOP_SETTING_SHUFFLE) != 0,
                            .seed = args->config->tf_random_seed};
}

static tstop_status open_idx(const tstop_spec *spec, const tstop_input_args *args,
                             const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    tstop_input_feature features[TSTOP_SPEC_MAX_FEATURES];
    for (size_t i = 0; i < spec->feature_count; i++) {
        const tstop_spec_feature *feature = &spec->features[i];
        features[i] = (tstop_input_feature){
            .name = feature->name, .files = {&feature->paths[args->mode], 1}, .as = feature->as};
    }
    return tstop_dataset_open(
        &(tstop_data){.format = "idx", .features = features, .feature_count = spec->feature_count}, batching,
        out, err);
}

/* The caller releases `out->values`. */
static tstop_status draw_feature(const tstop_spec_feature *feature, int64_t records, uint64_t key,
                                 tstop_memory_feature *out, tstop_error *err) {
    tstop_type type = {feature->classes ? TSTOP_I64 : feature->type.dtype, feature->type.shape};
    type.shape.dims[0] = records;
    if (feature->as.one_hot) type.shape.rank--;
    *out = (tstop_memory_feature){.name = feature->name, .as = feature->as};
    TSTOP_TRY(tstop_tensor_alloc(&type, &out->values, err));
    for (size_t i = 0, count = tstop_shape_count(&type.shape); i < count; i++)
        tstop_tensor_set(&out->values, i,
                         feature->classes ? (double)tstop_random_below(key, i, (uint64_t)feature->classes)
                                          : tstop_random_normal(key, i));
    return TSTOP_OK;
}

static tstop_status open_synthetic(const tstop_spec *spec, const tstop_input_args *args,
                                   const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    tstop_memory_feature features[TSTOP_SPEC_MAX_FEATURES] = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < spec->feature_count && status == TSTOP_OK; i++) {
        uint64_t key = tstop_random_key(args->config->tf_random_seed, args->mode, spec->features[i].name);
        status = draw_feature(&spec->features[i], spec->records[args->mode], key, &features[i], err);
    }
    if (status == TSTOP_OK) status = tstop_dataset_memory(features, spec->feature_count, batching, out, err);
    for (size_t i = 0; i < spec->feature_count; i++) tstop_tensor_release(&features[i].values);
    return status;
}

bool tstop_spec_has_eval_input(const tstop_spec *spec) {
    return spec->is_synthetic ? spec->records[TSTOP_EVAL] > 0 : spec->features[0].paths[TSTOP_EVAL] != NULL;
}

tstop_status tstop_spec_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err) {
    const tstop_spec *spec = args->context;
    *out = NULL;
    if (args->mode == TSTOP_EVAL && !tstop_spec_has_eval_input(spec))
        return tstop_fail_at(&spec->document, spec->input->key_offset, err, TSTOP_STATE,
                             "there is no input to evaluate on. Add \"%s\"",
                             spec->is_synthetic ? "eval_records" : "eval");
    tstop_batching batching = batching_of(spec, args);
    tstop_status status = (spec->is_synthetic ? open_synthetic : open_idx)(spec, args, &batching, out, err);
    if (status != TSTOP_OK) tstop_document_locate(&spec->document, spec->input->key_offset, err);
    return status;
}
