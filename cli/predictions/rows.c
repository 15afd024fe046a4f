#include "predictions/rows.h"

#include <math.h>
#include <string.h>

#include "server/rpc/json.h"

#define UNKNOWN_WORD "(unknown)"

static size_t row_size(const cli_columns *columns, const cli_column *column) {
    return tstop_shape_count(&column->values.type.shape) / columns->rows;
}

static const char *word_at(const cli_column *column, int64_t position) {
    return (uint64_t)position < column->words.count ? column->words.items[position] : UNKNOWN_WORD;
}

/* Whether its words stand for the elements of a row, such as the probability of each class. */
static bool has_named_elements(const cli_column *column) {
    const tstop_type *type = &column->values.type;
    if (column->words.count == 0 || !tstop_dtype_is_float(type->dtype) || type->shape.rank != 2) return false;
    size_t width = (size_t)type->shape.dims[1];
    return width == column->words.count || width == column->words.count + 1;
}

static bool has_word_values(const cli_column *column) {
    return column->words.count > 0 && !tstop_dtype_is_float(column->values.type.dtype);
}

static int64_t integer_at(const tstop_tensor *values, size_t position) {
    if (values->type.dtype == TSTOP_I64) return ((const int64_t *)values->data)[position];
    return (int64_t)tstop_tensor_get(values, position);
}

static json_t *element_json(const cli_column *column, size_t position) {
    const tstop_tensor *values = &column->values;
    if (has_word_values(column)) return tstop_json_text(word_at(column, integer_at(values, position)));
    switch (values->type.dtype) {
    case TSTOP_F32: return tstop_json_float(((const float *)values->data)[position]);
    case TSTOP_F64: return tstop_json_number(tstop_tensor_get(values, position));
    case TSTOP_BOOL: return json_boolean(integer_at(values, position));
    default: return json_integer(integer_at(values, position));
    }
}

/* Of the axes from `axis` on. It moves `*position` past their elements. */
static json_t *nested_json(const cli_column *column, int axis, size_t *position) {
    const tstop_shape *shape = &column->values.type.shape;
    if (axis == shape->rank) return element_json(column, (*position)++);
    bool is_named = has_named_elements(column);
    json_t *whole = is_named ? json_object() : json_array();
    for (int64_t i = 0; i < shape->dims[axis]; i++) {
        json_t *part = nested_json(column, axis + 1, position);
        if (is_named)
            tstop_json_put(&whole, word_at(column, i), part);
        else
            tstop_json_push(&whole, part);
    }
    return whole;
}

/* Takes over `value`. */
static void append_json(tstop_text *out, json_t *value) {
    if (value) tstop_json_write(out, value);
    out->failed |= !value;
    json_decref(value);
}

tstop_status cli_rows_as_json(const cli_columns *columns, tstop_text *out, tstop_error *err) {
    for (size_t row = 0; row < columns->rows; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < columns->count; i++) {
            const cli_column *column = &columns->items[i];
            size_t position = row * row_size(columns, column);
            tstop_json_put(&object, column->name, nested_json(column, 1, &position));
        }
        append_json(out, object);
        tstop_text_append(out, "\n");
    }
    return tstop_text_status(out, err);
}

/* A class may well be called "-1" or "+", and those stay as they are. */
static bool reads_as_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    if (!text[0] || !strchr("=+-@", text[0])) return false;
    return text[0] == '=' || text[0] == '@' || text[1 + strspn(text + 1, "0123456789.")] != '\0';
}

static void append_cell(tstop_text *out, const char *text, char delimiter) {
    bool is_quoted = strpbrk(text, "\",;\t\r\n") || strchr(text, delimiter);
    if (is_quoted) tstop_text_append(out, "\"");
    if (reads_as_formula(text)) tstop_text_append(out, "'");
    while (*text) {
        size_t length = strcspn(text, "\"");
        tstop_text_append_printable(out, text, length);
        if (text[length]) tstop_text_append(out, "\"\"");
        text += length + (text[length] != '\0');
    }
    if (is_quoted) tstop_text_append(out, "\"");
}

static void append_heading(tstop_text *out, const cli_columns *columns, const cli_column *column,
                           size_t element, char delimiter) {
    tstop_text heading = {0};
    tstop_text_append(&heading, column->name);
    if (has_named_elements(column))
        tstop_text_format(&heading, "_%s", word_at(column, (int64_t)element));
    else if (row_size(columns, column) > 1)
        tstop_text_format(&heading, "_%zu", element);
    append_cell(out, tstop_text_string(&heading), delimiter);
    out->failed |= heading.failed;
    tstop_text_release(&heading);
}

static void append_element(tstop_text *out, const cli_column *column, size_t position, char delimiter) {
    double value = tstop_tensor_get(&column->values, position);
    if (has_word_values(column))
        append_cell(out, word_at(column, integer_at(&column->values, position)), delimiter);
    else if (isfinite(value))
        append_json(out, element_json(column, position));
    else
        tstop_text_append(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

/* The row is -1 for the header. */
static void append_line(tstop_text *out, const cli_columns *columns, int64_t row, char delimiter) {
    size_t cells = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const cli_column *column = &columns->items[i];
        size_t size = row_size(columns, column);
        for (size_t element = 0; element < size; element++) {
            if (cells++) tstop_text_repeat(out, delimiter, 1);
            if (row < 0)
                append_heading(out, columns, column, element, delimiter);
            else
                append_element(out, column, (size_t)row * size + element, delimiter);
        }
    }
    tstop_text_append(out, "\n");
}

tstop_status cli_rows_as_table(const cli_columns *columns, char delimiter, tstop_text *out,
                               tstop_error *err) {
    TSTOP_TRY(cli_columns_check_shapes(columns, err));
    for (int64_t row = columns->rows_before ? 0 : -1; row < (int64_t)columns->rows; row++)
        append_line(out, columns, row, delimiter);
    return tstop_text_status(out, err);
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80) text++;
    return !*text;
}

bool cli_rows_need_unicode(const cli_columns *columns) {
    for (size_t i = 0; i < columns->count; i++) {
        const cli_column *column = &columns->items[i];
        if (!is_ascii(column->name)) return true;
        for (size_t k = 0; k < column->words.count; k++)
            if (!is_ascii(column->words.items[k])) return true;
    }
    return false;
}
