#include "debug/trace/filter.h"

#include "base/checked.h"
#include "debug/trace/expression.h"
#include "support/test.h"

static const char *const texts[] = {
    "-tensor[..., 0:2, None].sum(axis=(0, 1), keepdims=True).max() ** 2 >= 1.5",
    "0 < datum.step <= 3 != 4 and 'a' not in datum.node_name or not True",
    "np.any([1, +2] @ ~tensor[()].astype(int)[0]) if tensor is not None else 1 - 2",
};

static void assert_same_tree(const tstop_expr *a, const tstop_expr *b) {
    assert_int_equal(a->kind, b->kind);
    assert_int_equal(a->op, b->op);
    assert_int_equal(a->offset, b->offset);
    assert_int_equal(a->integer, b->integer);
    assert_memory_equal(&a->real, &b->real, sizeof a->real);
    assert_string_equal(a->text ? a->text : "", b->text);
    assert_int_equal(a->count, b->count);
    for (size_t i = 0; i < a->count; i++) assert_same_tree(a->items[i], b->items[i]);
}

static const tstop_expr *parse(const char *text, tstop_arena *arena) {
    const tstop_expr *tree;
    size_t at;
    tstop_error err;
    assert_ok(tstop_expr_parse(text, arena, &tree, &at, &err));
    return tree;
}

static void a_tree_crosses_the_wire_unchanged(void **state) {
    (void)state;
    tstop_arena arena = {0};
    for (size_t i = 0; i < TSTOP_COUNT(texts); i++) {
        Tstop__Expression message;
        const tstop_expr *received;
        tstop_error err;
        assert_ok(tstop_expression_to_wire(texts[i], &arena, &message, &err));
        assert_ok(tstop_expression_from_wire(&message, &arena, &received, &err));
        assert_same_tree(parse(texts[i], &arena), received);
    }
    tstop_arena_release(&arena);
}

static const tstop_datum datum = {"a:0", "a", 0, "Add", "cpu", 16, 1, 1};

/* Returns whether it was refused. */
static bool refuse_or_run(const Tstop__Expression *message) {
    tstop_arena arena = {0};
    tstop_filter filter = {0};
    tstop_error err;
    tstop_status status = tstop_expression_from_wire(message, &arena, &filter.tree, &err);
    if (status != TSTOP_OK) assert_int_equal(status, TSTOP_CORRUPT);
    if (status == TSTOP_OK && tstop_filter_check(filter.tree, message->text, &err) == TSTOP_OK) {
        tstop_filter_pass pass = tstop_filter_begin(&filter);
        tstop_filter_passes(&pass, &datum,
                            &(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(2, 2)}, (float[]){1, 2, 3, 4}});
    }
    tstop_arena_release(&arena);
    return status != TSTOP_OK;
}

static void any_damaged_term_is_refused_or_safe_to_run(void **state) {
    (void)state;
    static const char *const operators[] = {"", "-", "not", "<", "and", "?"};
    size_t refused = 0, tried = 0;
    tstop_arena arena = {0};
    for (size_t i = 0; i < TSTOP_COUNT(texts); i++) {
        Tstop__Expression message;
        tstop_error err;
        assert_ok(tstop_expression_to_wire(texts[i], &arena, &message, &err));
        for (size_t position = 0; position < message.n_terms; position++) {
            Tstop__Term *term = message.terms[position], whole = *term;
            for (term->kind = 0; term->kind <= TSTOP__TERM__KIND__CONDITIONAL + 1; term->kind++) {
                for (size_t k = 0; k < 4 * TSTOP_COUNT(operators); k++, tried++) {
                    term->items = k % 4;
                    term->op = (char *)operators[k / 4];
                    refused += refuse_or_run(&message);
                }
            }
            *term = whole;
        }
    }
    tstop_arena_release(&arena);
    assert_in_range(refused, 1, tried - 1);
}

static void a_tree_too_deep_to_walk_is_refused(void **state) {
    (void)state;
    Tstop__Term leaf = TSTOP__TERM__INIT, list = TSTOP__TERM__INIT,
                *terms[TSTOP_EXPR_MAX_DEPTH + 1] = {&leaf};
    list.kind = TSTOP__TERM__KIND__LIST;
    list.items = 1;
    for (size_t i = 1; i < TSTOP_COUNT(terms); i++) terms[i] = &list;
    Tstop__Expression message = TSTOP__EXPRESSION__INIT;
    message.terms = terms;
    assert_true(refuse_or_run(&message));
    message.n_terms = TSTOP_EXPR_MAX_DEPTH;
    assert_false(refuse_or_run(&message));
    message.n_terms++;
    assert_true(refuse_or_run(&message));
}

static void errors_are_counted_and_an_empty_tensor_gives_way(void **state) {
    (void)state;
    tstop_arena arena = {0};
    tstop_filter filter = {.tree = parse("tensor.max(axis=1)[0] > 0", &arena)};
    tstop_filter_pass pass = tstop_filter_begin(&filter);
    float values[] = {1, 2};
    assert_false(tstop_filter_passes(&pass, &datum, &(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(1, 0)}, values}));
    assert_false(tstop_filter_passes(&pass, &datum, &(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(2)}, values}));
    assert_true(tstop_filter_passes(&pass, &datum, &(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(1, 2)}, values}));
    assert_int_equal(pass.tested, 3);
    assert_int_equal(pass.failed, 2);
    assert_int_equal(pass.failed_empty, 1);
    assert_false(pass.hit_limit);
    assert_contains(pass.failure.message, "a:0, of shape (2,): ");

    filter.tree = parse("np.ones(10**10).any()", &arena);
    assert_false(tstop_filter_passes(&pass, &datum, &(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(2)}, values}));
    assert_true(pass.hit_limit);
    tstop_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_crosses_the_wire_unchanged),
        cmocka_unit_test(any_damaged_term_is_refused_or_safe_to_run),
        cmocka_unit_test(a_tree_too_deep_to_walk_is_refused),
        cmocka_unit_test(errors_are_counted_and_an_empty_tensor_gives_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
