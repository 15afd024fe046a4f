/* Attention, bare and as a layer. */
#include <trainstop/attention.h>

#include "engine/spec/library/family.h"

#define OPTIONS \
    NEEDS("heads", INTEGER), MAY_HAVE("mask", TENSOR), MAY_HAVE("causal", FLAG), MAY_HAVE("dropout", NUMBER)

static tstop_attention_options options_from(const tstop_argument *heads) {
    return (tstop_attention_options){.name = "",
                                     .heads = heads[0].integer,
                                     .mask = heads[1].tensor,
                                     .causal = heads[2].integer != 0,
                                     .dropout = heads[3].number};
}

static tstop_value build_attention(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_attention_options options = options_from(&arguments[3]);
    return tstop_attention_at(site->g, site->source, arguments[0].tensor, arguments[1].tensor,
                              arguments[2].tensor, &options);
}

static tstop_value build_multi_head(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_dtype dtype = tstop_graph_float_type(site->g);
    tstop_attention_options options = options_from(&arguments[1]);
    if (arguments[5].is_given) options.memory = tstop_site_cast(site, arguments[5].tensor, dtype);
    options.weights = arguments[6].initializer;
    return tstop_multi_head_attention_at(site->g, site->source,
                                         tstop_site_cast(site, arguments[0].tensor, dtype), &options);
}

const tstop_function tstop_spec_attention[] = {
    FUNCTION("attention", build_attention, NEEDS("query", FLOATS), NEEDS("key", FLOATS),
             NEEDS("value", FLOATS), OPTIONS),
    LAYER("multi_head_attention", build_multi_head, NEEDS("x", TENSOR), OPTIONS, MAY_HAVE("memory", TENSOR),
          MAY_HAVE("weights", INITIALIZER)),
    {0},
};
