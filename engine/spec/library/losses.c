/* Losses. */
#include "engine/spec/library/family.h"

static tstop_value build_cross_entropy(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value logits = arguments[0].tensor, labels = arguments[1].tensor;
    if (tstop_dtype_is_float(tstop_value_type(labels)->dtype))
        labels = tstop_site_cast(site, labels, tstop_value_type(logits)->dtype);
    return tstop_softmax_cross_entropy_at(site->g, site->source, logits, labels);
}

const tstop_function tstop_spec_losses[] = {
    FUNCTION("softmax_cross_entropy", build_cross_entropy, NEEDS("logits", FLOATS), NEEDS("labels", TENSOR)),
    {0},
};
