/* It knows the keywords that ENFORCED lists in protocol/generate/methods.py, which refuses any other. */
#include "server/rpc/validate.h"

#include <math.h>
#include <string.h>

#include "base/nearest.h"
#include "base/utf8.h"
#include "server/rpc/json.h"

enum { LONGEST_QUOTE = 60 };

static const char *name_of(const json_t *object) {
    return tstop_json_get_text(object, "name");
}

/* "type" is one name or a list of names. Returns NULL past the end. */
static const char *type_at(const json_t *schema, size_t index) {
    const json_t *type = json_object_get(schema, "type");
    return json_string_value(json_is_array(type) ? json_array_get(type, index) : index ? NULL : type);
}

static bool has_type(const json_t *schema, const char *name) {
    for (size_t i = 0; type_at(schema, i); i++)
        if (strcmp(type_at(schema, i), name) == 0) return true;
    return false;
}

static bool is_whole(const json_t *value) {
    double number = json_real_value(value);
    return json_is_real(value) && number == trunc(number) && fabs(number) <= 0x1p53;
}

static bool fits_type(const json_t *schema, const json_t *value) {
    if (!type_at(schema, 0)) return true;
    if (json_is_number(value))
        return has_type(schema, "number") ||
               (has_type(schema, "integer") && (json_is_integer(value) || is_whole(value)));
    return !json_is_null(value) && has_type(schema, json_is_string(value)   ? "string"
                                                    : json_is_object(value) ? "object"
                                                    : json_is_array(value)  ? "array"
                                                                            : "boolean");
}

/* NaN if there is none, so that every comparison with it is false. */
static double bound(const json_t *schema, const char *keyword) {
    return tstop_json_to_number(json_object_get(schema, keyword));
}

static bool fits_bounds(const json_t *schema, const json_t *value) {
    if (json_is_string(value))
        return !((double)tstop_utf8_count(json_string_value(value), strlen(json_string_value(value))) >
                 bound(schema, "maxLength"));
    double number = json_number_value(value);
    return !json_is_number(value) ||
           !(number < bound(schema, "minimum") || number > bound(schema, "maximum") ||
             number <= bound(schema, "exclusiveMinimum"));
}

static bool fits(const json_t *schema, const json_t *value) {
    const json_t *choices = json_object_get(schema, "anyOf"), *constants = json_object_get(schema, "enum");
    bool is_among = !choices && !constants;
    for (size_t i = 0; i < json_array_size(choices); i++) is_among |= fits(json_array_get(choices, i), value);
    for (size_t i = 0; i < json_array_size(constants); i++)
        is_among |= json_equal(json_array_get(constants, i), value) != 0;
    const json_t *items = json_object_get(schema, "items");
    for (size_t i = 0; items && i < json_array_size(value); i++)
        if (!fits(items, json_array_get(value, i))) return false;
    return is_among && fits_type(schema, value) && fits_bounds(schema, value);
}

static void describe_bound(const json_t *schema, const char *keyword, const char *words, tstop_text *out) {
    if (!json_object_get(schema, keyword)) return;
    tstop_text_format(out, ", %s %.15g", words, bound(schema, keyword));
}

/* Such as `a number, above 0 or "never"`. */
static void describe(const json_t *schema, tstop_text *out) {
    const json_t *choices = json_object_get(schema, "anyOf"), *constants = json_object_get(schema, "enum");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        if (i) tstop_text_append(out, ", or ");
        describe(json_array_get(choices, i), out);
    }
    for (size_t i = 0; i < json_array_size(constants); i++) {
        if (i) tstop_text_append(out, " or ");
        tstop_json_write(out, json_array_get(constants, i));
    }
    for (size_t i = 0; !constants && type_at(schema, i); i++) {
        const char *type = type_at(schema, i);
        tstop_text_format(out, "%s%s %s", i ? " or " : "", strchr("aeiou", type[0]) ? "an" : "a", type);
    }
    describe_bound(schema, "minimum", "at least", out);
    describe_bound(schema, "exclusiveMinimum", "above", out);
    describe_bound(schema, "maximum", "at most", out);
    describe_bound(schema, "maxLength", "of length at most", out);
    if (!json_object_get(schema, "items")) return;
    tstop_text_append(out, " whose every item is ");
    describe(json_object_get(schema, "items"), out);
}

static tstop_status fail_misfit(const json_t *param, const json_t *value, tstop_error *err) {
    tstop_text wanted = {0}, given = {0};
    describe(json_object_get(param, "schema"), &wanted);
    tstop_json_write(&given, value);
    tstop_error_set(err, TSTOP_INVALID, "\"%s\" must be %s, not %.*s%s", name_of(param),
                    tstop_text_string(&wanted), LONGEST_QUOTE, tstop_text_string(&given),
                    given.length > LONGEST_QUOTE ? "..." : "");
    const char *purpose = tstop_json_get_text(param, "description");
    if (purpose) tstop_error_append(err, ". %s", purpose);
    tstop_text_release(&wanted);
    tstop_text_release(&given);
    return TSTOP_INVALID;
}

static tstop_status check_param(const json_t *param, json_t *params, tstop_error *err) {
    const char *name = name_of(param);
    const json_t *schema = json_object_get(param, "schema"), *value = json_object_get(params, name);
    json_t *replacement;
    if (value && !json_is_null(value)) {
        if (!fits(schema, value)) return fail_misfit(param, value, err);
        if (!has_type(schema, "integer") || !is_whole(value)) return TSTOP_OK;
        replacement = json_integer((json_int_t)json_real_value(value));
    } else if (json_is_true(json_object_get(param, "required"))) {
        return tstop_fail(err, TSTOP_INVALID, "\"%s\" is missing. %s", name,
                          tstop_json_get_text(param, "description"));
    } else if (json_object_get(schema, "default")) {
        replacement = json_deep_copy(json_object_get(schema, "default"));
    } else {
        (void)json_object_del(params, name);
        return TSTOP_OK;
    }
    return json_object_set_new(params, name, replacement) == 0 ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status check_known(const json_t *declared, const char *name, tstop_error *err) {
    size_t count = json_array_size(declared);
    for (size_t i = 0; i < count; i++)
        if (strcmp(name_of(json_array_get(declared, i)), name) == 0) return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < count; i++) tstop_nearest_offer(&nearest, name_of(json_array_get(declared, i)));
    tstop_error_set(err, TSTOP_INVALID, "there is no parameter \"%.*s\"", LONGEST_QUOTE, name);
    if (nearest.best) return tstop_nearest_suggest(&nearest, err);
    tstop_error_append(err, ". It takes%s", count ? "" : " none");
    for (size_t i = 0; i < count; i++)
        tstop_error_append(err, "%s %s", i ? "," : "", name_of(json_array_get(declared, i)));
    return TSTOP_INVALID;
}

static tstop_status check_all(const json_t *declared, json_t *params, tstop_error *err) {
    const char *name;
    json_t *value;
    json_object_foreach(params, name, value) TSTOP_TRY(check_known(declared, name, err));
    for (size_t i = 0; i < json_array_size(declared); i++)
        TSTOP_TRY(check_param(json_array_get(declared, i), params, err));
    return TSTOP_OK;
}

tstop_status tstop_validate_params(const json_t *method, json_t *params, tstop_error *err) {
    return tstop_context(err, check_all(json_object_get(method, "params"), params, err), "%s",
                         name_of(method));
}
