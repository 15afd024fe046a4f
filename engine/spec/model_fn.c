/* Builds a spec's graph: for an estimator, or as a trial while the spec is loaded. */
#include <string.h>

#include "engine/graph/builder.h"
#include "engine/spec/lower.h"

static tstop_source source_of(const tstop_spec *spec, const tstop_json *json) {
    return (tstop_source){spec->document.path, json->line};
}

/* The graph's own errors already name the line. */
tstop_status tstop_lowering_blame(tstop_lowering *lowering, const tstop_formula *formula, tstop_error *err) {
    if (lowering->is_blamed) return tstop_error_status(err);
    lowering->is_blamed = true;
    if (tstop_graph_status(lowering->site.g, err) != TSTOP_OK)
        return tstop_expr_point(formula->text, lowering->error_offset, err);
    return tstop_formula_blame(formula, lowering->error_offset, err);
}

tstop_status tstop_lower_formula(tstop_lowering *lowering, const tstop_formula *formula, tstop_operand *out,
                                 tstop_error *err) {
    lowering->site.source = (tstop_source){formula->document->path, formula->json->line};
    if (tstop_lower(lowering, formula->tree, out, err) == TSTOP_OK) return TSTOP_OK;
    return tstop_lowering_blame(lowering, formula, err);
}

static bool is_needed(const tstop_lowering *l, size_t symbol) {
    return (l->spec->symbols[symbol].modes & tstop_mode_bit(l->mode)) != 0;
}

/* In a trial there are no `features`, and a placeholder stands in for each one whose type the spec states. */
static tstop_operand build_feature(tstop_lowering *l, const tstop_symbol *symbol, tstop_features *features) {
    tstop_graph *g = l->site.g;
    tstop_source source = source_of(l->spec, symbol->json);
    if (features) return tstop_operand_of_tensor(tstop_feature_at(g, source, features, symbol->name));
    const tstop_type *type = &symbol->feature->type;
    if (type->dtype == TSTOP_NO_DTYPE) {
        l->is_partial = true;
        return (tstop_operand){.kind = TSTOP_OPERAND_UNKNOWN};
    }
    tstop_scope_begin(g, "input");
    tstop_value placeholder = tstop_placeholder_at(g, source, symbol->name, type->dtype, type->shape);
    tstop_scope_end(g);
    return tstop_operand_of_tensor(placeholder);
}

static tstop_status build_sources(tstop_lowering *l, tstop_features *features, tstop_error *err) {
    const tstop_spec *spec = l->spec;
    for (size_t i = 0; i < spec->symbol_count; i++) {
        const tstop_symbol *symbol = &spec->symbols[i];
        bool is_fed = symbol->kind == TSTOP_SYMBOL_FEATURE && is_needed(l, i);
        l->values[i] = is_fed ? build_feature(l, symbol, features) : symbol->value;
    }
    const tstop_symbol *rate = &spec->symbols[TSTOP_SETTING_LEARNING_RATE];
    tstop_source source = source_of(spec, rate->json    ? rate->json
                                          : spec->train ? spec->optimizer.json
                                                        : &spec->document.root);
    l->site.learning_rate = tstop_hyperparameter_at(l->site.g, source, rate->name, rate->value.number);
    l->values[TSTOP_SETTING_LEARNING_RATE] = tstop_operand_of_tensor(l->site.learning_rate);
    return tstop_graph_status(l->site.g, err);
}

/* Each part of the key opens a scope, unless it starts with an underscore. */
tstop_status tstop_lower_entry(tstop_lowering *lowering, const tstop_formula *formula, tstop_operand *out,
                               tstop_error *err) {
    char *key = tstop_arena_strdup(&lowering->arena, formula->json->key);
    if (!key) return tstop_fail_no_memory(err);
    size_t scopes = 0;
    for (const char *part; (part = strsep(&key, "/"));) {
        lowering->scope = part[0] == '_' ? NULL : part;
        if (!lowering->scope) continue;
        tstop_scope_begin(lowering->site.g, part);
        scopes++;
    }
    tstop_status status = tstop_lower_formula(lowering, formula, out, err);
    for (; scopes > 0; scopes--) tstop_scope_end(lowering->site.g);
    lowering->scope = NULL;
    return status;
}

/* Namesakes among variables are told apart by their order, which every mode keeps only for keys of one scope.
 */
static tstop_status claim_variables(tstop_lowering *l, size_t index, size_t first_node, tstop_error *err) {
    const tstop_symbol *symbols = l->spec->symbols;
    const tstop_node *node;
    for (size_t id = first_node, maker; (node = tstop_graph_node(l->site.g, id)); id++) {
        if (node->kind != TSTOP_NODE_VARIABLE || tstop_variable_is_shared(l->site.g, node)) continue;
        const char *slash = strrchr(node->name, '/');
        const char *scope =
            tstop_arena_strndup(&l->arena, node->name, slash ? (size_t)(slash + 1 - node->name) : 0);
        if (!scope) return tstop_fail_no_memory(err);
        if (!tstop_names_get(&l->makers, scope, &maker))
            TSTOP_TRY(tstop_names_put(&l->makers, scope, index, err));
        else if (strcmp(symbols[maker].scope, symbols[index].scope) != 0)
            return tstop_fail_at(&l->spec->document, symbols[index].json->key_offset, err, TSTOP_INVALID,
                                 "\"%s\" on line %d has made %sVariable, and this would make another. Rename "
                                 "one of the two keys",
                                 symbols[maker].json->key, symbols[maker].json->line, scope);
    }
    return TSTOP_OK;
}

static tstop_status build_formula(tstop_lowering *l, size_t index, tstop_error *err) {
    size_t first_node = tstop_graph_node_count(l->site.g);
    const tstop_json *device = l->spec->symbols[index].device;
    if (device)
        tstop_device_begin_at(l->site.g, source_of(l->spec, device), json_string_value(device->value));
    tstop_status status = tstop_graph_status(l->site.g, err);
    if (status == TSTOP_OK)
        status = tstop_lower_entry(l, &l->spec->symbols[index].formula, &l->values[index], err);
    if (device) tstop_device_end(l->site.g);
    return status == TSTOP_OK ? claim_variables(l, index, first_node, err) : status;
}

tstop_status tstop_lower_scalar(const tstop_lowering *lowering, const tstop_operand *value, const char *role,
                                const tstop_json *json, tstop_value *out, tstop_error *err) {
    const tstop_type *type = tstop_value_type(value->tensor);
    *out = value->tensor;
    if (value->kind == TSTOP_OPERAND_UNKNOWN || (tstop_dtype_is_float(type->dtype) && type->shape.rank == 0))
        return TSTOP_OK;
    return tstop_fail_at(&lowering->spec->document, json->offset, err, TSTOP_INVALID,
                         "%s must be a tensor of one float, and \"%s\" is %s. Wrap it in mean()", role,
                         json->key, tstop_operand_describe(value).text);
}

static tstop_status build_train_op(tstop_lowering *l, const tstop_operand *loss, tstop_value *out,
                                   tstop_error *err) {
    const tstop_spec *spec = l->spec;
    tstop_operand made;
    if (spec->schedule.json) {
        l->site.source = source_of(spec, spec->schedule.json);
        l->site.max_steps = tstop_spec_setting(spec, TSTOP_SETTING_MAX_STEPS);
        if (tstop_lower_schedule(l, spec->schedule.tree, &made, err) != TSTOP_OK)
            return tstop_lowering_blame(l, &spec->schedule, err);
        if (made.kind == TSTOP_OPERAND_TENSOR) l->site.learning_rate = made.tensor;
    }
    l->site.source = source_of(spec, spec->optimizer.json);
    if (tstop_lower_optimizer(l, spec->optimizer.tree, loss, &made, err) != TSTOP_OK)
        return tstop_lowering_blame(l, &spec->optimizer, err);
    *out = made.tensor;
    return TSTOP_OK;
}

static tstop_status build(tstop_lowering *l, tstop_features *features, int64_t batch_size,
                          tstop_estimator_spec *out, tstop_error *err) {
    const tstop_spec *spec = l->spec;
    l->values = tstop_arena_new(&l->arena, tstop_operand, spec->symbol_count);
    if (!l->values) return tstop_fail_no_memory(err);
    TSTOP_TRY(build_sources(l, features, err));
    l->values[TSTOP_SETTING_BATCH_SIZE].number = (double)batch_size;
    for (size_t i = 0; i < spec->formula_count; i++)
        if (is_needed(l, spec->order[i])) TSTOP_TRY(build_formula(l, spec->order[i], err));
    const tstop_operand *loss = &l->values[spec->loss];
    if (spec->train && l->mode != TSTOP_PREDICT)
        TSTOP_TRY(tstop_lower_scalar(l, loss, "the loss", spec->symbols[spec->loss].json, &out->loss, err));
    /* The optimiser comes first, so that summaries and logs can show its tensors. */
    if (spec->train && l->mode == TSTOP_TRAIN) TSTOP_TRY(build_train_op(l, loss, &out->train_op, err));
    return tstop_lower_outputs(l, out, err);
}

tstop_estimator_spec tstop_spec_model_fn(tstop_graph *g, const tstop_model_args *args) {
    tstop_lowering lowering = {.spec = args->context, .mode = args->mode, .site = {.g = g}};
    tstop_estimator_spec model = {0};
    tstop_error err;
    if (build(&lowering, args->features, tstop_params_integer(args->params, "batch_size"), &model, &err) !=
        TSTOP_OK)
        tstop_graph_fail(g, (tstop_source){0}, err.status, "%s", err.message);
    tstop_names_release(&lowering.makers);
    tstop_arena_release(&lowering.arena);
    return model;
}

static tstop_status try_mode(const tstop_spec *spec, tstop_mode mode, tstop_setting batch_size,
                             tstop_names *trained, tstop_error *err) {
    tstop_lowering lowering = {.spec = spec, .mode = mode, .trained = spec->train ? trained : NULL};
    TSTOP_TRY(tstop_graph_new(&(tstop_graph_options){.float_type = spec->float_type}, &lowering.site.g, err));
    tstop_estimator_spec model = {0};
    tstop_status status = build(&lowering, NULL, tstop_spec_setting(spec, batch_size), &model, err);
    tstop_names_release(&lowering.makers);
    tstop_arena_release(&lowering.arena);
    tstop_graph_free(lowering.site.g);
    return status;
}

tstop_status tstop_spec_check_graph(const tstop_spec *spec, tstop_error *err) {
    tstop_names trained = {0};
    tstop_status status = try_mode(spec, TSTOP_TRAIN, TSTOP_SETTING_BATCH_SIZE, &trained, err);
    if (status == TSTOP_OK) status = try_mode(spec, TSTOP_EVAL, TSTOP_SETTING_EVAL_BATCH_SIZE, &trained, err);
    if (status == TSTOP_OK)
        status = try_mode(spec, TSTOP_PREDICT, TSTOP_SETTING_PREDICT_BATCH_SIZE, &trained, err);
    tstop_names_release(&trained);
    return status;
}
