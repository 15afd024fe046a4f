#include "evaluate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static tstop_status find(void *context, const char *name, tstop_eval_value *out, tstop_error *err) {
    if (strcmp(name, "huge") != 0) return tstop_fail(err, TSTOP_NOT_FOUND, "there is no tensor %s", name);
    out->array.type = (tstop_type){TSTOP_F32, TSTOP_SHAPE(1 << 20, 1 << 20)};
    out->unread = context;
    return TSTOP_OK;
}

static tstop_status read_rows(void *context, const void *unread, const tstop_slice *slice, void *out,
                              tstop_error *err) {
    (void)unread, (void)err;
    for (size_t i = 0; i < tstop_slice_count(slice); i++) {
        int64_t row = (int64_t)i / slice->axes[1].count;
        ((float *)out)[i] = (float)(slice->axes[0].start + row * slice->axes[0].step);
    }
    ((test_outcome *)context)->elements_read += tstop_slice_count(slice);
    return TSTOP_OK;
}

static void describe_array(tstop_text *out, const tstop_tensor *array) {
    enum { MOST_SHOWN = 64 };
    tstop_dtype dtype = array->type.dtype;
    tstop_text_format(out, "%s%s", tstop_dtype_name(dtype), tstop_shape_format(&array->type.shape).text);
    for (size_t i = 0; i < tstop_size_min(tstop_shape_count(&array->type.shape), MOST_SHOWN); i++) {
        double real = tstop_tensor_get(array, i);
        if (dtype == TSTOP_U64)
            tstop_text_format(out, " %" PRIu64, ((const uint64_t *)array->data)[i]);
        else if (dtype == TSTOP_I64)
            tstop_text_format(out, " %" PRId64, ((const int64_t *)array->data)[i]);
        else
            tstop_text_format(out, " %.*g", tstop_dtype_is_float(dtype) ? 6 : 10, isnan(real) ? NAN : real);
    }
}

static tstop_status describe(tstop_eval *eval, const tstop_eval_value *value, tstop_text *out) {
    tstop_tensor array;
    switch (value->kind) {
    case TSTOP_EVAL_BOOL: tstop_text_append(out, value->integer ? "True" : "False"); break;
    case TSTOP_EVAL_INTEGER: tstop_text_format(out, "%" PRId64, value->integer); break;
    case TSTOP_EVAL_FLOAT: tstop_text_format(out, "%#.3g", value->real); break;
    case TSTOP_EVAL_STRING: tstop_text_format(out, "'%s'", value->text); break;
    case TSTOP_EVAL_DTYPE: tstop_text_append(out, tstop_dtype_name(value->dtype)); break;
    case TSTOP_EVAL_ARRAY:
        TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
        describe_array(out, &array);
        break;
    case TSTOP_EVAL_TUPLE:
    case TSTOP_EVAL_LIST:
        tstop_text_append(out, value->kind == TSTOP_EVAL_LIST ? "[" : "(");
        for (size_t i = 0; i < value->count; i++) {
            tstop_text_append(out, i ? ", " : "");
            TSTOP_TRY(describe(eval, &value->items[i], out));
        }
        tstop_text_append(out, value->kind == TSTOP_EVAL_LIST ? "]" : ")");
        break;
    default: tstop_text_append(out, "None");
    }
    return TSTOP_OK;
}

static tstop_status run(tstop_eval *eval, const tstop_expr *tree, test_outcome *outcome) {
    tstop_eval_value value;
    TSTOP_TRY(tstop_eval_tree(eval, tree, &value));
    outcome->bytes_held = eval->bytes;
    tstop_text text = {0};
    tstop_status status = describe(eval, &value, &text);
    (void)snprintf(outcome->text, sizeof outcome->text, "%s", tstop_text_string(&text));
    tstop_text_release(&text);
    return status;
}

test_outcome test_evaluate(const char *text, test_options options) {
    static float zeros[1000];
    float x[24];
    for (size_t i = 0; i < TSTOP_COUNT(x); i++) x[i] = (float)i;
    const tstop_eval_name names[] = {
        {"x", TSTOP_EVAL_OF(ARRAY, .array = {{TSTOP_F32, TSTOP_SHAPE(2, 3, 4)}, x})},
        {"m", TSTOP_EVAL_OF(ARRAY, .array = {{TSTOP_I32, TSTOP_SHAPE(2, 3)}, (int32_t[]){1, 2, 3, 4, 5, 6}})},
        {"u", TSTOP_EVAL_OF(ARRAY, .array = {{TSTOP_U8, TSTOP_SHAPE(3)}, (uint8_t[]){0, 200, 255}})},
        {"b", TSTOP_EVAL_OF(ARRAY, .array = {{TSTOP_BOOL, TSTOP_SHAPE(3)}, (uint8_t[]){1, 0, 1}})},
        {"column", TSTOP_EVAL_OF(ARRAY, .array = {{TSTOP_F32, TSTOP_SHAPE(1000, 1)}, zeros})},
        {"step", TSTOP_EVAL_OF(INTEGER, .integer = 7)},
        {"datum.tensor_name", TSTOP_EVAL_OF(STRING, .text = "output/Softmax:0")},
    };
    test_outcome outcome = {0};
    tstop_eval_scope scope = {
        .names = names,
        .name_count = TSTOP_COUNT(names),
        .find = find,
        .read = read_rows,
        .context = &outcome,
        .max_seconds = options.max_seconds != 0 ? options.max_seconds : 600,
        .max_bytes = options.max_bytes ? options.max_bytes : 64 << 20,
    };
    tstop_arena arena = {0};
    const tstop_expr *tree = NULL;
    tstop_eval eval = tstop_eval_begin(&scope, &outcome.err);
    outcome.status = tstop_expr_parse(text, &arena, &tree, &eval.at, &outcome.err);
    if (outcome.status == TSTOP_OK)
        outcome.status = options.only_check ? tstop_eval_check(&eval, tree) : run(&eval, tree, &outcome);
    outcome.at = eval.at;
    tstop_eval_end(&eval);
    tstop_arena_release(&arena);
    assert_int_equal(eval.bytes, 0);
    return outcome;
}

void test_results(const test_case *cases, size_t count) {
    for (const test_case *each = cases; each < cases + count; each++) {
        test_outcome outcome = test_evaluate(each->text, (test_options){0});
        test_require(outcome.status == TSTOP_OK, "%s failed: %s", each->text, outcome.err.message);
        test_require(strcmp(outcome.text, each->result) == 0, "%s gave %s, not %s", each->text, outcome.text,
                     each->result);
    }
}

void test_refusals(const test_refusal *cases, size_t count, test_options options) {
    for (const test_refusal *each = cases; each < cases + count; each++) {
        test_outcome outcome = test_evaluate(each->text, options);
        test_require(outcome.status != TSTOP_OK, "%s gave %s", each->text, outcome.text);
        assert_contains(outcome.err.message, each->message);
        test_require(strncmp(each->text + outcome.at, each->culprit, strlen(each->culprit)) == 0,
                     "in %s the caret is at %s, not %s", each->text, each->text + outcome.at, each->culprit);
    }
}
