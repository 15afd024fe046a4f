#include <string.h>

#include "base/checked.h"
#include "protocol/command_line.h"
#include "protocol/words.h"
#include "support/test.h"

static tstop_arena arena;
static tstop_error err;

static int release(void **state) {
    (void)state;
    tstop_arena_release(&arena);
    return 0;
}

static tstop_command_args parse(const char *text) {
    tstop_command_line line;
    assert_ok(tstop_command_line_parse(text, TSTOP_SCREEN_USUAL, &arena, &line, &err));
    return line.args;
}

static void words_split_at_spaces_outside_brackets_and_quotes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"  a \t b\r\n", "a|b|"},
        {"pt y:0[1, :] -a", "pt|y:0[1, :]|-a|"},
        {"-r [[-inf, -1], [1, inf]] x", "-r|[[-inf, -1], [1, inf]]|x|"},
        {"\"'Softmax' in name\" ''", "'Softmax' in name||"},
        {"--flag=\"a b\" -n='c d'", "--flag=a b|-n=c d|"},
        {"\"a b:0\"[1, 2]", "a b:0[1, 2]|"},
        {"f('a b') \\d+\\", "f('a b')|\\d+\\|"},
        {"[^']*", "[^']*|"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_words words;
        assert_ok(tstop_words_split(cases[i][0], &arena, &words, &err));
        const char *joined = "";
        for (size_t j = 0; j < words.count; j++)
            joined = tstop_arena_format(&arena, "%s%s|", joined, words.items[j].text);
        assert_string_equal(joined, cases[i][1]);
    }
}

static void any_text_survives_quoting_as_an_argument(void **state) {
    (void)state;
    static const char alphabet[] = "a-h \"'[]=\\>";
    const size_t letters = sizeof alphabet - 1;
    for (size_t number = 0; number < letters * letters * letters * letters; number++) {
        char text[5] = "";
        for (size_t rest = number, i = 0; rest > 0; rest /= letters) text[i++] = alphabet[rest % letters];
        tstop_text line = {0};
        tstop_text_append(&line, "pt ");
        tstop_words_quote(&line, text);
        assert_string_equal(parse(tstop_text_string(&line)).print_tensor_args.tensor, text);
        tstop_text_release(&line);
    }
}

static void every_spelling_of_a_flag_means_the_same(void **state) {
    (void)state;
    static const char *const lines[] = {"run -t 12",      "r -t12",       "run -t=12",
                                        "run --times 12", "run --tim=12", "run -nt12"};
    for (size_t i = 0; i < TSTOP_COUNT(lines); i++) assert_int_equal(parse(lines[i]).run_args.times, 12);
    assert_true(parse("run --no-debug").run_args.no_debug);
    tstop_node_info_args joined = parse("ni -ad Softmax").node_info_args;
    assert_true(joined.attributes && joined.dumps && !joined.traceback);
}

static void a_short_flag_of_several_letters_wins_over_an_attached_value(void **state) {
    (void)state;
    tstop_list_tensors_args args = parse("lt -fenn gradients -fbig").list_tensors_args;
    assert_string_equal(args.filter_exclude_node_names, "gradients");
    assert_string_equal(args.tensor_filter, "big");
}

static void defaults_fill_what_is_left_out(void **state) {
    (void)state;
    assert_int_equal(parse("run").run_args.times, 1);
    assert_null(parse("run").run_args.till_filter_pass);
    assert_int_equal(parse("lt").list_tensors_args.sort_by, TSTOP_LIST_TENSORS_SORT_BY_TIMESTAMP);
    assert_int_equal(parse("lt -s op_type").list_tensors_args.sort_by, TSTOP_LIST_TENSORS_SORT_BY_OP_TYPE);
}

static void negative_numbers_and_quoted_words_are_not_flags(void **state) {
    (void)state;
    assert_string_equal(parse("lt -n -1.5").list_tensors_args.node_name_filter, "-1.5");
    assert_string_equal(parse("pt '-a'").print_tensor_args.tensor, "-a");
}

static void the_help_flag_asks_for_the_commands_help(void **state) {
    (void)state;
    tstop_command_line line;
    assert_ok(tstop_command_line_parse("pt --help", TSTOP_SCREEN_USUAL, &arena, &line, &err));
    assert_string_equal(line.command->name, "help");
    assert_string_equal(line.args.help_args.command, "print_tensor");
}

static void only_a_bare_greater_than_sign_redirects(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"lt > out.txt", "out.txt"}, {"lt>out.txt", "out.txt"},   {"lt -r >'a b'", "a b"},
        {"lp -e >1ms > f", "f"},     {"lt -n '>x'", "none"},      {"lt -n (?>x)", "none"},
        {"lt -n [>]x", "none"},      {"pt `a > b`", "none"},      {"lp -e >100us", "none"},
        {"lp -o>=1", "none"},        {"lp --op_time=>1", "none"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_command_line line;
        assert_ok(tstop_command_line_parse(cases[i][0], TSTOP_SCREEN_USUAL, &arena, &line, &err));
        assert_string_equal(line.output_path ? line.output_path : "none", cases[i][1]);
    }
}

static void a_name_means_the_command_of_its_screen(void **state) {
    (void)state;
    static const struct {
        const char *line;
        tstop_screen screen;
        const char *command;
    } cases[] = {
        {"s", TSTOP_SCREEN_USUAL, "invoke_stepper"},       {"s", TSTOP_SCREEN_STEPPER, "step"},
        {"ps a", TSTOP_SCREEN_USUAL, "print_source"},      {"ps a", TSTOP_SCREEN_PROFILER, "print_costs"},
        {"cfg show", TSTOP_SCREEN_STEPPER, "config show"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_command_line line;
        assert_ok(tstop_command_line_parse(cases[i].line, cases[i].screen, &arena, &line, &err));
        assert_string_equal(line.command->name, cases[i].command);
    }
}

static void the_rest_of_a_line_stays_as_it_was_typed(void **state) {
    (void)state;
    assert_string_equal(parse("help -np.inf  * 'a'").help_args.command, "-np.inf  * 'a'");
    assert_string_equal(parse("help 'a b' > f").help_args.command, "a b");
}

static void every_example_parses_as_its_own_command(void **state) {
    (void)state;
    for (const tstop_command *command = tstop_commands; command < tstop_commands + TSTOP_COMMAND_COUNT;
         command++) {
        for (size_t i = 0; i < command->example_count; i++) {
            tstop_command_line line;
            assert_ok(tstop_command_line_parse(
                command->examples[i].line,
                command->is_stepper_only ? TSTOP_SCREEN_STEPPER : TSTOP_SCREEN_USUAL, &arena, &line, &err));
            assert_ptr_equal(line.command, command);
        }
    }
}

static void a_bad_line_names_its_fault(void **state) {
    (void)state;
    static const struct {
        const char *line;
        tstop_status status;
        const char *message;
    } cases[] = {
        {" ", TSTOP_INVALID, "the line is empty"},
        {"contnue", TSTOP_NOT_FOUND, "no command \"contnue\". Did you mean \"continue\"? Type help"},
        {"LT", TSTOP_NOT_FOUND, "Did you mean \"lt\"?"},
        {"pt y[1, 2", TSTOP_INVALID, "the [ at column 5 is never closed"},
        {"pt 'y", TSTOP_INVALID, "the ' at column 4 is never closed"},
        {"break", TSTOP_INVALID, "Usage: break NODE\n       break "},
        {"pt", TSTOP_INVALID, "needs TENSOR[SLICE]\nUsage: print_tensor TENSOR[SLICE] [-a]"},
        {"pt y [0]", TSTOP_INVALID, "did not expect \"[0]\". A slice follows its tensor with no space"},
        {"pt y --all=1", TSTOP_INVALID, "--all takes no value"},
        {"lt --revrse", TSTOP_INVALID, "no flag --revrse. Did you mean \"--reverse\"?"},
        {"lt >", TSTOP_INVALID, "> needs the name of a file"},
        {"lt >> f", TSTOP_INVALID, "cannot add to a file"},
        {"pt y > 2", TSTOP_INVALID, "put the expression in quotes"},
        {"cfg", TSTOP_INVALID, "needs one of these after it: set, show"},
        {"lt -z", TSTOP_INVALID, "has no flag -z\n"},
        {"lt --", TSTOP_INVALID, "has no flag --\n"},
        {"lt -s size", TSTOP_INVALID, "not \"size\". Did you mean \"dump_size\"?"},
        {"lt -fenn x", TSTOP_INVALID, "works only with --tensor_filter"},
        {"run --ti", TSTOP_INVALID, "--ti could be --times or --till_filter_pass"},
        {"run -t -n", TSTOP_INVALID, "--times needs a value"},
        {"run -t 1.5", TSTOP_INVALID, "takes a whole number"},
        {"run -t -3", TSTOP_RANGE, "must be from 1 to"},
        {"run -t 99999999999999999999", TSTOP_RANGE, "must be from 1 to"},
        {"run -f x -t 2", TSTOP_INVALID, "--till_filter_pass cannot go with --times"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_command_line line;
        assert_fails(tstop_command_line_parse(cases[i].line, TSTOP_SCREEN_USUAL, &arena, &line, &err),
                     cases[i].status, cases[i].message);
    }
}

static void a_line_may_be_as_long_as_the_limit_and_no_longer(void **state) {
    (void)state;
    static char text[TSTOP_MAX_LINE + 2];
    for (size_t i = 0; i < TSTOP_MAX_LINE; i++) text[i] = i % 2 ? ' ' : 'a';
    tstop_words words;
    assert_ok(tstop_words_split(text, &arena, &words, &err));
    assert_int_equal(words.count, TSTOP_MAX_LINE / 2);
    text[TSTOP_MAX_LINE] = 'a';
    assert_fails(tstop_words_split(text, &arena, &words, &err), TSTOP_LIMIT, "16384 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_split_at_spaces_outside_brackets_and_quotes),
        cmocka_unit_test(any_text_survives_quoting_as_an_argument),
        cmocka_unit_test(every_spelling_of_a_flag_means_the_same),
        cmocka_unit_test(a_short_flag_of_several_letters_wins_over_an_attached_value),
        cmocka_unit_test(defaults_fill_what_is_left_out),
        cmocka_unit_test(negative_numbers_and_quoted_words_are_not_flags),
        cmocka_unit_test(the_help_flag_asks_for_the_commands_help),
        cmocka_unit_test(only_a_bare_greater_than_sign_redirects),
        cmocka_unit_test(a_name_means_the_command_of_its_screen),
        cmocka_unit_test(the_rest_of_a_line_stays_as_it_was_typed),
        cmocka_unit_test(every_example_parses_as_its_own_command),
        cmocka_unit_test(a_bad_line_names_its_fault),
        cmocka_unit_test(a_line_may_be_as_long_as_the_limit_and_no_longer),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
