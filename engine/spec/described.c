/* A spec's input is a recipe, followed anew on every start, as an input_fn is called anew. These checks
 * recognise data, or a dataset that some program built, in its place. */
#include <string.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

#define WHOLE_INPUT                                                                                       \
    "\"input\": {\"train\": \"%.200s\", \"features\": {\"x\": {\"columns\": [\"a\", \"b\"]}, \"label\": " \
    "{}}}"

typedef enum { INPUT, FILES, FEATURE } place;

/* Code that builds a dataset, or what Python prints for one. */
static bool is_dataset(const char *text) {
    static const char *const openings[] = {"<",        "lambda:",    "lambda ",
                                           "tf.data.", "tf.compat.", "torch.utils."};
    static const char *const calls[] = {"Dataset(",  "Dataset.from_", "DataLoader(",
                                        "input_fn(", "dataset(",      "read_csv("};
    for (size_t i = 0; i < TSTOP_COUNT(openings); i++)
        if (strncmp(text, openings[i], strlen(openings[i])) == 0) return true;
    for (size_t i = 0; i < TSTOP_COUNT(calls); i++)
        if (strstr(text, calls[i]) && text[strlen(text) - 1] == ')') return true;
    return false;
}

static bool is_path(const tstop_json *json) {
    const char *text = json_string_value(json->value);
    return text && !strchr(text, '\n') && !is_dataset(text);
}

static bool holds_paths(const tstop_json *json) {
    size_t count;
    const tstop_json *items = tstop_json_items(json, &count);
    for (size_t i = 0; i < count; i++)
        if (!is_path(&items[i])) return false;
    return true;
}

static void say_what_was_passed(const tstop_json *json, tstop_error *err) {
    const char *text = json_string_value(json->value);
    if (!text && json_is_array(json->value))
        tstop_error_append(err, "data itself (a list of %zu)", json->count);
    else if (!text)
        tstop_error_append(err, "%s", json_is_object(json->value) ? "an object" : "a single value");
    else if (is_dataset(text))
        tstop_error_append(err, "a built dataset, or code that builds one (%.*s)",
                           (int)tstop_size_min(strcspn(text, "\r\n"), 80), text);
    else if (strchr(text, '\n'))
        tstop_error_append(err, "data itself (%zu bytes of text)", strlen(text));
    else
        tstop_error_append(err, "only a name (%.80s)", text);
}

static tstop_status refuse(const tstop_document *document, const tstop_json *json, place where,
                           tstop_error *err) {
    tstop_error_set(err, TSTOP_INVALID, "\"%.200s\" was given ", json->key);
    say_what_was_passed(json, err);
    tstop_error_append(
        err, ". A spec says where its data lies, so that every start and restart can read it anew. %s:\n  ",
        is_path(json) ? "Write" : "Keep the data in a file, and write");
    if (where == INPUT)
        tstop_error_append(err, WHOLE_INPUT, is_path(json) ? json_string_value(json->value) : "rows.csv");
    else if (where == FILES)
        tstop_error_append(err, "\"%.200s\": \"rows.csv\"", json->key);
    else
        tstop_error_append(err, "\"%.200s\": {\"train\": \"%.200s.npy\"}", json->key, json->key);
    return tstop_json_blame(document, json, TSTOP_INVALID, err);
}

static bool is_name_for_data(const char *key) {
    static const char *const names[] = {"input_fn", "train_input_fn", "eval_input_fn", "dataset",
                                        "data",     "rows",           "values",        NULL};
    return tstop_is_among(key, names);
}

tstop_status tstop_spec_check_input_described(const tstop_document *document, tstop_error *err) {
    const tstop_json *root = &document->root, *input = tstop_json_member(root, "input");
    for (size_t i = 0; i < root->count; i++)
        if (is_name_for_data(root->children[i].key)) return refuse(document, &root->children[i], INPUT, err);
    if (!input) return TSTOP_OK;
    if (!json_is_object(input->value)) return refuse(document, input, INPUT, err);
    const tstop_json *features = tstop_json_member(input, "features");
    if (features && json_is_array(features->value) && !holds_paths(features))
        return refuse(document, features, INPUT, err);
    for (size_t i = 0; i < input->count; i++) {
        const tstop_json *member = &input->children[i];
        bool could_be_feature = !features && (json_is_object(member->value) || is_path(member));
        if (is_name_for_data(member->key) && !could_be_feature) return refuse(document, member, INPUT, err);
    }
    return TSTOP_OK;
}

tstop_status tstop_spec_check_feature_described(const tstop_document *document, const tstop_json *feature,
                                                tstop_error *err) {
    if (json_is_array(feature->value) || (json_is_string(feature->value) && !is_path(feature)))
        return refuse(document, feature, FEATURE, err);
    for (size_t i = 0; i < feature->count; i++) {
        tstop_json member = feature->children[i];
        if (!is_name_for_data(member.key)) continue;
        member.key = feature->key;
        return refuse(document, &member, FEATURE, err);
    }
    return TSTOP_OK;
}

tstop_status tstop_spec_check_files_described(const tstop_document *document, const tstop_json *files,
                                              tstop_error *err) {
    bool is_unquoted = files->typed && json_is_number(files->value);
    return is_unquoted || holds_paths(files) ? TSTOP_OK : refuse(document, files, FILES, err);
}
