/* Attention, as nodes of their own for the scores, the mask and the probabilities, so that each can be seen.
 */
#include <math.h>

#include <trainstop/attention.h>
#include <trainstop/norm.h>

#include "engine/layers/layer.h"
#include "engine/ops/support.h"

static tstop_value apply_mask(const tstop_layer *layer, tstop_value scores,
                              const tstop_attention_options *options) {
    if (!options->mask.node && !options->causal) return scores;
    return tstop_add_op(
        layer->g, layer->source, &tstop_op_attention_mask, .inputs = (tstop_value[]){scores, options->mask},
        .input_count = options->mask.node ? 2 : 1, TSTOP_ATTRS(tstop_int_attr("is_causal", options->causal)));
}

static tstop_value attend(const tstop_layer *layer, tstop_value query, tstop_value key, tstop_value value,
                          int64_t features, const tstop_attention_options *options) {
    tstop_graph *g = layer->g;
    double scale = sqrt((double)options->heads / (double)features);
    tstop_value scores =
        tstop_add_op(g, layer->source, &tstop_op_attention_scores, TSTOP_INPUTS(query, key),
                     TSTOP_ATTRS(tstop_int_attr("heads", options->heads), tstop_real_attr("scale", scale)));
    tstop_value weights = tstop_softmax_at(g, layer->source, apply_mask(layer, scores, options), -1);
    if (options->dropout != 0)
        weights = tstop_dropout_at(g, layer->source, weights,
                                   &(tstop_dropout_options){.name = "", .rate = options->dropout});
    return tstop_add_op(g, layer->source, &tstop_op_attention_mix, TSTOP_INPUTS(weights, value));
}

tstop_value tstop_attention_at(tstop_graph *g, tstop_source source, tstop_value query, tstop_value key,
                               tstop_value value, const tstop_attention_options *options) {
    tstop_layer layer;
    int64_t features;
    if (!tstop_layer_begin(&layer, g, source, options->name, "attention", query) ||
        !tstop_layer_features(&layer, query, &features))
        return (tstop_value){0};
    return tstop_layer_end(&layer, attend(&layer, query, key, value, features, options));
}

static tstop_value project(const tstop_layer *layer, const char *name, tstop_value x, int64_t units,
                           const tstop_attention_options *options) {
    return tstop_dense_at(layer->g, layer->source, x,
                          &(tstop_dense_options){.name = name, .units = units, .weights = options->weights});
}

tstop_value tstop_multi_head_attention_at(tstop_graph *g, tstop_source source, tstop_value x,
                                          const tstop_attention_options *options) {
    tstop_layer layer;
    int64_t features;
    if (!tstop_layer_begin(&layer, g, source, options->name, "attention", x) ||
        !tstop_layer_features(&layer, x, &features))
        return (tstop_value){0};
    tstop_value memory = options->memory.node ? options->memory : x;
    tstop_value query = project(&layer, "query", x, features, options);
    tstop_value key = project(&layer, "key", memory, features, options);
    tstop_value value = project(&layer, "value", memory, features, options);
    tstop_value mixed = attend(&layer, query, key, value, features, options);
    return tstop_layer_end(&layer, project(&layer, "output", mixed, features, options));
}
