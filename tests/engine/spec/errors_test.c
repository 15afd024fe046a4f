/* A $ marks where each message must point. */
#include "specs.h"

#include "base/file.h"

#define REFUSED(message, ...) test_spec_refused((test_spec){__VA_ARGS__}, (message))
#define REFUSED_FORMULA(formula, message) REFUSED(message, .model = "'loss': '" formula "'")

#define IDX "'format': 'idx', "

static void malformed_json_names_the_place_and_the_habit(void **state) {
    (void)state;
    REFUSED("the file is empty", .whole = "$\n");
    REFUSED("Markdown fence", .whole = "$```json\n{}\n```");
    REFUSED("holds \\u0000", .whole = "{'name': 'a\\u0000$'}");
    REFUSED("cut off", .whole = "{'version': 1,\n 'model': ${");
    REFUSED("Remove the comma", .whole = "{'version': 1,\n$}");
    REFUSED("no comments", .whole = "{\n  $// mine\n}");
    REFUSED("duplicate object key", .params = "'seed': 1, 'seed$': 2");
    REFUSED("UTF-8", .whole = "{'name': 'caf\xE9'}");
    REFUSED("numbers are finite", .params = "'learning_rate': NaN");
    REFUSED("the spec must be an object, not a list", .whole = "$[]");

    tstop_spec *spec;
    tstop_error err;
    assert_ok(tstop_file_replace(test_path("wide.json"), "\xFF\xFE{\0}\0", 6, 0600, &err));
    assert_fails(tstop_spec_load(test_path("wide.json"), NULL, &spec, &err), TSTOP_INVALID, "UTF-16");
    assert_fails(tstop_spec_load(test_path("absent.json"), NULL, &spec, &err), TSTOP_NOT_FOUND,
                 "absent.json");
}

static void places_count_characters_and_survive_escapes(void **state) {
    (void)state;
    REFUSED("test.json:1:2: ", .whole = "\xEF\xBB\xBF{'verzion': 1}");
    REFUSED("test.json:3:14: ", .whole = "{\r\n'version': 1,\r\n'name': '\xC3\xA9', 'nmae': 2}");
    REFUSED("\"y\"", .params = "'tag': '}\\'],:{\\\\', 'sizes': [[], [1, [2]]]", .model = "'loss': 'x + $y'");
    REFUSED_FORMULA("(\\'\\u00e9\\ud83d\\ude00\\' == \\'\\')\\n\\u002b $y", "\"y\"");
}

static void a_newer_version_is_refused_before_its_keys(void **state) {
    (void)state;
    assert_int_equal(REFUSED("has version 2", .whole = "{'novelty': 1, 'version': $2}").status,
                     TSTOP_VERSION);
    REFUSED("Add \"version\": 1", .whole = "${}");
    REFUSED("version must be a whole number, not a string", .whole = "{'version': $'1'}");
    REFUSED("needs the key \"input\"", .whole = "${'version': 1}");
}

static void a_misspelt_key_gets_the_nearest_one(void **state) {
    (void)state;
    REFUSED("Did you mean \"metrics\"?", .more = ", $'metric': []");
    REFUSED("Its keys are version, name", .more = ", $'callbacks': []");
    REFUSED("Did you mean \"learning_rate\"?", .params = "$'learning_rte': 0.1");
    REFUSED("no formula uses it. Remove it, or use one of batch_size", .params = "$'lr': 0.1");
    REFUSED("Did you mean \"minimize\"?", .train = "$'minimise': 'loss', 'optimizer': 'sgd'");
    REFUSED("Move it to \"params\"", .train = "'minimize': 'loss', 'optimizer': 'sgd', $'epochs': 1");
    REFUSED("Did you mean \"loss\"?", .train = "'minimize': $'los', 'optimizer': 'sgd'");
    REFUSED("Did you mean \"adam\"?", .train = "'minimize': 'loss', 'optimizer': '$Adam'");
    REFUSED("Did you mean \"one_hot\"?", .input = IDX "'x': {'train': 'a', $'onehot': 3}");
    REFUSED("Did you mean \"folder\"?", .input = IDX "$'foldr': 'd', 'x': 'a', 'label': 'b'");
    REFUSED("Did you mean \"folder\"?", .input = IDX "$'foldr': 'd', 'x': {'train': 'a', 'eval': 'b'}");
    REFUSED("Did you mean \"records\"?", .input = "'format': 'synthetic', $'record': 5");
}

static void a_wrong_value_says_what_would_do(void **state) {
    (void)state;
    REFUSED("batch_size must be a whole number from 1", .params = "'batch_size': $0");
    REFUSED("not 2.5", .params = "'epochs': $2.5");
    REFUSED("not the string '100'", .params = "'batch_size': $'100'");
    REFUSED("to 2**53", .params = "'seed': $9007199254740993");
    REFUSED("0 or more", .params = "'learning_rate': $-1");
    REFUSED("float32 or float64", .params = "'dtype': $'int32'");
    REFUSED("seed is null", .params = "'seed': $null");
    REFUSED("evaluate_every needs \"metrics\"", .params = "$'evaluate_every': 1");
    REFUSED("Use \"csv\", \"tsv\"", .input = "'format': $'parquet'");
    REFUSED("names no feature", .input = "'format': 'idx'");
    REFUSED("needs \"train\"", .input = IDX "$'x': {}");
    REFUSED("label needs \"eval\" too", .input = IDX "'x': {'train': 'a', 'eval': 'b'}, $'label': 'c'");
    REFUSED("needs a float dtype", .input = IDX "'x': {'train': 'a', 'dtype': 'int32', 'divide_by': $2}");
    REFUSED("shape must be a whole number from 1", .input = IDX "'x': {'train': 'a', 'shape': [$-1, 784]}");
    REFUSED("needs \"classes\"", .input = "'format': 'synthetic', $'x': {'dtype': 'int32'}");
    REFUSED("a formula in double quotes", .model = "'loss': $3");
    REFUSED("cannot be a name", .model = "$'my loss': '1'");
    REFUSED("line 3 has taken the name \"x\"", .model = "$'scaled/x': '1'");
    REFUSED("already reports \"loss\"", .more = ", 'metrics': [$'loss']");
    REFUSED("below 1", .train = "'minimize': 'loss', 'optimizer': 'adam(beta1=1)'");
}

static void a_wrong_override_is_named(void **state) {
    (void)state;
    REFUSED("cannot set batchsize=1: params has no \"batchsize\". Did you mean \"batch_size\"?",
            .set = {"batchsize=1"});
    REFUSED("KEY=VALUE", .set = {"seed"});
    REFUSED("not the string 'many'", .set = {"epochs=many"});
    REFUSED("not -1", .set = {"max_steps=-1"});
    REFUSED("not inf", .set = {"learning_rate=inf"});
    REFUSED("learning_rate must be a finite number", .set = {"learning_rate=0,1"});
    REFUSED("units must be a number", .params = "'units': 3", .set = {"units=true"});
}

static void a_wrong_formula_gets_a_caret_and_the_nearest_name(void **state) {
    (void)state;
    REFUSED_FORMULA("mean($lable)", "Did you mean \"label\"?\n  mean(lable)\n       ^");
    REFUSED_FORMULA("mean(x) if True else $lable", "Did you mean \"label\"?");
    REFUSED_FORMULA("mean(x $x)", "expected \",\" or \")\"");
    REFUSED_FORMULA("np.$sofmax(x)", "no function \"sofmax\". Did you mean \"softmax\"?");
    REFUSED_FORMULA("x.$maen()", "Did you mean \"mean\"?");
    REFUSED_FORMULA("x.$mean", "A method needs parentheses");
    REFUSED_FORMULA("x * np.$pie", "Did you mean \"pi\"?");
    REFUSED_FORMULA("dense(x, $unit=3)", "Did you mean \"units\"?");
    REFUSED_FORMULA("$dense(x)", "dense needs \"units\". It is called as dense(x, units, activation=...");
    REFUSED_FORMULA("log(x, $2)", "too many arguments");
    REFUSED_FORMULA("mean(x, 0, $axis=1)", "given \"axis\" twice");
    REFUSED_FORMULA("dense(x, $2.5)", "\"units\" of dense must be a whole number, not 2.5");
    REFUSED_FORMULA("where($x, 1, 0)", "a tensor of bool, such as x > 0, not a tensor of float32 (?, 4)");
    REFUSED_FORMULA("x $% 2", "cannot apply %");
    REFUSED_FORMULA("x / x.shape$[0]", "not None");
    REFUSED_FORMULA("x.shape$[2]", "has no item 2");
    REFUSED_FORMULA("x.shape$[1:]", "only a tensor can be sliced");
    REFUSED_FORMULA("x[:, 0, $0]", "too few axes");
    REFUSED_FORMULA("x[:, $99]", "index 99 is outside an axis");
    REFUSED_FORMULA("x[$0.5]", "an index is a whole number");
    REFUSED_FORMULA("x[$[0.5]]", "a list of indexes holds whole numbers");
    REFUSED_FORMULA("x[x $> 0]", "a tensor of bool cannot be an index");
    REFUSED_FORMULA("x[[0], $[0]]", "cannot stand beside a number or another array");
    REFUSED_FORMULA("concatenate($x)", "a list of 1 to 256 tensors");
    REFUSED_FORMULA("1 if $x else 2", "On tensors, use where");
    REFUSED_FORMULA("0 $< x < 1", "cannot chain");
    REFUSED_FORMULA("label.astype(uint8) + $300", "300 does not fit in uint8");
    REFUSED("Wrap it in mean()", .model = "'loss': $'dense(x, 1)'");
    REFUSED("depends on itself", .model = "'loss': 'a', 'a': '1 + $loss'");
    REFUSED("Did you mean \"a/weights/Variable",
            .model = "'a': 'dense(x, 1)', 'loss': 'sum($`a/weight/Variable:0`)'");
    REFUSED("`x-input`, which a formula writes in backticks", .input = IDX "'x-input': 'a'",
            .model = "'loss': '$x-input'");
}

static void formulas_are_checked_where_only_the_files_know_the_shapes(void **state) {
    (void)state;
    REFUSED("'relu', 'tanh'", .input = IDX "'x': 'absent'",
            .model = "'loss': 'dense(x.T / x.shape[1], 3, $\\'gleu\\')'");
    REFUSED("no function \"man\"", .input = IDX "'x': 'absent'", .model = "'loss': '$man(x)'");
}

static void a_shape_mismatch_names_the_line_and_the_node(void **state) {
    (void)state;
    tstop_error err = REFUSED("test.json:5: product/MatMul",
                              .model = "'loss': 'mean(product)',\n'product': 'x @ variable((5, 2))'");
    assert_contains(err.message, "(5, 2)");
    assert_contains(err.message, "\n  x @ variable((5, 2))\n    ^");
}

static void data_in_place_of_its_description_is_named_and_the_fix_shown(void **state) {
    (void)state;
#define WITH_INPUT(input) .whole = "{'version': 1, 'model': {}, 'train': {}, " input "}"
    tstop_error err =
        REFUSED("\"input\" was given data itself (a list of 2)", WITH_INPUT("'input': $[[1, 2], [3, 4]]"));
    assert_contains(err.message, "\n  \"input\": {\"train\": \"rows.csv\", \"features\": {");
    REFUSED("Write:\n  \"input\": {\"train\": \"mine.csv\"", WITH_INPUT("'input': $'mine.csv'"));
    REFUSED("a built dataset, or code that builds one (<BatchDataset shapes",
            WITH_INPUT("'input': $'<BatchDataset shapes: (?, 4)>'"));
    REFUSED("\"input_fn\" was given a built dataset", WITH_INPUT("'input_fn': $'lambda: dataset'"));
    REFUSED("\"train\": \"rows.csv\"", .input = "'train': $'tf.data.TFRecordDataset(files)', 'x': {}");
    REFUSED("\"eval\" was given data itself (a list of 1)", .input = "'eval': $[{'x': 1}], 'x': {}");
    REFUSED("data itself (8 bytes of text)", .input = "'train': $'a,b\\n1,2\\n', 'x': {}");
    REFUSED("\"data\" was given data itself", .input = "'data': $[[1]], 'features': {'x': {}}");
    REFUSED("\"features\" was given data itself", .input = "'features': $[[1, 2]]");
    REFUSED("\"x\": {\"train\": \"x.npy\"}", .input = "'x': $[1, 2, 3]");
    REFUSED("\"x\" was given data itself", .input = "'features': {'x': {'values': $[1, 2, 3]}}");
    REFUSED("cannot set input.train=[[1, 2]]: \"train\" was given data itself", .input = "'x': {}",
            .set = {"input.train=[[1, 2]]"});
}

static void a_wrong_input_option_says_what_would_do(void **state) {
    (void)state;
#define TABLE "'train': 'a.csv', "
#define FEATURES "'features': {'x': {}, 'label': {}}"
    REFUSED("Did you mean \"holdout\"?", .input = TABLE "$'hold_out': 0.2, " FEATURES);
    REFUSED("input has no \"delimiter\"", .input = TABLE "'format': 'npz', $'delimiter': ';', " FEATURES);
    REFUSED("such as 0.2 for 20%", .input = TABLE "'holdout': $20, " FEATURES);
    REFUSED("both \"eval\" and \"holdout\"", .input = TABLE "'eval': 'b.csv', $'holdout': 0.2, " FEATURES);
    REFUSED("one ASCII character", .input = TABLE "'delimiter': $'tab', " FEATURES);
    REFUSED("needs a shard_count above it", .input = TABLE "'shard_count': 2, 'shard_index': $2, " FEATURES);
    REFUSED("train is an empty list", .input = "'train': $[], " FEATURES);
    REFUSED("features must be an object, such as", .input = TABLE "'features': $['x', 'label']");
    REFUSED("both \"key\" and \"columns\"", .input = TABLE "'x': {'key': 'a', $'columns': ['b']}");
    REFUSED("cannot set input.train=c: nothing reads this", .input = "'x': 'a', 'label': 'b'",
            .set = {"input.train=c"});
    REFUSED("made of strings in double quotes", .input = TABLE "'x': {'vocabulary': [$1, 2]}");
    REFUSED("std must not be 0", .input = TABLE "'x': {'std': $[1, 0]}");
    REFUSED("Use \"error\", \"extra\" or \"ignore\"", .input = TABLE "'x': {'unknown': $'skip'}");
}

static void a_wrong_config_or_hook_says_what_would_do(void **state) {
    (void)state;
#define HOOKS(hooks) .train = "'minimize': 'loss', 'optimizer': 'sgd', 'hooks': {" hooks "}"
#define HELD_OUT \
    .input = "'format': 'synthetic', 'holdout': 0.5, 'x': {'shape': [4]}, 'label': {'classes': 3}"
    REFUSED("Move it to \"config\"", .more = ", $'model_dir': 'm'");
    REFUSED("Move it to \"config\"", .params = "$'model_dir': 'm'");
    REFUSED("Did you mean \"save_checkpoints_steps\"?", .more = ", 'config': {$'save_checkpoint_steps': 1}");
    REFUSED("Did you mean \"save_checkpoints_steps\"?", .set = {"save_checkpoint_steps=1"});
    REFUSED("cannot set keep_checkpoint_max=-1: keep_checkpoint_max must be",
            .set = {"keep_checkpoint_max=-1"});
    REFUSED("cannot set input.record=5: ", .set = {"input.record=5"});
    REFUSED("Did you mean \"input.holdout\"?", .set = {"holdout=0.2"});
    REFUSED("optimizer is not an object", .set = {"train.optimizer.beta1=0.8"});
    REFUSED("metrics is not an object", .more = ", 'metrics': []", .set = {"metrics.a=loss"});
    REFUSED("Keep one of the two",
            .more = ", 'config': {'save_checkpoints_secs': 1, $'save_checkpoints_steps': 1}");
    REFUSED("is the \"seed\" of line 2", .params = "'seed': 1", .more = ", 'config': {$'tf_random_seed': 2}");
    REFUSED("warm_start_from needs \"path\"", .more = ", $'warm_start_from': {}");
    REFUSED("(open", .more = ", 'warm_start_from': ${'path': 'a', 'variables': '(open'}");
    REFUSED("Did you mean \"loss\"?", .more = ", 'devices': {$'los': '/cpu:0'}");
    REFUSED("needs \"tensors\"", HOOKS("$'logging': {}"));
    REFUSED("needs \"steps\" or \"last_step\"", HOOKS("$'stop_at_step': {}"));
    REFUSED("needs \"patience\"", HOOKS("$'early_stopping': {}"));
    REFUSED("Evaluation reports loss", HOOKS("'early_stopping': {'metric': $'f1', 'patience': 1}"));
    REFUSED("Add \"maximize\"", HOOKS("'early_stopping': {'metric': $'m', 'patience': 1}"),
            .more = ", 'metrics': {'m': 'mean(x)'}");
    REFUSED("Say how often with save_checkpoints_steps", HELD_OUT,
            HOOKS("$'early_stopping': {'metric': 'loss', 'patience': 1}"));
    REFUSED("eval needs \"eval_records\" or \"holdout\"", .more = ", $'eval': {}");
}

static void a_wrong_output_says_what_would_do(void **state) {
    (void)state;
    REFUSED("Did you mean \"accuracy\"?", .more = ", 'metrics': {'a': '$acuracy(label, label)'}");
    REFUSED("'micro' or 'macro'", .more = ", 'metrics': {'a': 'f1(label, label, $average=\\'mean\\')'}");
    REFUSED("a formula needs a name", .more = ", 'metrics': [$'accuracy(label, x)']");
    REFUSED("Wrap it in mean()", .more = ", 'metrics': {'a': $'label == 1'}");
    REFUSED("Did you mean \"histogram\"?", .more = ", 'summaries': {'a': '$histgram(x)'}");
    REFUSED("Did you mean \"loss\"?", .more = ", 'predictions': [$'los']");
    REFUSED("a value for each row", .more = ", 'predictions': {'a': $'mean(x)'}");
    REFUSED("no feature \"label\" has a vocabulary",
            .more = ", 'predictions': {'a': {'value': 'x', 'vocabulary': $'label'}}");
    REFUSED("Give it a key of its own", .more = ", 'predictions': {'a': '$dense(x, 2)'}");
    REFUSED_FORMULA("mean(($dense(x, 4) if training else x) + dense(x, 4))", "Give it a key of its own");
}

static void sizes_are_bounded(void **state) {
    (void)state;
    REFUSED("nest more than", .params = "'deep': [[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]");
    REFUSED("the limit is 4",
            .input = "'format': 'synthetic', 'records': 1e15, 'x': {'shape': [1e15, 1e15]}");
    REFUSED("at most 10 dimensions", .input = IDX "'x': {'train': 'a', 'shape': $[1,1,1,1,1,1,1,1,1,1,1]}");

    tstop_text model = {0};
    tstop_text_append(&model, "'loss': 'mean(dense(f0, 1))', 'f4000': 'x'");
    for (int i = 0; i < 4000; i++) tstop_text_format(&model, ", 'f%d': 'f%d + 1'", i, i + 1);
    tstop_spec_free(test_spec_load((test_spec){.model = model.bytes}));
    for (int i = 0; i < 100; i++) tstop_text_format(&model, ", 'g%d': '1'", i);
    assert_int_equal(REFUSED("the limit is 4096", .model = model.bytes).status, TSTOP_LIMIT);
    tstop_text_repeat(&model, ' ', 1 << 20);
    assert_int_equal(REFUSED("test.json", .model = model.bytes).status, TSTOP_LIMIT);
    tstop_text_release(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_json_names_the_place_and_the_habit),
        cmocka_unit_test(places_count_characters_and_survive_escapes),
        cmocka_unit_test(a_newer_version_is_refused_before_its_keys),
        cmocka_unit_test(a_misspelt_key_gets_the_nearest_one),
        cmocka_unit_test(a_wrong_value_says_what_would_do),
        cmocka_unit_test(a_wrong_override_is_named),
        cmocka_unit_test(a_wrong_formula_gets_a_caret_and_the_nearest_name),
        cmocka_unit_test(formulas_are_checked_where_only_the_files_know_the_shapes),
        cmocka_unit_test(a_shape_mismatch_names_the_line_and_the_node),
        cmocka_unit_test(data_in_place_of_its_description_is_named_and_the_fix_shown),
        cmocka_unit_test(a_wrong_input_option_says_what_would_do),
        cmocka_unit_test(a_wrong_config_or_hook_says_what_would_do),
        cmocka_unit_test(a_wrong_output_says_what_would_do),
        cmocka_unit_test(sizes_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
