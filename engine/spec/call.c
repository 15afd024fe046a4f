/* Converts the arguments of a call for a function's parameters, and builds it. */
#include <string.h>

#include "base/checked.h"
#include "engine/spec/bind.h"
#include "engine/spec/values.h"

enum { MAX_LIST_AS_TENSOR = 4096 };

const tstop_function *tstop_function_named(tstop_library library, const char *name) {
    TSTOP_EACH_FUNCTION (function, library)
        if (strcmp(function->name, name) == 0) return function;
    return NULL;
}

/* Each of these converts a value for one kind of parameter, or returns false. Tensors are made later. */

static bool take_tensor(const tstop_operand *value, tstop_argument *out) {
    (void)out;
    if (value->kind != TSTOP_OPERAND_LIST)
        return value->kind == TSTOP_OPERAND_TENSOR || tstop_operand_is_number(value);
    bool fits = value->count <= MAX_LIST_AS_TENSOR;
    for (size_t i = 0; fits && i < value->count; i++) fits = tstop_operand_is_number(&value->items[i]);
    return fits;
}

static bool take_condition(const tstop_operand *value, tstop_argument *out) {
    return take_tensor(value, out) &&
           tstop_common_dtype(&value, 1, TSTOP_TAKES_TENSOR, TSTOP_F32) == TSTOP_BOOL;
}

static bool take_tensors(const tstop_operand *value, tstop_argument *out) {
    bool fits = value->kind == TSTOP_OPERAND_LIST && value->count > 0 && value->count <= TSTOP_MAX_CONCAT;
    for (size_t i = 0; fits && i < value->count; i++) fits = value->items[i].kind == TSTOP_OPERAND_TENSOR;
    out->list = value;
    return fits;
}

static bool take_number(const tstop_operand *value, tstop_argument *out) {
    out->number = value->number;
    return value->kind == TSTOP_OPERAND_INTEGER || value->kind == TSTOP_OPERAND_FLOAT;
}

static bool take_integer(const tstop_operand *value, tstop_argument *out) {
    if (!take_number(value, out) || !tstop_is_whole(value->number)) return false;
    out->integer = (int64_t)value->number;
    return true;
}

static bool take_flag(const tstop_operand *value, tstop_argument *out) {
    out->integer = value->number != 0;
    return value->kind == TSTOP_OPERAND_BOOL;
}

static bool take_integers(const tstop_operand *value, tstop_argument *out) {
    bool is_list = value->kind == TSTOP_OPERAND_LIST;
    const tstop_operand *items = is_list ? value->items : value;
    out->list = value;
    out->integers.count = is_list ? value->count : 1;
    if (out->integers.count > TSTOP_MAX_RANK) return false;
    for (size_t i = 0; i < out->integers.count; i++) {
        out->is_batch[i] = is_list && items[i].kind == TSTOP_OPERAND_NONE;
        if (!out->is_batch[i] && !take_integer(&items[i], out)) return false;
        out->integers.items[i] = out->is_batch[i] ? TSTOP_ANY : out->integer;
    }
    return true;
}

static bool is_pair(const tstop_operand *value, tstop_argument *out) {
    return value->kind == TSTOP_OPERAND_LIST && value->count == 2 && take_integer(&value->items[0], out) &&
           take_integer(&value->items[1], out);
}

static bool take_pairs(const tstop_operand *value, tstop_argument *out) {
    out->list = value;
    if (take_integer(value, out) || is_pair(value, out)) return true;
    bool fits = value->kind == TSTOP_OPERAND_LIST && value->count <= TSTOP_MAX_RANK;
    for (size_t i = 0; fits && i < value->count; i++) fits = is_pair(&value->items[i], out);
    return fits;
}

static bool take_number_list(const tstop_operand *value, tstop_argument *out) {
    bool fits = value->kind == TSTOP_OPERAND_LIST;
    for (size_t i = 0; fits && i < value->count; i++) fits = take_number(&value->items[i], out);
    out->list = value;
    return fits;
}

static bool take_strings(const tstop_operand *value, tstop_argument *out) {
    bool fits = value->kind == TSTOP_OPERAND_LIST;
    for (size_t i = 0; fits && i < value->count; i++) fits = value->items[i].kind == TSTOP_OPERAND_STRING;
    out->list = value;
    return fits || value->kind == TSTOP_OPERAND_STRING;
}

static bool take_dtype(const tstop_operand *value, tstop_argument *out) {
    tstop_dtype dtype;
    tstop_error ignored;
    if (value->kind != TSTOP_OPERAND_STRING || tstop_dtype_parse(value->text, &dtype, &ignored) != TSTOP_OK)
        return false;
    out->integer = dtype;
    return true;
}

/* Its position among `words` goes to `integer`. */
static bool take_word(const tstop_operand *value, const char *const *words, size_t count,
                      tstop_argument *out) {
    for (size_t i = 0; value->kind == TSTOP_OPERAND_STRING && i < count; i++) {
        out->integer = (int64_t)i;
        if (words[i] && strcmp(words[i], value->text) == 0) return true;
    }
    return false;
}

static bool take_initializer(const tstop_operand *value, tstop_argument *out) {
    bool is_number = take_number(value, out);
    out->initializer =
        is_number ? (tstop_initializer){TSTOP_INIT_CONSTANT, value->number} : value->initializer;
    return is_number || value->kind == TSTOP_OPERAND_INITIALIZER;
}

#define ANY_TENSOR {take_tensor, "a tensor, a number or a list of up to 4096 numbers"}

static const struct {
    bool (*take)(const tstop_operand *value, tstop_argument *out);
    const char *wanted;
} kinds[] = {
    [TSTOP_TAKES_VALUES] = ANY_TENSOR,
    [TSTOP_TAKES_NUMBERS] = ANY_TENSOR,
    [TSTOP_TAKES_FLOATS] = ANY_TENSOR,
    [TSTOP_TAKES_TENSOR] = ANY_TENSOR,
    [TSTOP_TAKES_CONDITION] = {take_condition, "a tensor of bool, such as x > 0"},
    [TSTOP_TAKES_TENSORS] = {take_tensors, "a list of 1 to 256 tensors"},
    [TSTOP_TAKES_NUMBER] = {take_number, "a plain number"},
    [TSTOP_TAKES_INTEGER] = {take_integer, "a whole number"},
    [TSTOP_TAKES_FLAG] = {take_flag, "True or False"},
    [TSTOP_TAKES_INTEGERS] = {take_integers, "a whole number, or a list of up to 12"},
    [TSTOP_TAKES_PAIRS] = {take_pairs, "a whole number, a pair such as (1, 2), or a pair for each axis"},
    [TSTOP_TAKES_NUMBER_LIST] = {take_number_list, "a list of plain numbers"},
    [TSTOP_TAKES_STRINGS] = {take_strings, "a string, or a list of strings"},
    [TSTOP_TAKES_DTYPE] = {take_dtype, "float32, float64, int32, int64, uint8 or bool"},
    [TSTOP_TAKES_INITIALIZER] = {take_initializer,
                                 "a number, or an initializer such as truncated_normal(0.1)"},
};

static bool is_unknown(const tstop_operand *value) {
    for (size_t i = 0; i < tstop_size_min(value->count, MAX_LIST_AS_TENSOR); i++) {
        const tstop_operand *item = &value->items[i];
        if (item->kind == TSTOP_OPERAND_UNKNOWN) return true;
        for (size_t side = 0; item->kind == TSTOP_OPERAND_LIST && item->count == 2 && side < 2; side++)
            if (item->items[side].kind == TSTOP_OPERAND_UNKNOWN) return true;
    }
    return value->kind == TSTOP_OPERAND_UNKNOWN;
}

static tstop_status convert_word(const tstop_binding *b, size_t index, tstop_argument *out,
                                 tstop_error *err) {
    const tstop_parameter *parameter = &b->parameters[index];
    const tstop_operand *value = &b->given[index].value;
    const char *const *words =
        parameter->kind == TSTOP_TAKES_WORD ? parameter->words : tstop_activation_words;
    size_t count = 0;
    while (words[count]) count++;
    if (take_word(value, words, count, out)) return TSTOP_OK;
    *b->error_offset = b->given[index].offset;
    tstop_error_set(err, TSTOP_INVALID, "\"%s\" of %s must be ", parameter->name, b->name);
    for (size_t i = 0; i < count; i++)
        tstop_error_append(err, "%s'%s'", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
    tstop_error_append(err, ", not %s", tstop_operand_describe(value).text);
    return tstop_error_status(err);
}

static tstop_status convert(const tstop_binding *b, size_t index, tstop_argument *out, tstop_error *err) {
    const tstop_parameter *parameter = &b->parameters[index];
    const tstop_operand *value = &b->given[index].value;
    out->is_given = !parameter->is_optional || value->kind != TSTOP_OPERAND_NONE;
    bool is_word = parameter->kind == TSTOP_TAKES_WORD || parameter->kind == TSTOP_TAKES_ACTIVATION;
    if (out->is_given && is_word) return convert_word(b, index, out, err);
    if (!out->is_given || kinds[parameter->kind].take(value, out)) return TSTOP_OK;
    *b->error_offset = b->given[index].offset;
    return tstop_fail(err, TSTOP_INVALID, "\"%s\" of %s must be %s, not %s", parameter->name, b->name,
                      kinds[parameter->kind].wanted, tstop_operand_describe(value).text);
}

static tstop_status make_tensors(const tstop_call_site *site, const tstop_binding *b,
                                 tstop_argument *arguments, tstop_error *err) {
    const tstop_parameter *parameters = b->parameters;
    const tstop_operand *shared[TSTOP_MAX_PARAMETERS] = {0};
    size_t shared_count = 0;
    for (size_t i = 0; i < b->count; i++)
        if (parameters[i].kind <= TSTOP_TAKES_FLOATS) shared[shared_count++] = &b->given[i].value;
    for (size_t i = 0; i < b->count; i++) {
        tstop_parameter_kind kind = parameters[i].kind;
        if (kind > TSTOP_TAKES_CONDITION || !arguments[i].is_given) continue;
        const tstop_operand *value = &b->given[i].value;
        bool is_shared = kind <= TSTOP_TAKES_FLOATS;
        tstop_dtype dtype = tstop_common_dtype(is_shared ? shared : &value, is_shared ? shared_count : 1,
                                               kind, tstop_graph_float_type(site->g));
        if (tstop_operand_to_tensor(site, value, dtype, &arguments[i].tensor, err) == TSTOP_OK) continue;
        *b->error_offset = b->given[i].offset;
        return tstop_error_status(err);
    }
    return TSTOP_OK;
}

tstop_status tstop_function_call(const tstop_call_site *site, const tstop_written *written, size_t count,
                                 tstop_operand *out, size_t *error_offset, tstop_error *err) {
    const tstop_function *function = site->function;
    tstop_binding b = {
        .name = function->name, .parameters = function->parameters, .count = 1, .error_offset = error_offset};
    while (b.count < TSTOP_MAX_PARAMETERS && function->parameters[b.count].name) b.count++;
    TSTOP_TRY(tstop_bind(&b, written, count, err));

    tstop_argument arguments[TSTOP_MAX_PARAMETERS] = {0};
    bool is_known = true;
    for (size_t i = 0; i < b.count; i++) {
        if (is_unknown(&b.given[i].value))
            is_known = false;
        else
            TSTOP_TRY(convert(&b, i, &arguments[i], err));
    }
    if (!is_known) {
        *out = (tstop_operand){.kind = TSTOP_OPERAND_UNKNOWN};
    } else if (!function->build && !function->build_list) {
        *out = (tstop_operand){.kind = TSTOP_OPERAND_INITIALIZER,
                               .initializer = {function->initializer, arguments[0].number}};
    } else {
        TSTOP_TRY(make_tensors(site, &b, arguments, err));
        *out = function->build ? tstop_operand_of_tensor(function->build(site, arguments))
                               : function->build_list(site, arguments);
    }
    return tstop_graph_status(site->g, err);
}
