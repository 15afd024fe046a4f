/* Picking elements by index, and the embeddings. */
#include <trainstop/gather.h>

#include "engine/spec/library/family.h"

static tstop_value build_take(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    if (!arguments[2].is_given) x = tstop_reshape_at(site->g, site->source, x, TSTOP_SHAPE(TSTOP_ANY));
    return tstop_gather_at(site->g, site->source, x, arguments[1].tensor, arguments[2].integer);
}

static tstop_value build_take_along_axis(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_gather_elements_at(site->g, site->source, arguments[0].tensor, arguments[1].tensor,
                                    arguments[2].integer);
}

static tstop_embedding_options table_of(const tstop_argument *arguments) {
    return (tstop_embedding_options){.name = "",
                                     .rows = arguments[1].integer,
                                     .width = arguments[2].integer,
                                     .weights = arguments[3].initializer};
}

static tstop_value build_embedding(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_embedding_options options = table_of(arguments);
    return tstop_embedding_at(site->g, site->source, arguments[0].tensor, &options);
}

static tstop_value build_position_embedding(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_embedding_options options = table_of(arguments);
    return tstop_position_embedding_at(site->g, site->source, arguments[0].tensor, &options);
}

#define TABLE NEEDS("rows", INTEGER), NEEDS("width", INTEGER), MAY_HAVE("weights", INITIALIZER)

const tstop_function tstop_spec_gathering[] = {
    FUNCTION("take", build_take, NEEDS("x", VALUES), NEEDS("indices", TENSOR), MAY_HAVE("axis", INTEGER)),
    FUNCTION("take_along_axis", build_take_along_axis, NEEDS("x", VALUES), NEEDS("indices", TENSOR),
             NEEDS("axis", INTEGER)),
    LAYER("embedding", build_embedding, NEEDS("ids", TENSOR), TABLE),
    LAYER("position_embedding", build_position_embedding, NEEDS("tokens", TENSOR), TABLE),
    {0},
};
