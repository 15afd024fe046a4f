#include <trainstop/activations.h>

#include "engine/ops/support.h"

#define WORD(constant, word, builder) word,
const char *const tstop_activation_words[] = {TSTOP_ACTIVATIONS(WORD) NULL};

#define BUILDER(constant, word, builder) builder,
static tstop_unary_builder *const builders[] = {TSTOP_ACTIVATIONS(BUILDER)};

tstop_value tstop_activate_at(tstop_graph *g, tstop_source source, tstop_activation activation,
                              tstop_value x) {
    if ((size_t)activation < TSTOP_COUNT(builders)) return builders[activation](g, source, x);
    return tstop_graph_fail(g, source, TSTOP_INVALID, "%d is no activation. Use one such as TSTOP_RELU",
                            (int)activation);
}
