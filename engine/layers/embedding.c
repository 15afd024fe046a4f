/* The layers that look vectors up in a table: by id, and by position. */
#include <inttypes.h>

#include <trainstop/gather.h>

#include "engine/layers/layer.h"
#include "engine/ops/support.h"

static tstop_value look_up(tstop_layer *layer, tstop_value ids, const tstop_embedding_options *options) {
    if (options->rows < 1 || options->width < 1)
        return tstop_layer_fail(layer,
                                "needs a table of 1 or more rows and columns, not %" PRId64 " by %" PRId64,
                                options->rows, options->width);
    layer->dtype = tstop_graph_float_type(layer->g);
    tstop_layer_variable table = {.name = "weights",
                                  .shape = TSTOP_SHAPE(options->rows, options->width),
                                  .initializer = options->weights,
                                  .fallback = {TSTOP_INIT_NORMAL, 0.02}};
    tstop_value weights = tstop_layer_parameter(layer, &table);
    return tstop_layer_end(layer,
                           tstop_add_op(layer->g, layer->source, &tstop_op_gather, TSTOP_INPUTS(weights, ids),
                                        TSTOP_ATTRS(tstop_int_attr("axis", 0), tstop_int_attr("ids", 1))));
}

tstop_value tstop_embedding_at(tstop_graph *g, tstop_source source, tstop_value ids,
                               const tstop_embedding_options *options) {
    tstop_layer layer;
    if (!tstop_layer_begin_any(&layer, g, source, options->name, "embedding", ids)) return (tstop_value){0};
    return look_up(&layer, ids, options);
}

tstop_value tstop_position_embedding_at(tstop_graph *g, tstop_source source, tstop_value tokens,
                                        const tstop_embedding_options *options) {
    tstop_layer layer;
    if (!tstop_layer_begin_any(&layer, g, source, options->name, "position_embedding", tokens))
        return (tstop_value){0};
    tstop_value positions = tstop_add_op(g, source, &tstop_op_positions, TSTOP_INPUTS(tokens),
                                         TSTOP_ATTRS(tstop_int_attr("limit", options->rows)));
    return look_up(&layer, positions, options);
}
