#include <inttypes.h>

#include "engine/layers/layer.h"

tstop_value tstop_dense_at(tstop_graph *g, tstop_source source, tstop_value x,
                           const tstop_dense_options *options) {
    tstop_layer layer;
    int64_t features, units = options->units;
    if (!tstop_layer_begin(&layer, g, source, options->name, "dense", x)) return (tstop_value){0};
    if (units < 1) return tstop_layer_fail(&layer, "needs 1 or more units, not %" PRId64, units);
    if (!tstop_layer_features(&layer, x, &features)) return (tstop_value){0};

    tstop_value weights =
        tstop_layer_weights(&layer, options->weights, TSTOP_SHAPE(features, units), (tstop_fans){0});
    tstop_value biases = tstop_layer_biases(&layer, options->biases, units);
    tstop_value sums = tstop_add_at(g, source, tstop_matmul_at(g, source, x, weights), biases);
    return tstop_layer_end(&layer, tstop_layer_activate(&layer, options->activation, sums));
}
