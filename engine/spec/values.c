#include "engine/spec/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/nearest.h"

const tstop_json *tstop_json_member(const tstop_json *object, const char *key) {
    for (size_t i = 0; object && json_is_object(object->value) && i < object->count; i++)
        if (strcmp(object->children[i].key, key) == 0) return &object->children[i];
    return NULL;
}

static const char *type_name(const json_t *value) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

tstop_status tstop_json_expect(const tstop_document *document, const tstop_json *json, json_type type,
                               const char *wanted, tstop_error *err) {
    if (!json || json_typeof(json->value) == type) return TSTOP_OK;
    if (type == JSON_REAL && json_is_number(json->value)) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_INVALID, "%s must be %s, not %s", json->key,
                         wanted, type_name(json->value));
}

tstop_status tstop_json_expect_keys(const tstop_document *document, const tstop_json *json,
                                    const char *const *keys, tstop_error *err) {
    TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT, "an object", err));
    for (size_t i = 0; json && i < json->count; i++) {
        const tstop_json *member = &json->children[i];
        tstop_nearest nearest = {.typed = member->key};
        const char *const *key = keys;
        for (; *key && strcmp(*key, member->key) != 0; key++) tstop_nearest_offer(&nearest, *key);
        if (*key) continue;
        tstop_error_set(err, TSTOP_NOT_FOUND, "%s has no \"%s\"", json->key, member->key);
        tstop_document_locate(document, member->key_offset, err);
        for (key = keys; *key && !nearest.best; key++)
            tstop_error_append(err, "%s%s", key == keys ? ". Its keys are " : ", ", *key);
        return tstop_nearest_suggest(&nearest, err);
    }
    return TSTOP_OK;
}

/* An override needs no quotes, so model_dir=2024 is text too. */
static tstop_status take_text(const tstop_document *document, const tstop_json *json, const char **out,
                              tstop_error *err) {
    bool is_unquoted = json->typed && (json_is_number(json->value) || json_is_boolean(json->value));
    if (!is_unquoted) TSTOP_TRY(tstop_json_expect(document, json, JSON_STRING, "a string", err));
    *out = is_unquoted ? json->typed : json_string_value(json->value);
    return TSTOP_OK;
}

tstop_status tstop_json_string(const tstop_document *document, const tstop_json *json, const char **out,
                               tstop_error *err) {
    if (!json) return TSTOP_OK;
    TSTOP_TRY(take_text(document, json, out, err));
    if (**out) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_INVALID, "%s must not be empty", json->key);
}

bool tstop_is_whole(double number) {
    return fabs(number) < 0x1p53 && number == floor(number);
}

tstop_status tstop_json_whole(const tstop_document *document, const tstop_json *json, int64_t minimum,
                              int64_t *out, tstop_error *err) {
    TSTOP_TRY(tstop_json_expect(document, json, JSON_REAL, "a whole number", err));
    if (!json) return TSTOP_OK;
    double number = json_number_value(json->value);
    if (!tstop_is_whole(number) || (int64_t)number < minimum)
        return tstop_fail_at(document, json->offset, err, TSTOP_RANGE,
                             "%s must be a whole number from %" PRId64 " to 2**53, not %g", json->key,
                             minimum, number);
    *out = (int64_t)number;
    return TSTOP_OK;
}

tstop_status tstop_json_real(const tstop_document *document, const tstop_json *json, double minimum,
                             double *out, tstop_error *err) {
    TSTOP_TRY(tstop_json_expect(document, json, JSON_REAL, "a number", err));
    if (!json) return TSTOP_OK;
    *out = json_number_value(json->value);
    if (*out >= minimum) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_RANGE, "%s must be %g or more, not %g", json->key,
                         minimum, *out);
}

tstop_status tstop_json_flag(const tstop_document *document, const tstop_json *json, bool *out,
                             tstop_error *err) {
    if (!json) return TSTOP_OK;
    *out = json_is_true(json->value);
    return *out ? TSTOP_OK : tstop_json_expect(document, json, JSON_FALSE, "true or false", err);
}

const tstop_json *tstop_json_items(const tstop_json *json, size_t *count) {
    bool is_list = json && json_is_array(json->value);
    *count = is_list ? json->count : json != NULL;
    return is_list ? json->children : json;
}

static tstop_status check_not_empty(const tstop_document *document, const tstop_json *json, size_t count,
                                    tstop_error *err) {
    if (count > 0) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_INVALID,
                         "%s is an empty list. Fill it, or leave it out", json->key);
}

tstop_status tstop_json_strings(tstop_document *document, const tstop_json *json, tstop_strings *out,
                                tstop_error *err) {
    if (!json) return TSTOP_OK;
    size_t count;
    const tstop_json *items = tstop_json_items(json, &count);
    TSTOP_TRY(check_not_empty(document, json, count, err));
    const char **strings = tstop_arena_new(&document->arena, const char *, count);
    if (!strings) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (items != json)
            TSTOP_TRY(
                tstop_json_expect(document, &items[i], JSON_STRING, "made of strings in double quotes", err));
        TSTOP_TRY(take_text(document, &items[i], &strings[i], err));
    }
    *out = (tstop_strings){strings, count};
    return TSTOP_OK;
}

tstop_status tstop_json_numbers(tstop_document *document, const tstop_json *json, tstop_numbers *out,
                                tstop_error *err) {
    if (!json) return TSTOP_OK;
    size_t count;
    const tstop_json *items = tstop_json_items(json, &count);
    TSTOP_TRY(check_not_empty(document, json, count, err));
    double *numbers = tstop_arena_new(&document->arena, double, count);
    if (!numbers) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        TSTOP_TRY(tstop_json_real(document, &items[i], -HUGE_VAL, &numbers[i], err));
    *out = (tstop_numbers){numbers, count};
    return TSTOP_OK;
}

tstop_status tstop_json_choice(const tstop_document *document, const tstop_json *json,
                               const char *const *words, int *out, tstop_error *err) {
    if (!json) return TSTOP_OK;
    const char *word = "";
    TSTOP_TRY(tstop_json_string(document, json, &word, err));
    for (*out = 0; words[*out]; ++*out)
        if (strcmp(words[*out], word) == 0) return TSTOP_OK;
    tstop_error_set(err, TSTOP_NOT_FOUND, "%s cannot be \"%.100s\"", json->key, word);
    for (size_t i = 0; words[i]; i++)
        tstop_error_append(err, "%s\"%s\"", i == 0 ? ". Use " : words[i + 1] ? ", " : " or ", words[i]);
    return tstop_json_blame(document, json, tstop_error_status(err), err);
}

tstop_status tstop_json_exclusive(const tstop_document *document, const tstop_json *object, const char *one,
                                  const char *other, tstop_error *err) {
    const tstop_json *second = tstop_json_member(object, other);
    if (!second || !tstop_json_member(object, one)) return TSTOP_OK;
    return tstop_fail_at(document, second->key_offset, err, TSTOP_INVALID,
                         "%s has both \"%s\" and \"%s\". Keep one of the two", object->key, one, other);
}

bool tstop_is_among(const char *word, const char *const *words) {
    while (*words && strcmp(*words, word) != 0) words++;
    return *words != NULL;
}
