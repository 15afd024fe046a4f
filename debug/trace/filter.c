#include "debug/trace/filter.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

enum { MAX_NAME = 64, NAME_COUNT = 11 };

/* The one way in which tfdbg's console watches a tensor. */
#define DEBUG_OP "DebugIdentity"

bool tstop_has_inf_or_nan(const tstop_datum *datum, const tstop_tensor *tensor, void *state) {
    (void)datum;
    (void)state;
    tstop_summary summary = tstop_summarize(tensor);
    return !tstop_summary_is_finite(&summary);
}

tstop_status tstop_filter_check_name(const char *name, tstop_error *err) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    if (length > 0 && length <= MAX_NAME && !name[length] && name[0] != '-') return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "\"%.100s\" cannot name a filter. Use up to %d letters, digits, \"_\", \"-\" and \".\", "
        "and do not start with \"-\"",
        name, MAX_NAME);
}

tstop_status tstop_predicate_holds(const tstop_expr *tree, const tstop_eval_scope *scope, bool *holds,
                                   tstop_error *err) {
    tstop_eval eval = tstop_eval_begin(scope, err);
    tstop_eval_value value;
    tstop_status status = tstop_eval_tree(&eval, tree, &value);
    if (status == TSTOP_OK) status = tstop_eval_truth(&eval, &value, holds);
    tstop_eval_end(&eval);
    return status;
}

tstop_status tstop_predicate_check(const tstop_expr *tree, const char *text, const tstop_eval_scope *scope,
                                   tstop_error *err) {
    tstop_eval eval = tstop_eval_begin(scope, err);
    tstop_status status = tstop_eval_check(&eval, tree);
    if (status != TSTOP_OK) status = tstop_expr_point(text, eval.at, err);
    tstop_eval_end(&eval);
    return status;
}

typedef struct {
    tstop_eval_name names[NAME_COUNT];
} filter_names;

static filter_names bind_names(const tstop_datum *datum, const char *watch_key, tstop_eval_value tensor) {
    return (filter_names){{
        {"tensor", tensor},
        {"datum.tensor_name", TSTOP_EVAL_OF(STRING, .text = datum->tensor_name)},
        {"datum.node_name", TSTOP_EVAL_OF(STRING, .text = datum->node_name)},
        {"datum.output_slot", TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)datum->output_slot)},
        {"datum.op_type", TSTOP_EVAL_OF(STRING, .text = datum->op_type)},
        {"datum.device_name", TSTOP_EVAL_OF(STRING, .text = datum->device_name)},
        {"datum.debug_op", TSTOP_EVAL_OF(STRING, .text = DEBUG_OP)},
        {"datum.watch_key", TSTOP_EVAL_OF(STRING, .text = watch_key)},
        {"datum.dump_size_bytes", TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)datum->dump_size_bytes)},
        {"datum.run", TSTOP_EVAL_OF(INTEGER, .integer = datum->run)},
        {"datum.step", TSTOP_EVAL_OF(INTEGER, .integer = datum->step)},
    }};
}

static const tstop_expr *find_backticks(const tstop_expr *tree) {
    const tstop_expr *found = tree->kind == TSTOP_EXPR_TENSOR ? tree : NULL;
    for (size_t i = 0; !found && i < tree->count; i++) found = find_backticks(tree->items[i]);
    return found;
}

tstop_status tstop_filter_check(const tstop_expr *tree, const char *text, tstop_error *err) {
    const tstop_expr *named = find_backticks(tree);
    if (named) {
        tstop_error_set(
            err, TSTOP_INVALID,
            "a filter sees one tensor at a time, as tensor. For a test of named tensors, use break if");
        return tstop_expr_point(text, named->offset, err);
    }
    filter_names bound = bind_names(&(tstop_datum){0}, NULL, (tstop_eval_value){0});
    return tstop_predicate_check(tree, text,
                                 &(tstop_eval_scope){.names = bound.names, .name_count = NAME_COUNT}, err);
}

tstop_filter_pass tstop_filter_begin(const tstop_filter *filter) {
    return (tstop_filter_pass){.filter = filter,
                               .deadline = tstop_clock_now() + (double)TSTOP_FILTER_SECONDS};
}

static tstop_status read_listed(void *view, const void *listed, const tstop_slice *slice, void *out,
                                tstop_error *err) {
    return tstop_view_read(view, listed, slice, 0, tstop_slice_count(slice), out, err);
}

static tstop_status evaluate(const tstop_filter_pass *pass, const tstop_datum *datum, tstop_eval_value tensor,
                             const tstop_view *view, bool *matches, tstop_error *err) {
    double seconds = pass->deadline - tstop_clock_now();
    if (seconds <= 0)
        return tstop_fail(err, TSTOP_TIMEOUT, "a filter has %d s for a run", TSTOP_FILTER_SECONDS);
    tstop_text watch_key = {0};
    tstop_text_append(&watch_key, datum->tensor_name);
    tstop_text_append(&watch_key, ":" DEBUG_OP);
    filter_names bound = bind_names(datum, tstop_text_string(&watch_key), tensor);
    tstop_eval_scope scope = {.names = bound.names,
                              .name_count = NAME_COUNT,
                              .read = read_listed,
                              .context = (void *)view,
                              .max_seconds = seconds,
                              .max_bytes = TSTOP_FILTER_BYTES};
    tstop_status status = tstop_text_status(&watch_key, err);
    if (status == TSTOP_OK) status = tstop_predicate_holds(pass->filter->tree, &scope, matches, err);
    tstop_text_release(&watch_key);
    return status;
}

static void count_failure(tstop_filter_pass *pass, const tstop_datum *datum, const tstop_shape *shape,
                          const tstop_error *failure) {
    bool is_empty = tstop_shape_count(shape) == 0;
    bool is_limit = failure->status == TSTOP_TIMEOUT || failure->status == TSTOP_LIMIT ||
                    failure->status == TSTOP_NO_MEMORY;
    if (!pass->failed || (!is_empty && pass->failed == pass->failed_empty) || (is_limit && !pass->hit_limit))
        tstop_error_set(&pass->failure, failure->status, "%.200s, of shape %s: %s", datum->tensor_name,
                        tstop_shape_format(shape).text, failure->message);
    pass->failed++;
    pass->failed_empty += is_empty;
    pass->hit_limit |= is_limit;
}

static bool test(tstop_filter_pass *pass, const tstop_datum *datum, tstop_eval_value tensor,
                 const tstop_view *view) {
    const tstop_filter *filter = pass->filter;
    pass->tested++;
    if (!filter->tree) return filter->named.passes(datum, &tensor.array, filter->named.state);
    bool matches = false;
    tstop_error failure;
    if (evaluate(pass, datum, tensor, view, &matches, &failure) == TSTOP_OK) return matches;
    count_failure(pass, datum, &tensor.array.type.shape, &failure);
    return false;
}

bool tstop_filter_passes(tstop_filter_pass *pass, const tstop_datum *datum, const tstop_tensor *tensor) {
    return test(pass, datum, TSTOP_EVAL_OF(ARRAY, .array = *tensor), NULL);
}

bool tstop_filter_passes_in(tstop_filter_pass *pass, const tstop_view *view, const tstop_view_tensor *listed,
                            const tstop_tensor *values) {
    const tstop_type *type = &listed->type;
    tstop_datum datum = {.tensor_name = listed->name,
                         .node_name = listed->node->name,
                         .output_slot = listed->output,
                         .op_type = listed->node->op,
                         .device_name = listed->node->device,
                         .dump_size_bytes = tstop_shape_count(&type->shape) * tstop_dtype_size(type->dtype),
                         .run = view->stop->run->number,
                         .step = view->stop->run->step};
    if (values) return tstop_filter_passes(pass, &datum, values);
    return test(pass, &datum, TSTOP_EVAL_OF(ARRAY, .array = {.type = *type}, .unread = listed), view);
}

Tstop__Untested tstop_filter_untested(const tstop_filter_pass *pass) {
    Tstop__Untested untested = TSTOP__UNTESTED__INIT;
    /* protobuf-c has no const, and only reads these. */
    untested.filter = (char *)pass->filter->named.name;
    untested.failure = (char *)pass->failure.message;
    untested.count = pass->failed;
    return untested;
}
