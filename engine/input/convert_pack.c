/* Checks stored values, and packs them into a row. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/log.h"
#include "engine/input/convert.h"
#include "engine/vector/convert.h"
#include "engine/vector/isa.h"

enum { CHUNK = 256, SHOWN_BYTES = 80 };

TSTOP_VECTORIZED(narrow, (const uint8_t *values, int32_t *out, size_t count, uint64_t *all_bits),
                 (values, out, count, all_bits)) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;
    uint64_t bits = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(| : bits)) {
        uint64_t value = ((const unaligned *)values)[i];
        bits |= value + 0x80000000U;
        out[i] = (int32_t)value;
    }
    *all_bits = bits;
}

static bool is_int32(const uint8_t *values, int32_t *out, size_t count) {
    uint64_t bits = 0;
    narrow(values, out, count, &bits);
    return bits >> 32 == 0;
}

static tstop_status check_exact(tstop_dtype to, const void *after, tstop_dtype from, const void *before,
                                size_t count, tstop_error *err) {
    double given[CHUNK], held[CHUNK];
    tstop_convert(TSTOP_F64, given, from, before, count);
    tstop_convert(TSTOP_F64, held, to, after, count);
    for (size_t i = 0; i < count; i++)
        if (given[i] != held[i])
            return tstop_fail(err, TSTOP_RANGE,
                              "it holds %.15g, which %s cannot. Correct the value, or choose another dtype",
                              given[i], tstop_dtype_name(to));
    return TSTOP_OK;
}

static tstop_status check_classes(size_t classes, tstop_dtype from, const void *values, size_t count,
                                  double least, tstop_error *err) {
    double labels[CHUNK];
    tstop_convert(TSTOP_F64, labels, from, values, count);
    for (size_t i = 0; i < count; i++)
        if (!(labels[i] >= least && labels[i] < (double)classes && labels[i] == (int32_t)labels[i]))
            return tstop_fail(
                err, TSTOP_RANGE,
                "it holds %g, which is not a class from 0 to %zu. Set one_hot to the number of classes",
                labels[i], classes - 1);
    return TSTOP_OK;
}

/* `values` need not be aligned. `least_class` is -1 where a one-hot row may be all zeros. */
static tstop_status put_numbers(const tstop_converter *converter, uint8_t *out, tstop_dtype from,
                                const uint8_t *values, size_t count, double least_class, tstop_error *err) {
    tstop_dtype to = converter->packed;
    size_t from_size = tstop_dtype_size(from), to_size = tstop_dtype_size(to);
    if (count == 0) return TSTOP_OK;
    if (!converter->classes) {
        if (from == to) memcpy(out, values, count * to_size);
        if (from == to || (from == TSTOP_I64 && to == TSTOP_I32 && is_int32(values, (void *)out, count)))
            return TSTOP_OK;
    }
    for (size_t done = 0; done < count; done += CHUNK) {
        uint64_t aligned[CHUNK];
        size_t length = tstop_size_min(CHUNK, count - done);
        const void *chunk = values + done * from_size;
        if ((uintptr_t)chunk & (from_size - 1)) chunk = memcpy(aligned, chunk, length * from_size);
        tstop_convert(to, out + done * to_size, from, chunk, length);
        if (converter->classes)
            TSTOP_TRY(check_classes(converter->classes, from, chunk, length, least_class, err));
        else if (!tstop_dtype_is_float(to) && to != TSTOP_BOOL)
            TSTOP_TRY(check_exact(to, out + done * to_size, from, chunk, length, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_convert_plan_pad(tstop_converter *converter, tstop_error *err) {
    return put_numbers(converter, (uint8_t *)&converter->pad, TSTOP_F64,
                       (const uint8_t *)&converter->as.pad_value, 1, -1, err);
}

static tstop_status put_id(const tstop_converter *converter, uint8_t *out, int32_t id, tstop_error *err) {
    return put_numbers(converter, out, TSTOP_I32, (const uint8_t *)&id, 1, -1, err);
}

static tstop_status put_word(const tstop_converter *converter, const tstop_column *column, uint8_t *out,
                             tstop_byte_string word, tstop_text *scratch, tstop_error *err) {
    int32_t id;
    TSTOP_TRY(tstop_vocabulary_id(&converter->vocabulary, word, scratch, &id, err));
    if (id < 0)
        tstop_warn_once(column->key,
                        "words that the vocabulary lacks count as none of its own, such as \"%.*s\"",
                        (int)tstop_size_min(word.length, SHOWN_BYTES), word.bytes);
    return put_id(converter, out, id, err);
}

/* A number stands for the name of its class, or else for its digits. */
static tstop_byte_string word_at(const tstop_column *column, const tstop_stored_value *value, size_t index,
                                 char digits[static 32]) {
    if (value->is_text) return ((const tstop_byte_string *)value->data)[index];
    size_t size = tstop_dtype_size(value->dtype);
    uint64_t element = 0;
    memcpy(&element, (const uint8_t *)value->data + index * size, size);
    int64_t whole;
    double number;
    tstop_convert(TSTOP_I64, &whole, value->dtype, &element, 1);
    tstop_convert(TSTOP_F64, &number, value->dtype, &element, 1);
    if (number != (double)whole)
        return (tstop_byte_string){digits, (size_t)snprintf(digits, 32, "%g", number)};
    if (column->stored && (uint64_t)whole < column->stored->class_names.count) {
        const char *name = column->stored->class_names.items[whole];
        return (tstop_byte_string){name, strlen(name)};
    }
    return (tstop_byte_string){digits, (size_t)snprintf(digits, 32, "%" PRId64, whole)};
}

static tstop_status put_value(const tstop_converter *converter, const tstop_column *column, uint8_t *out,
                              const tstop_stored_value *value, size_t count, tstop_text *scratch,
                              tstop_error *err) {
    if (!converter->has_words) return put_numbers(converter, out, value->dtype, value->data, count, 0, err);
    for (size_t i = 0; i < count; i++, out += tstop_dtype_size(converter->packed)) {
        char digits[32];
        TSTOP_TRY(put_word(converter, column, out, word_at(column, value, i, digits), scratch, err));
    }
    return TSTOP_OK;
}

static bool has_stand_in(const tstop_converter *converter) {
    const tstop_conversion *as = &converter->as;
    return as->defaults.count || as->default_word ||
           (converter->has_words && as->unknown != TSTOP_UNKNOWN_FAILS);
}

static tstop_status put_stand_in(const tstop_converter *converter, uint8_t *out, size_t first, size_t count,
                                 tstop_text *scratch, tstop_error *err) {
    const tstop_conversion *as = &converter->as;
    if (!has_stand_in(converter))
        return tstop_fail(err, TSTOP_INVALID, "it has no value. Fill it in, or give the feature a default");
    if (as->defaults.count)
        return tstop_context(err,
                             put_numbers(converter, out, TSTOP_F64,
                                         (const uint8_t *)(as->defaults.items + first), count, -1, err),
                             "its default");
    for (size_t i = 0; i < count; i++, out += tstop_dtype_size(converter->packed))
        TSTOP_TRY(as->default_word
                      ? put_word(converter, converter->columns, out,
                                 (tstop_byte_string){as->default_word, strlen(as->default_word)}, scratch,
                                 err)
                      : put_id(converter, out, tstop_vocabulary_unknown_id(&converter->vocabulary), err));
    return TSTOP_OK;
}

/* Leaves numbers, words, or an absent value. */
static tstop_status interpret(const tstop_converter *converter, tstop_stored_value *value, tstop_error *err) {
    tstop_dtype raw = converter->as.raw;
    if (raw && value->dtype)
        return tstop_fail(err, TSTOP_INVALID, "it holds numbers, and raw is for bytes. Remove raw");
    if (!value->is_text || converter->has_words) return TSTOP_OK;
    if (!raw)
        return tstop_fail(
            err, TSTOP_INVALID,
            "it holds text. Give the feature a vocabulary, or set raw if the bytes are numbers");
    if (value->count != 1)
        return tstop_fail(err, TSTOP_INVALID, "it holds %zu strings of bytes, and raw needs one",
                          value->count);
    const tstop_byte_string *bytes = value->data;
    if (bytes->length % tstop_dtype_size(raw))
        return tstop_fail(err, TSTOP_INVALID, "its %zu bytes are no whole number of %s values", bytes->length,
                          tstop_dtype_name(raw));
    *value = (tstop_stored_value){
        .dtype = raw, .count = bytes->length / tstop_dtype_size(raw), .data = bytes->bytes};
    return TSTOP_OK;
}

static bool is_absent(const tstop_stored_value *value) {
    return !value->dtype && !value->is_text;
}

static tstop_status pack_column(const tstop_converter *converter, const tstop_column *column, size_t first,
                                tstop_stored_value value, uint8_t *out, tstop_text *scratch,
                                tstop_error *err) {
    const tstop_conversion *as = &converter->as;
    TSTOP_TRY(interpret(converter, &value, err));
    if (is_absent(&value) || (value.count == 0 && !as->pad))
        return put_stand_in(converter, out, first, column->length, scratch, err);
    bool is_short = value.count < column->length;
    if (is_short && !as->pad && as->shape.rank > 0 &&
        value.count * (size_t)as->shape.dims[0] == column->length)
        return tstop_fail(
            err, TSTOP_INVALID,
            "it holds %zu values, and its shape has room for %zu. A shape is that of one record: if "
            "its %zu is the batch size, leave that out. Otherwise correct it, or set pad",
            value.count, column->length, (size_t)as->shape.dims[0]);
    if (is_short ? !as->pad : value.count > column->length && !as->truncate)
        return tstop_fail(err, TSTOP_INVALID,
                          "it holds %zu values, and its shape has room for %zu. Correct the shape, or set %s",
                          value.count, column->length, is_short ? "pad" : "truncate");
    size_t size = tstop_dtype_size(converter->packed);
    for (size_t i = value.count; i < column->length; i++) memcpy(out + i * size, &converter->pad, size);
    return put_value(converter, column, out, &value, is_short ? value.count : column->length, scratch, err);
}

static tstop_status pack_varying(const tstop_converter *converter, tstop_stored_value value, tstop_rows *rows,
                                 tstop_text *scratch, tstop_error *err) {
    TSTOP_TRY(interpret(converter, &value, err));
    uint64_t count = is_absent(&value) ? converter->length : value.count;
    if (count % converter->length)
        return tstop_fail(err, TSTOP_INVALID, "it holds %zu values, and its shape needs a multiple of %zu",
                          value.count, converter->length);
    uint8_t *out = tstop_rows_extend(rows, sizeof count + count * tstop_dtype_size(converter->packed));
    if (!out) return tstop_fail_no_memory(err);
    memcpy(out, &count, sizeof count);
    out += sizeof count;
    return is_absent(&value) ? put_stand_in(converter, out, 0, count, scratch, err)
                             : put_value(converter, converter->columns, out, &value, count, scratch, err);
}

tstop_status tstop_convert_pack(const tstop_converter *converter, const tstop_stored_value *values,
                                tstop_rows *rows, tstop_text *scratch, size_t *column, tstop_error *err) {
    *column = 0;
    if (converter->varies) return pack_varying(converter, values[0], rows, scratch, err);
    size_t size = tstop_dtype_size(converter->packed);
    uint8_t *out = tstop_rows_extend(rows, converter->length * size);
    if (!out) return tstop_fail_no_memory(err);
    for (size_t i = 0, first = 0; i < converter->column_count; first += converter->columns[i++].length) {
        *column = i;
        TSTOP_TRY(pack_column(converter, &converter->columns[i], first, values[i], out + first * size,
                              scratch, err));
    }
    return TSTOP_OK;
}
