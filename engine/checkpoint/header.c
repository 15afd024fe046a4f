#include "engine/checkpoint/header.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"

/* The checksum of the rest of the header follows, so it can be verified before anything is believed. The
 * safetensors library writes no spaces, so a file that it has rewritten is not taken for a damaged one. */
#define OPENING "{\"" TSTOP_SAFETENSORS_METADATA "\": {\"trainstop.checksum\": \""
#define KEY(name) "trainstop." name
/* In the order of tstop_summary, without the count. */
#define RECORD "{sb sI s[IIIIIoooo]}"

enum { OPENING_LENGTH = sizeof OPENING - 1, CHECKSUM_DIGITS = 8, ALIGNMENT = 8 };

typedef struct {
    char text[CHECKSUM_DIGITS + 1];
} checksum_text;

static checksum_text checksum_header(const char *header, size_t length) {
    size_t skipped = OPENING_LENGTH + CHECKSUM_DIGITS;
    checksum_text out;
    (void)snprintf(out.text, sizeof out.text, "%08" PRIx32,
                   tstop_crc32c(0, header + skipped, length - skipped));
    return out;
}

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* Metadata may hold only text, so JSON goes inside a string. Frees `value`. */
static json_t *as_string(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    json_t *string = json_string(text);
    free(text);
    json_decref(value);
    return string;
}

static json_t *encode_record(const tstop_saved_tensor *tensor) {
    const tstop_summary *s = &tensor->summary;
    json_t *record =
        json_pack(RECORD, "slot", tensor->is_slot, "crc32c", (json_int_t)tensor->checksum, "summary",
                  (json_int_t)s->nan, (json_int_t)s->positive_inf, (json_int_t)s->negative_inf,
                  (json_int_t)s->negative, (json_int_t)s->zero, number_or_null(s->min),
                  number_or_null(s->max), number_or_null(s->mean), number_or_null(s->variance));
    return as_string(record);
}

static json_t *encode_metadata(const tstop_checkpoint_info *info) {
    return json_pack("{so so so ss ss ss}", KEY("version"), json_sprintf("%d", TSTOP_CHECKPOINT_VERSION),
                     KEY("step"), json_sprintf("%" PRId64, info->step), KEY("seed"),
                     json_sprintf("%" PRIu64, info->seed), KEY("cursor"), info->cursor, KEY("build"),
                     info->build, KEY("blas_core"), info->blas_core);
}

static tstop_status add_notes(const tstop_notes *notes, json_t *root, tstop_error *err) {
    if (notes->count == 0) return TSTOP_OK;
    json_t *object = json_object();
    bool failed = false;
    for (size_t i = 0; i < notes->count; i++) {
        json_t *values = json_array();
        for (size_t k = 0; k < notes->items[i].count; k++)
            failed |= json_array_append_new(values, number_or_null(notes->items[i].values[k])) != 0;
        failed |= json_object_set_new(object, notes->items[i].name, values) != 0;
    }
    json_t *metadata = json_object_get(root, TSTOP_SAFETENSORS_METADATA);
    failed |= json_object_set_new(metadata, KEY("notes"), as_string(object)) != 0;
    return failed ? tstop_fail(err, TSTOP_INVALID, "cannot write the notes, whose names must be UTF-8")
                  : TSTOP_OK;
}

static tstop_status add_tensors(const tstop_checkpoint_header *header, json_t *root, tstop_error *err) {
    json_t *metadata = json_object_get(root, TSTOP_SAFETENSORS_METADATA);
    tstop_text key = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < header->count; i++) {
        const tstop_saved_tensor *tensor = &header->tensors[i];
        tstop_text_truncate(&key, 0);
        tstop_text_format(&key, KEY("tensor.%s"), tensor->name);
        if (key.failed || json_object_get(root, tensor->name) ||
            json_object_set_new(metadata, key.bytes, encode_record(tensor)) != 0 ||
            json_object_set_new(root, tensor->name,
                                tstop_safetensors_entry(&tensor->type, tensor->begin, tensor->end)) != 0)
            status = tstop_fail(err, TSTOP_INVALID,
                                "cannot list the variable %s. A name must be UTF-8, and not %s", tensor->name,
                                TSTOP_SAFETENSORS_METADATA);
    }
    tstop_text_release(&key);
    return status;
}

/* `json` starts with the metadata, whose first key the checksum goes before. */
static tstop_status frame(const char *json, tstop_text *out, tstop_error *err) {
    uint64_t length = 0;
    size_t start = out->length + sizeof length;
    tstop_text_append_bytes(out, &length, sizeof length);
    tstop_text_format(out, OPENING "%*s\",%s", CHECKSUM_DIGITS, "", strchr(json + 1, '{') + 1);
    tstop_text_repeat(out, ' ', (0 - out->length) % ALIGNMENT);
    TSTOP_TRY(tstop_text_status(out, err));
    length = out->length - start;
    if (length > TSTOP_SAFETENSORS_MAX_HEADER)
        return tstop_fail(err, TSTOP_LIMIT, "its header would pass the limit of %d MiB. Use fewer variables",
                          TSTOP_SAFETENSORS_MAX_HEADER >> 20);
    memcpy(out->bytes + start - sizeof length, &length, sizeof length);
    memcpy(out->bytes + start + OPENING_LENGTH, checksum_header(out->bytes + start, length).text,
           CHECKSUM_DIGITS);
    return TSTOP_OK;
}

tstop_status tstop_checkpoint_header_encode(const tstop_checkpoint_header *header, tstop_text *out,
                                            tstop_error *err) {
    json_t *root = json_pack("{so}", TSTOP_SAFETENSORS_METADATA, encode_metadata(&header->info));
    if (!root) return tstop_fail(err, TSTOP_INVALID, "cannot write the cursor, which must be UTF-8");
    tstop_status status = add_notes(&header->notes, root, err);
    if (status == TSTOP_OK) status = add_tensors(header, root, err);
    char *json = status == TSTOP_OK ? json_dumps(root, JSON_COMPACT) : NULL;
    if (status == TSTOP_OK) status = json ? frame(json, out, err) : tstop_fail_no_memory(err);
    free(json);
    json_decref(root);
    return status;
}

bool tstop_checkpoint_header_is_ours(const tstop_safetensors *file) {
    return file->header_length >= OPENING_LENGTH + CHECKSUM_DIGITS &&
           memcmp(file->header, OPENING, OPENING_LENGTH) == 0;
}

static tstop_status get_text(const tstop_safetensors *file, const char *key, const char **out,
                             tstop_error *err) {
    *out = json_string_value(json_object_get(file->metadata, key));
    return *out ? TSTOP_OK : tstop_fail(err, TSTOP_CORRUPT, "its metadata lacks %s", key);
}

static tstop_status get_number(const tstop_safetensors *file, const char *key, uint64_t most, uint64_t *out,
                               tstop_error *err) {
    const char *text;
    TSTOP_TRY(get_text(file, key, &text, err));
    errno = 0;
    *out = strtoull(text, NULL, 10);
    if (*text && !text[strspn(text, "0123456789")] && errno == 0 && *out <= most) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "its %s is not a whole number within range", key);
}

static tstop_status decode_info(const tstop_safetensors *file, tstop_checkpoint_info *info,
                                tstop_error *err) {
    uint64_t version, step;
    TSTOP_TRY(get_number(file, KEY("version"), UINT64_MAX, &version, err));
    if (version > TSTOP_CHECKPOINT_VERSION)
        return tstop_fail(err, TSTOP_VERSION,
                          "it has format version %" PRIu64
                          ", and this release reads version %d. Upgrade trainstop",
                          version, TSTOP_CHECKPOINT_VERSION);
    /* Half the range leaves room to train on. */
    TSTOP_TRY(get_number(file, KEY("step"), INT64_MAX / 2, &step, err));
    info->step = (int64_t)step;
    TSTOP_TRY(get_number(file, KEY("seed"), UINT64_MAX, &info->seed, err));
    TSTOP_TRY(get_text(file, KEY("cursor"), &info->cursor, err));
    TSTOP_TRY(get_text(file, KEY("build"), &info->build, err));
    return get_text(file, KEY("blas_core"), &info->blas_core, err);
}

static double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static tstop_status decode_notes(const tstop_safetensors *file, tstop_notes *notes, tstop_error *err) {
    const char *text = json_string_value(json_object_get(file->metadata, KEY("notes"))), *name;
    if (!text) return TSTOP_OK;
    json_t *object = json_loads(text, 0, NULL), *list;
    bool is_valid = json_is_object(object);
    json_object_foreach(object, name, list) {
        double values[TSTOP_MAX_NOTE_VALUES];
        for (size_t i = 0; i < TSTOP_MAX_NOTE_VALUES; i++) values[i] = number_or_nan(json_array_get(list, i));
        is_valid &= tstop_notes_put(notes, name, values, json_array_size(list), err) == TSTOP_OK;
    }
    json_decref(object);
    return is_valid ? TSTOP_OK : tstop_fail(err, TSTOP_CORRUPT, "its %s is not valid", KEY("notes"));
}

static bool decode_record(const char *text, tstop_saved_tensor *tensor) {
    int is_slot;
    json_int_t checksum, counts[5];
    json_t *record = json_loads(text, 0, NULL), *moments[4];
    bool is_valid = json_unpack(record, RECORD, "slot", &is_slot, "crc32c", &checksum, "summary", &counts[0],
                                &counts[1], &counts[2], &counts[3], &counts[4], &moments[0], &moments[1],
                                &moments[2], &moments[3]) == 0;
    if (is_valid) {
        tensor->is_slot = is_slot;
        tensor->checksum = (uint32_t)checksum;
        tensor->summary = (tstop_summary){tstop_shape_count(&tensor->type.shape),
                                          (uint64_t)counts[0],
                                          (uint64_t)counts[1],
                                          (uint64_t)counts[2],
                                          (uint64_t)counts[3],
                                          (uint64_t)counts[4],
                                          number_or_nan(moments[0]),
                                          number_or_nan(moments[1]),
                                          number_or_nan(moments[2]),
                                          number_or_nan(moments[3])};
    }
    json_decref(record);
    return is_valid;
}

static tstop_status decode_tensor(const tstop_safetensors *file, const tstop_stored_tensor *stored,
                                  tstop_text *key, tstop_saved_tensor *tensor, tstop_error *err) {
    size_t begin = stored->offset - sizeof(uint64_t) - file->header_length;
    *tensor = (tstop_saved_tensor){stored->name, stored->type, begin, .end = begin + stored->bytes};
    tstop_text_truncate(key, 0);
    tstop_text_format(key, KEY("tensor.%s"), stored->name);
    TSTOP_TRY(tstop_text_status(key, err));
    const char *text;
    TSTOP_TRY(get_text(file, key->bytes, &text, err));
    if (stored->type.dtype && !stored->is_bfloat16 && decode_record(text, tensor)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "what its header says of %s is not valid", stored->name);
}

tstop_status tstop_checkpoint_header_decode(tstop_safetensors *file, tstop_checkpoint_header *header,
                                            tstop_error *err) {
    if (!tstop_checkpoint_header_is_ours(file))
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "it lacks a checkpoint's metadata. If another tool wrote it, give it as warm_start_from");
    if (memcmp(file->header + OPENING_LENGTH, checksum_header(file->header, file->header_length).text,
               CHECKSUM_DIGITS) != 0)
        return tstop_fail(err, TSTOP_CORRUPT, "its header is damaged: the checksum is wrong");
    /* A later version may have tensors that this one cannot parse, and must not pass for damaged. */
    tstop_status status = tstop_safetensors_parse(file, err);
    if (file->metadata) TSTOP_TRY(decode_info(file, &header->info, err));
    TSTOP_TRY(status);
    TSTOP_TRY(decode_notes(file, &header->notes, err));

    header->tensors = calloc(file->count + 1, sizeof *header->tensors);
    if (!header->tensors) return tstop_fail_no_memory(err);
    header->count = file->count;
    tstop_text key = {0};
    for (size_t i = 0; status == TSTOP_OK && i < file->count; i++)
        status = decode_tensor(file, &file->tensors[i], &key, &header->tensors[i], err);
    tstop_text_release(&key);
    return status;
}
