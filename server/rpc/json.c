#include "server/rpc/json.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/decimal.h"

json_t *tstop_json_number(double value) {
    if (isfinite(value)) return json_real(value);
    return json_string(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

json_t *tstop_json_float(float value) {
    if (!isfinite(value)) return tstop_json_number(value);
    for (int count = FLT_DIG; count <= FLT_DECIMAL_DIG; count++) {
        double shortened = tstop_decimal_as_double(tstop_decimal_to_digits(value, count));
        if ((float)shortened == value) return json_real(shortened);
    }
    return json_real(value);
}

double tstop_json_to_number(const json_t *value) {
    if (json_is_number(value)) return json_number_value(value);
    const char *text = json_string_value(value);
    if (text && strcmp(text, "Infinity") == 0) return INFINITY;
    if (text && strcmp(text, "-Infinity") == 0) return -INFINITY;
    return NAN;
}

json_t *tstop_json_text_bytes(const char *bytes, size_t length) {
    tstop_text valid = {0};
    tstop_text_append_utf8(&valid, bytes, length);
    json_t *string = valid.failed ? NULL : json_stringn(tstop_text_string(&valid), valid.length);
    tstop_text_release(&valid);
    return string;
}

json_t *tstop_json_text(const char *text) {
    return text ? tstop_json_text_bytes(text, strlen(text)) : json_null();
}

json_t *tstop_json_text_or_null(const char *text) {
    return tstop_json_text(*text ? text : NULL);
}

json_t *tstop_json_texts(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) tstop_json_push(&array, tstop_json_text(texts[i]));
    return array;
}

const char *tstop_json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

void tstop_json_push(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) == 0) return;
    json_decref(*array);
    *array = NULL;
}

void tstop_json_put(json_t **object, const char *key, json_t *item) {
    if (json_object_set_new(*object, key, item) == 0) return;
    json_decref(*object);
    *object = NULL;
}

/* jansson would write 0.1 as 0.10000000000000001, which is why this file has a writer. */
static void write_real(tstop_text *out, double value) {
    int count = DBL_DIG;
    tstop_decimal number = tstop_decimal_to_digits(value, count);
    while (count < DBL_DECIMAL_DIG && tstop_decimal_as_double(number) != value)
        number = tstop_decimal_to_digits(value, ++count);
    int exponent = tstop_decimal_exponent(number);
    bool is_positional = exponent >= -4 && number.places > 0;
    /* One digit stays after the point, as JSON demands, and so that it reads back as a real. */
    number = tstop_decimal_trim(number, is_positional ? 1 : 1 - exponent);
    tstop_text_append(
        out, (is_positional ? tstop_decimal_positional(number) : tstop_decimal_scientific(number, 2)).text);
}

static void write_string(tstop_text *out, const char *bytes, size_t length) {
    tstop_text_append(out, "\"");
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') continue;
        tstop_text_append_bytes(out, bytes + written, i - written);
        written = i + 1;
        if (byte == '\n')
            tstop_text_append(out, "\\n");
        else if (byte < ' ')
            tstop_text_format(out, "\\u%04x", byte);
        else
            tstop_text_append(out, byte == '"' ? "\\\"" : "\\\\");
    }
    tstop_text_append_bytes(out, bytes + written, length - written);
    tstop_text_append(out, "\"");
}

static void write_array(tstop_text *out, const json_t *array) {
    tstop_text_append(out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i) tstop_text_append(out, ",");
        tstop_json_write(out, json_array_get(array, i));
    }
    tstop_text_append(out, "]");
}

static void write_object(tstop_text *out, const json_t *object) {
    const char *key, *separator = "";
    json_t *value;
    tstop_text_append(out, "{");
    json_object_foreach((json_t *)object, key, value) {
        tstop_text_append(out, separator);
        write_string(out, key, strlen(key));
        tstop_text_append(out, ":");
        tstop_json_write(out, value);
        separator = ",";
    }
    tstop_text_append(out, "}");
}

void tstop_json_write(tstop_text *out, const json_t *value) {
    json_type type = value ? json_typeof(value) : JSON_NULL;
    switch (type) {
    case JSON_OBJECT: write_object(out, value); break;
    case JSON_ARRAY: write_array(out, value); break;
    case JSON_STRING: write_string(out, json_string_value(value), json_string_length(value)); break;
    case JSON_INTEGER: tstop_text_format(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value)); break;
    case JSON_REAL: write_real(out, json_real_value(value)); break;
    case JSON_TRUE: tstop_text_append(out, "true"); break;
    case JSON_FALSE: tstop_text_append(out, "false"); break;
    case JSON_NULL: tstop_text_append(out, "null"); break;
    }
}
