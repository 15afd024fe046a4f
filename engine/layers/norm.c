/* Layer norm, group norm, batch norm and dropout, as layers. */
#include <inttypes.h>

#include "engine/layers/layer.h"
#include "engine/ops/batch_moments.h"

static tstop_attr epsilon(const tstop_norm_options *options) {
    return tstop_real_attr("epsilon", options->epsilon != 0 ? options->epsilon : 1e-5);
}

static tstop_value gamma_or_beta(const tstop_layer *layer, const tstop_norm_options *options,
                                 const tstop_layer_variable *variable) {
    if (!options->is_fixed) return tstop_layer_parameter(layer, variable);
    return tstop_fill_at(layer->g, layer->source, layer->dtype, variable->shape, variable->fallback.scale);
}

typedef struct {
    tstop_value gamma, beta;
} affine;

static affine make_affine(const tstop_layer *layer, const tstop_norm_options *options, tstop_shape shape) {
    const tstop_layer_variable gamma = {"gamma", shape, options->gamma, .fallback = {TSTOP_INIT_CONSTANT, 1}};
    const tstop_layer_variable beta = {"beta", shape, options->beta, .fallback = {TSTOP_INIT_CONSTANT, 0}};
    affine made = {.gamma = gamma_or_beta(layer, options, &gamma)};
    made.beta = gamma_or_beta(layer, options, &beta);
    return made;
}

tstop_value tstop_layer_norm_at(tstop_graph *g, tstop_source source, tstop_value x,
                                const tstop_norm_options *options) {
    tstop_layer layer;
    if (!tstop_layer_begin(&layer, g, source, options->name, "layer_norm", x)) return (tstop_value){0};
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    int64_t axis = options->axis ? options->axis : -1;
    int first;
    tstop_error err;
    if (tstop_resolve_axis(axis, shape->rank, &first, &err) != TSTOP_OK)
        return tstop_layer_fail(&layer, "%s", err.message);
    tstop_shape row = {0};
    for (int i = first; i < shape->rank; i++) row.dims[row.rank++] = shape->dims[i];
    if (!tstop_shape_is_known(&row))
        return tstop_layer_fail(
            &layer, "needs known sizes from axis %" PRId64 " on, but %s has the shape %s. Reshape it first",
            axis, tstop_value_name(x), tstop_shape_format(shape).text);

    affine a = make_affine(&layer, options, row);
    return tstop_layer_end(&layer,
                           tstop_add_op(g, source, &tstop_op_layer_norm, TSTOP_INPUTS(x, a.gamma, a.beta),
                                        TSTOP_ATTRS(tstop_int_attr("axis", axis), epsilon(options))));
}

tstop_value tstop_group_norm_at(tstop_graph *g, tstop_source source, tstop_value x,
                                const tstop_norm_options *options) {
    tstop_layer layer;
    int64_t channels;
    if (!tstop_layer_begin(&layer, g, source, options->name, "group_norm", x) ||
        !tstop_layer_features(&layer, x, &channels))
        return (tstop_value){0};
    affine a = make_affine(&layer, options, TSTOP_SHAPE(channels));
    tstop_value y =
        tstop_add_op(g, source, &tstop_op_group_norm, TSTOP_INPUTS(x, a.gamma, a.beta),
                     TSTOP_ATTRS(tstop_int_attr("num_groups", options->groups), epsilon(options)));
    return tstop_layer_end(&layer, y);
}

static tstop_value statistic(const tstop_layer *layer, const char *name, int64_t channels, double start) {
    return tstop_layer_parameter(layer, &(tstop_layer_variable){name, TSTOP_SHAPE(channels),
                                                                .fallback = {TSTOP_INIT_CONSTANT, start},
                                                                .frozen = true});
}

tstop_value tstop_batch_norm_at(tstop_graph *g, tstop_source source, tstop_value x,
                                const tstop_norm_options *options) {
    tstop_layer layer;
    int64_t channels;
    if (!tstop_layer_begin(&layer, g, source, options->name, "batch_norm", x) ||
        !tstop_layer_features(&layer, x, &channels))
        return (tstop_value){0};
    double momentum = options->momentum != 0 ? options->momentum : 0.1;
    if (!(momentum > 0 && momentum <= 1))
        return tstop_layer_fail(&layer, "needs a momentum above 0 and up to 1, not %g", momentum);

    affine a = make_affine(&layer, options, TSTOP_SHAPE(channels));
    tstop_value mean = statistic(&layer, "moving_mean", channels, 0);
    tstop_value variance = statistic(&layer, "moving_variance", channels, 1);
    tstop_attr training = tstop_int_attr("training", options->training);
    if (options->training != TSTOP_TRAINING_NEVER) {
        tstop_value means =
            tstop_add_op(g, source, &tstop_op_partial_moments, TSTOP_INPUTS(x), TSTOP_ATTRS(training));
        tstop_value squares = {means.node, 1};
        mean =
            tstop_add_op(g, source, &tstop_op_batch_moments, TSTOP_INPUTS(means, squares, mean, variance, x),
                         TSTOP_ATTRS(training, tstop_real_attr("momentum", momentum)));
        variance = (tstop_value){mean.node, TSTOP_MOMENTS_VARIANCE};
    }
    return tstop_layer_end(&layer, tstop_add_op(g, source, &tstop_op_batch_norm,
                                                TSTOP_INPUTS(x, a.gamma, a.beta, mean, variance),
                                                TSTOP_ATTRS(training, epsilon(options))));
}

tstop_value tstop_dropout_at(tstop_graph *g, tstop_source source, tstop_value x,
                             const tstop_dropout_options *options) {
    tstop_layer layer;
    if (!tstop_layer_begin(&layer, g, source, options->name, "dropout", x)) return (tstop_value){0};
    if (!(options->rate >= 0 && options->rate <= 1))
        return tstop_layer_fail(&layer, "needs a rate from 0 to 1, the share to drop, not %g", options->rate);
    tstop_value rate = options->rate_tensor;
    if (options->training == TSTOP_TRAINING_NEVER || (!rate.node && options->rate == 0))
        return tstop_layer_end(&layer, tstop_identity_at(g, source, x));
    if (!rate.node) rate = tstop_scalar_at(g, source, TSTOP_F64, options->rate);
    return tstop_layer_end(&layer, tstop_add_op(g, source, &tstop_op_dropout, TSTOP_INPUTS(x, rate),
                                                TSTOP_ATTRS(tstop_int_attr("training", options->training))));
}
