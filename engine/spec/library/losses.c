/* Losses. */
#include <trainstop/losses.h>

#include "engine/spec/library/family.h"

static tstop_value build_cross_entropy(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value logits = arguments[0].tensor, labels = arguments[1].tensor;
    if (tstop_dtype_is_float(tstop_value_type(labels)->dtype))
        labels = tstop_site_cast(site, labels, tstop_value_type(logits)->dtype);
    tstop_cross_entropy_options options = {.labels = labels,
                                           .label_smoothing = arguments[2].number,
                                           .ignores = arguments[3].is_given,
                                           .ignore_label = arguments[3].integer,
                                           .averages = arguments[4].integer != 0};
    return tstop_cross_entropy_at(site->g, site->source, logits, &options);
}

static tstop_value build_huber_loss(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_huber_loss_at(site->g, site->source, arguments[0].tensor, arguments[1].tensor,
                               arguments[2].is_given ? arguments[2].number : 1);
}

#define LOSS(function, predictions, builder)                \
    {function,                                              \
     {NEEDS(predictions, FLOATS), NEEDS("labels", FLOATS)}, \
     .build = tstop_build_binary,                           \
     .binary = (builder)}

const tstop_function tstop_spec_losses[] = {
    FUNCTION("softmax_cross_entropy", build_cross_entropy, NEEDS("logits", FLOATS), NEEDS("labels", TENSOR),
             MAY_HAVE("label_smoothing", NUMBER), MAY_HAVE("ignore_label", INTEGER),
             MAY_HAVE_WORD("reduction", "none", "mean")),
    LOSS("sigmoid_cross_entropy", "logits", tstop_sigmoid_cross_entropy_at),
    LOSS("kl_divergence", "log_predictions", tstop_kl_divergence_at),
    LOSS("squared_error", "predictions", tstop_squared_error_at),
    LOSS("absolute_error", "predictions", tstop_absolute_error_at),
    FUNCTION("huber_loss", build_huber_loss, NEEDS("predictions", FLOATS), NEEDS("labels", FLOATS),
             MAY_HAVE("delta", NUMBER)),
    {0},
};
