/* What `optimizer` can name. The first parameter of each is the loss, and the rest are named as the fields of
 * tstop_optimizer_options. */
#include <math.h>
#include <string.h>

#include <trainstop/optimizer.h>

#include "engine/graph/builder.h"
#include "engine/spec/library/family.h"

/* NULL if it was left out, or if this optimiser has no such parameter. */
static const tstop_argument *given(const tstop_call_site *site, const tstop_argument *arguments,
                                   const char *name) {
    const tstop_parameter *parameters = site->function->parameters;
    for (size_t i = 0; i < TSTOP_MAX_PARAMETERS && parameters[i].name; i++)
        if (arguments[i].is_given && strcmp(parameters[i].name, name) == 0) return &arguments[i];
    return NULL;
}

typedef struct {
    double least, beyond;
    const char *words;
} range;

static const range fraction = {0, 1, "at least 0 and below 1"},
                   amount = {0, INFINITY, "finite and at least 0"};

static tstop_value setting(const tstop_call_site *site, const tstop_argument *arguments, const char *name,
                           range allowed) {
    const tstop_argument *argument = given(site, arguments, name);
    if (!argument) return (tstop_value){0};
    if (argument->number >= allowed.least && argument->number < allowed.beyond)
        return tstop_hyperparameter64_at(site->g, site->source, name, argument->number);
    return tstop_graph_fail(site->g, site->source, TSTOP_RANGE, "%s must be %s, not %g", name, allowed.words,
                            argument->number);
}

static tstop_strings patterns(const tstop_call_site *site, const tstop_argument *argument) {
    if (!argument) return (tstop_strings){0};
    bool is_list = argument->list->kind == TSTOP_OPERAND_LIST;
    size_t count = is_list ? argument->list->count : 1;
    const char **items = tstop_graph_alloc(site->g, count, sizeof *items);
    if (!items) return (tstop_strings){0};
    for (size_t i = 0; i < count; i++)
        items[i] = (is_list ? &argument->list->items[i] : argument->list)->text;
    return (tstop_strings){items, count};
}

static tstop_value build(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_optimizer_options options = {.learning_rate = site->learning_rate};
    options.beta1 = setting(site, arguments, "beta1", fraction);
    options.beta2 = setting(site, arguments, "beta2", fraction);
    options.alpha = setting(site, arguments, "alpha", fraction);
    options.epsilon = setting(site, arguments, "epsilon", amount);
    options.momentum = setting(site, arguments, "momentum", fraction);
    options.weight_decay = setting(site, arguments, "weight_decay", amount);
    options.clip_norm = setting(site, arguments, "clip_norm", amount);
    const tstop_argument *nesterov = given(site, arguments, "nesterov");
    options.nesterov = nesterov && nesterov->integer;
    options.no_decay = patterns(site, given(site, arguments, "no_decay"));
    options.frozen = patterns(site, given(site, arguments, "frozen"));
    return tstop_minimize_at(site->g, site->source, arguments[0].tensor, site->function->optimizer, &options);
}

#define OPTIMIZER(function, which, ...)                                               \
    {.name = function,                                                                \
     .parameters = {{.name = "loss", .kind = TSTOP_TAKES_FLOATS, .is_implied = true}, \
                    __VA_ARGS__,                                                      \
                    MAY_HAVE("weight_decay", NUMBER),                                 \
                    MAY_HAVE("no_decay", STRINGS),                                    \
                    MAY_HAVE("clip_norm", NUMBER),                                    \
                    MAY_HAVE("frozen", STRINGS)},                                     \
     .build = build,                                                                  \
     .optimizer = (which)}
#define ADAM MAY_HAVE("beta1", NUMBER), MAY_HAVE("beta2", NUMBER), MAY_HAVE("epsilon", NUMBER)

static const tstop_function optimizers[] = {
    OPTIMIZER("sgd", TSTOP_SGD, MAY_HAVE("momentum", NUMBER), MAY_HAVE("nesterov", FLAG)),
    OPTIMIZER("adam", TSTOP_ADAM, ADAM),
    OPTIMIZER("adamw", TSTOP_ADAMW, ADAM),
    OPTIMIZER("bert_adam", TSTOP_BERT_ADAM, ADAM),
    OPTIMIZER("rmsprop", TSTOP_RMSPROP, MAY_HAVE("alpha", NUMBER), MAY_HAVE("epsilon", NUMBER),
              MAY_HAVE("momentum", NUMBER)),
    {0},
};

tstop_library tstop_spec_optimizers = {optimizers, NULL};
