/* What sets each optimiser apart: its settings, their defaults, and its update op. */
#include <stddef.h>

#include "engine/graph/minimize.h"
#include "engine/ops/support.h"

enum { LEARNING_RATE, BETA1, BETA2, EPSILON, ALPHA, MOMENTUM, WEIGHT_DECAY, CLIP_NORM, SETTING_COUNT };

#define SETTING(field) {#field, offsetof(tstop_optimizer_options, field)}
static const struct {
    const char *name;
    size_t offset;
} settings[SETTING_COUNT] = {
    [LEARNING_RATE] = SETTING(learning_rate),
    [BETA1] = SETTING(beta1),
    [BETA2] = SETTING(beta2),
    [EPSILON] = SETTING(epsilon),
    [ALPHA] = SETTING(alpha),
    [MOMENTUM] = SETTING(momentum),
    [WEIGHT_DECAY] = SETTING(weight_decay),
    [CLIP_NORM] = SETTING(clip_norm),
};

typedef struct {
    enum { FOREIGN, OPTIONAL, REQUIRED, DEFAULTED } use;
    double fallback;
} setting_use;

static tstop_update_rule descent_rule(const tstop_minimizer *m) {
    if (!m->options.momentum.node) return (tstop_update_rule){.op = &tstop_op_apply_gradient_descent};
    return (tstop_update_rule){
        &tstop_op_apply_momentum, {m->options.momentum}, .flag = m->options.nesterov ? "nesterov" : NULL};
}

static tstop_update_rule rmsprop_rule(const tstop_minimizer *m) {
    const tstop_optimizer_options *o = &m->options;
    return (tstop_update_rule){o->momentum.node ? &tstop_op_apply_rms_prop_momentum
                                                : &tstop_op_apply_rms_prop,
                               .scalars = {o->alpha, o->epsilon, o->momentum}};
}

static tstop_update_rule corrected_by(const tstop_minimizer *m, tstop_value first, tstop_value second) {
    const tstop_optimizer_options *o = &m->options;
    return (tstop_update_rule){&tstop_op_apply_adam,
                               .scalars = {o->beta1, o->beta2, o->epsilon, first, second}};
}

/* Adam keeps a count of its own, as the runner's takes in skipped steps and those of other optimisers. */
static tstop_update_rule adam_rule(const tstop_minimizer *m) {
    tstop_graph *g = m->g;
    tstop_value steps = tstop_slot_at(g, m->source, m->name, "steps", &(tstop_type){.dtype = TSTOP_I64});
    tstop_value first = tstop_add_op(g, m->source, &tstop_op_bias_correction, .name = "correction1",
                                     TSTOP_INPUTS(m->options.beta1, steps));
    tstop_value second = tstop_add_op(g, m->source, &tstop_op_bias_correction, .name = "correction2",
                                      TSTOP_INPUTS(m->options.beta2, steps));
    tstop_update_rule rule = corrected_by(m, first, second);
    rule.steps = steps;
    return rule;
}

static tstop_update_rule uncorrected_adam_rule(const tstop_minimizer *m) {
    tstop_value one = tstop_scalar_at(m->g, m->source, TSTOP_F64, 1);
    return corrected_by(m, one, one);
}

typedef struct {
    const char *kind;
    tstop_update_rule (*rule)(const tstop_minimizer *m); /* adds the nodes that all updates share */
    setting_use uses[SETTING_COUNT];
    bool decouples_decay;
    const char *no_decay; /* by default */
} method;

#define ADAM_SETTINGS(epsilon)                                                                      \
    [LEARNING_RATE] = {DEFAULTED, 0.001}, [BETA1] = {DEFAULTED, 0.9}, [BETA2] = {DEFAULTED, 0.999}, \
    [EPSILON] = {DEFAULTED, (epsilon)}
#define MAY_HAVE(setting) [setting] = {.use = OPTIONAL}

static const method methods[] = {
    [TSTOP_SGD] = {"GradientDescent", descent_rule,
                   .uses = {[LEARNING_RATE] = {.use = REQUIRED},
                            MAY_HAVE(MOMENTUM),
                            MAY_HAVE(WEIGHT_DECAY),
                            MAY_HAVE(CLIP_NORM)}},
    [TSTOP_ADAM] = {"Adam", adam_rule,
                    .uses = {ADAM_SETTINGS(1e-8), MAY_HAVE(WEIGHT_DECAY), MAY_HAVE(CLIP_NORM)}},
    [TSTOP_ADAMW] = {"AdamW", adam_rule,
                     .uses = {ADAM_SETTINGS(1e-8), [WEIGHT_DECAY] = {DEFAULTED, 0.01}, MAY_HAVE(CLIP_NORM)},
                     .decouples_decay = true},
    [TSTOP_BERT_ADAM] =
        {"BertAdam", uncorrected_adam_rule,
         .uses = {ADAM_SETTINGS(1e-6), [WEIGHT_DECAY] = {DEFAULTED, 0.01}, [CLIP_NORM] = {DEFAULTED, 1}},
         .decouples_decay = true, .no_decay = "(.*/)?(biases|gamma|beta)/"},
    [TSTOP_RMSPROP] = {"RMSProp", rmsprop_rule,
                       .uses = {[LEARNING_RATE] = {DEFAULTED, 0.01},
                                [ALPHA] = {DEFAULTED, 0.99},
                                [EPSILON] = {DEFAULTED, 1e-8},
                                MAY_HAVE(MOMENTUM),
                                MAY_HAVE(WEIGHT_DECAY),
                                MAY_HAVE(CLIP_NORM)}},
};

static void settle(tstop_minimizer *m, size_t setting, setting_use wanted) {
    const char *name = settings[setting].name;
    tstop_value *value = (void *)((char *)&m->options + settings[setting].offset);
    if (value->node && wanted.use == FOREIGN)
        tstop_graph_fail(m->g, m->source, TSTOP_INVALID, "%s has no %s. Leave it out", m->kind, name);
    else if (value->node || wanted.use == REQUIRED)
        tstop_minimizer_require_scalar(m, *value, name, "Make it with tstop_number or tstop_hyperparameter");
    else if (wanted.use == DEFAULTED)
        *value = tstop_hyperparameter64_at(m->g, m->source, name, wanted.fallback);
}

static void check_combination(const tstop_minimizer *m, tstop_optimizer optimizer) {
    const tstop_optimizer_options *o = &m->options;
    if (o->nesterov && (optimizer != TSTOP_SGD || !o->momentum.node))
        tstop_graph_fail(m->g, m->source, TSTOP_INVALID, "nesterov is for sgd with a momentum, such as 0.9");
    if (o->no_decay.count > 0 && !o->weight_decay.node)
        tstop_graph_fail(m->g, m->source, TSTOP_INVALID,
                         "no_decay has no effect without a weight_decay. Give one, or leave it out");
}

tstop_value tstop_minimize_at(tstop_graph *g, tstop_source source, tstop_value loss,
                              tstop_optimizer optimizer, const tstop_optimizer_options *options) {
    if ((size_t)optimizer >= TSTOP_COUNT(methods))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "%d is no tstop_optimizer", (int)optimizer);
    const method *chosen = &methods[optimizer];
    tstop_minimizer m = {.g = g, .source = source, .loss = loss, .kind = chosen->kind};
    if (options) m.options = *options;
    m.no_decay_is_default = chosen->no_decay && !m.options.no_decay.items;
    if (m.no_decay_is_default) m.options.no_decay = (tstop_strings){&chosen->no_decay, 1};
    if (!tstop_minimizer_begin(&m)) return (tstop_value){0};
    for (size_t i = 0; i < SETTING_COUNT; i++) settle(&m, i, chosen->uses[i]);
    check_combination(&m, optimizer);

    tstop_scope_begin_at_root(g, "%s", m.name);
    tstop_update_rule rule = chosen->rule(&m);
    tstop_scope_end(g);
    if (chosen->decouples_decay) rule.flag = "decoupled";
    return tstop_minimizer_finish(&m, &rule);
}
