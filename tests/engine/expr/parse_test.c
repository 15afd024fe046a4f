#include "support/test.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "base/text.h"
#include "engine/expr/expr.h"
#include "engine/random.h"

/* Writes a tree as a Lisp would. */
static void show(const tstop_expr *tree, tstop_text *out) {
    static const char *const heads[] = {
        [TSTOP_EXPR_ATTRIBUTE] = ".",  [TSTOP_EXPR_CALL] = "call",   [TSTOP_EXPR_KEYWORD] = "=",
        [TSTOP_EXPR_SUBSCRIPT] = "at", [TSTOP_EXPR_SLICE] = "slice", [TSTOP_EXPR_TUPLE] = "tuple",
        [TSTOP_EXPR_LIST] = "list",    [TSTOP_EXPR_CHAIN] = "chain", [TSTOP_EXPR_CONDITIONAL] = "if"};
    switch (tree->kind) {
    case TSTOP_EXPR_INTEGER: tstop_text_format(out, "%" PRId64, tree->integer); break;
    case TSTOP_EXPR_FLOAT: tstop_text_format(out, "%gf", tree->real); break;
    case TSTOP_EXPR_BOOL: tstop_text_append(out, tree->integer ? "#t" : "#f"); break;
    case TSTOP_EXPR_STRING: tstop_text_format(out, "<%s>", tree->text); break;
    case TSTOP_EXPR_NONE: tstop_text_append(out, "#n"); break;
    case TSTOP_EXPR_ELLIPSIS: tstop_text_append(out, "..."); break;
    case TSTOP_EXPR_NAME: tstop_text_append(out, tree->text); break;
    case TSTOP_EXPR_TENSOR: tstop_text_format(out, "{%s}", tree->text); break;
    default:
        tstop_text_format(out, "(%s%s",
                          heads[tree->kind] ? heads[tree->kind] : tstop_operator_spelling(tree->op),
                          tree->text ? tree->text : "");
        for (size_t i = 0; i < tree->count; i++) {
            tstop_text_append(out, " ");
            show(tree->items[i], out);
        }
        tstop_text_append(out, ")");
    }
}

typedef struct {
    const char *text, *tree;
} example;

static void check_trees(__typeof__(tstop_expr_parse) *parse, const example *examples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tstop_arena arena = {0};
        tstop_text shown = {0};
        tstop_error err;
        const tstop_expr *tree;
        size_t at;
        assert_ok(parse(examples[i].text, &arena, &tree, &at, &err));
        show(tree, &shown);
        assert_string_equal(tstop_text_string(&shown), examples[i].tree);
        tstop_text_release(&shown);
        tstop_arena_release(&arena);
    }
}

static void literals_are_read_as_python_reads_them(void **state) {
    (void)state;
    static const example examples[] = {
        {"1_000, 0xf_F, 0o17, 0b101, 00", "(tuple 1000 255 15 5 0)"},
        {"[1., .5, 1e-3, 1.5E+2, 1_0.0_1, 1e999]", "(list 1f 0.5f 0.001f 150f 10.01f inff)"},
        {"9223372036854775807", "9223372036854775807"},
        {"True, False, None, ..., Truely, nothing", "(tuple #t #f #n ... Truely nothing)"},
        {"'a\\'b', \"c'\\n\", '\\d+', r'\\n', ''", "(tuple <a'b> <c'\n> <\\d+> <\\n> <>)"},
        {"`input/x-input:0`.T", "(.T {input/x-input:0})"},
        {"(), (1), (1,), [], [1,]", "(tuple (tuple) 1 (tuple 1) (list) (list 1))"},
    };
    check_trees(tstop_expr_parse, examples, TSTOP_COUNT(examples));
}

static void operators_bind_as_in_python(void **state) {
    (void)state;
    static const example examples[] = {
        {"a - b - c * d", "(- (- a b) (* c d))"},
        {"a @ b // c % d / e", "(/ (% (// (@ a b) c) d) e)"},
        {"-a ** -b ** c * d", "(* (- (** a (- (** b c)))) d)"},
        {"~+a.b[0]", "(~ (+ (at (.b a) 0)))"},
        {"a | b ^ c & d << e + f >> g", "(| a (^ b (& c (>> (<< d (+ e f)) g))))"},
        {"a > 0 & b", "(> a (& 0 b))"},
        {"a < b <= c != d", "(chain ( a) (< b) (<= c) (!= d))"},
        {"(a < b) == c", "(== (< a b) c)"},
        {"not a in b and c not in d or e is not None",
         "(or (and (not (in a b)) (not in c d)) (is not e #n))"},
        {"a or b and not not c", "(or a (and b (not (not c))))"},
        {"a + 1 if b or c else d if e else f", "(if (+ a 1) (or b c) (if d e f))"},
    };
    check_trees(tstop_expr_parse, examples, TSTOP_COUNT(examples));
}

static void calls_and_subscripts_keep_their_parts(void **state) {
    (void)state;
    static const example examples[] = {
        {"np.sum(x, axis=(0, 1), keepdims=a==b,)",
         "(call (.sum np) x (=axis (tuple 0 1)) (=keepdims (== a b)))"},
        {"f()()", "(call (call f))"},
        {"x[:, 1:, :-2, ::3, ..., None]",
         "(at x (slice #n #n #n) (slice 1 #n #n) (slice #n (- 2) #n) (slice #n #n 3) ... #n)"},
        {"x[x > 0][[1, 2]]", "(at (at x (> x 0)) (list 1 2))"},
    };
    check_trees(tstop_expr_parse, examples, TSTOP_COUNT(examples));
    static const example indexes[] = {{" [0, 2:-1:] ", "(tuple 0 (slice 2 (- 1) #n))"},
                                      {"[...]", "(tuple ...)"}};
    check_trees(tstop_expr_parse_indexes, indexes, TSTOP_COUNT(indexes));
}

static void an_error_says_what_is_wrong_and_at_which_byte(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t offset;
        const char *message;
    } faults[] = {
        {"", 0, "expected a value, but the expression ends"},
        {"a + * b", 4, "expected a value, but found \"*\""},
        {"a + not b", 4, "expected a value"},
        {"f(a b)", 4, "expected \",\" or \")\""},
        {"(a", 2, "expected \")\""},
        {"a)", 1, "expected the end"},
        {"x[]", 2, "an index or a slice"},
        {"x[1:2:3:4]", 7, "expected \",\" or \"]\""},
        {"x.", 2, "a name after the dot"},
        {"a not b", 6, "\"in\" after \"not\""},
        {"a if b", 6, "\"else\""},
        {"a = 1", 2, "Compare with =="},
        {"f(a=1, 2)", 7, "needs a name too"},
        {"f(a=1, a=2)", 7, "\"a\" is given twice"},
        {"1 + 'abc\\'", 4, "never closed"},
        {"``", 0, "a tensor's name"},
        {"2x", 1, "Is an operator missing?"},
        {"010", 0, "cannot start with 0"},
        {"9223372036854775808", 0, "64 bits"},
        {"a $ b", 2, "\"$\" has no meaning"},
        {"a \xE2\x88\x92 b", 2, "printable ASCII"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(faults); i++) {
        tstop_arena arena = {0};
        tstop_error err;
        const tstop_expr *tree;
        size_t at;
        assert_int_not_equal(tstop_expr_parse(faults[i].text, &arena, &tree, &at, &err), TSTOP_OK);
        assert_null(tree);
        assert_contains(err.message, faults[i].message);
        assert_int_equal(at, faults[i].offset);
        tstop_arena_release(&arena);
    }
}

static tstop_status parse_repeated(const char *before, const char *after, size_t times) {
    tstop_text text = {0};
    for (size_t i = 0; i < times; i++) tstop_text_append(&text, before);
    tstop_text_append(&text, "a");
    for (size_t i = 0; i < times; i++) tstop_text_append(&text, after);
    tstop_arena arena = {0};
    tstop_error err;
    const tstop_expr *tree;
    size_t at;
    tstop_status status = tstop_expr_parse(tstop_text_string(&text), &arena, &tree, &at, &err);
    tstop_arena_release(&arena);
    tstop_text_release(&text);
    return status;
}

static void every_way_of_nesting_is_capped(void **state) {
    (void)state;
    static const char *const ways[][2] = {{"(", ")"},   {"[", "]"},  {"f(", ")"},         {"-", ""},
                                          {"not ", ""}, {"a**", ""}, {"", "+a"},          {"", ".b"},
                                          {"", "()"},   {"", "[0]"}, {"a if a else ", ""}};
    for (size_t i = 0; i < TSTOP_COUNT(ways); i++) {
        assert_int_equal(parse_repeated(ways[i][0], ways[i][1], TSTOP_EXPR_MAX_DEPTH - 1), TSTOP_OK);
        assert_int_equal(parse_repeated(ways[i][0], ways[i][1], 1000), TSTOP_LIMIT);
    }
    assert_int_equal(parse_repeated("", ",a", TSTOP_EXPR_MAX_LENGTH / 2 - 1), TSTOP_OK);
    assert_int_equal(parse_repeated("", ",a", TSTOP_EXPR_MAX_LENGTH / 2), TSTOP_LIMIT);
}

static void the_caret_stands_under_the_fault(void **state) {
    (void)state;
    tstop_error err = {.status = TSTOP_RANGE, .message = "bad"};
    assert_int_equal(tstop_expr_point("'\xC3\xA9'\t+\n\x1B x", 9, &err), TSTOP_RANGE);
    assert_string_equal(err.message, "bad\n  '\xC3\xA9' + \xEF\xBF\xBD x\n          ^");

    char text[2001] = {0};
    memset(text, 'a', sizeof text - 1);
    text[1000] = '!';
    err = (tstop_error){.status = TSTOP_INVALID};
    tstop_expr_point(text, 1000, &err);
    const char *caret_line = strrchr(err.message, '\n');
    assert_true(strlen(err.message) < 200);
    assert_int_equal(strchr(err.message, '!') - err.message, strchr(err.message, '^') - caret_line);
}

static void random_text_gives_a_tree_or_an_error_within_it(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", "1",  ".",     "e",    "(",    ")",      "[",   "]", ",",
                                         ":", "-",  "**",    "<",    "=",    " ",      "'",   "`", "\\",
                                         "_", "0x", " not ", " in ", " if ", " else ", "\xFF"};
    size_t parsed = 0;
    for (int64_t round = 0; round < 20000; round++) {
        uint64_t key = tstop_random_key(1, round, "text");
        tstop_text text = {0};
        for (uint64_t i = 1; i <= 1 + tstop_random_below(key, 0, 8); i++)
            tstop_text_append(&text, pieces[tstop_random_below(key, i, TSTOP_COUNT(pieces))]);
        tstop_arena arena = {0};
        tstop_error err;
        const tstop_expr *tree;
        size_t at;
        bool is_valid = tstop_expr_parse(tstop_text_string(&text), &arena, &tree, &at, &err) == TSTOP_OK;
        assert_true(is_valid ? tree->offset < text.length : at <= text.length);
        parsed += is_valid;
        tstop_arena_release(&arena);
        tstop_text_release(&text);
    }
    assert_in_range(parsed, 100, 19000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_are_read_as_python_reads_them),
        cmocka_unit_test(operators_bind_as_in_python),
        cmocka_unit_test(calls_and_subscripts_keep_their_parts),
        cmocka_unit_test(an_error_says_what_is_wrong_and_at_which_byte),
        cmocka_unit_test(every_way_of_nesting_is_capped),
        cmocka_unit_test(the_caret_stands_under_the_fault),
        cmocka_unit_test(random_text_gives_a_tree_or_an_error_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
