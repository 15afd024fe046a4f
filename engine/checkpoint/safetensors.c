#include "engine/checkpoint/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/nearest.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "values are read and written as they lie in memory");

static const char *const formats[TSTOP_DTYPE_LIMIT] = {
    [TSTOP_BOOL] = "BOOL", [TSTOP_U8] = "U8",   [TSTOP_I8] = "I8",   [TSTOP_U16] = "U16",
    [TSTOP_I16] = "I16",   [TSTOP_U32] = "U32", [TSTOP_I32] = "I32", [TSTOP_U64] = "U64",
    [TSTOP_I64] = "I64",   [TSTOP_F16] = "F16", [TSTOP_F32] = "F32", [TSTOP_F64] = "F64"};

static tstop_status fail_cut_off(uint64_t size, uint64_t wanted, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "it is cut off at byte %" PRIu64 ", and should reach byte %" PRIu64,
                      size, wanted);
}

tstop_status tstop_safetensors_read_bytes(const tstop_safetensors *file, uint64_t offset, size_t length,
                                          void *out, tstop_error *err) {
    size_t got;
    TSTOP_TRY(tstop_file_read_at(file->fd, offset, length, out, &got, err));
    return got == length ? TSTOP_OK : fail_cut_off(offset + got, offset + length, err);
}

/* Names what people most often have in place of a safetensors file. */
static tstop_status refuse_other_format(const char *start, tstop_error *err) {
    const char *cause = "it does not start as a safetensors file does";
    if (memcmp(start, "version h", strlen("version h")) == 0)
        cause = "it is a Git LFS pointer, not the weights. Fetch them with git lfs pull";
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\x80\2", 2) == 0)
        cause =
            "it is a zip or a pickle, such as torch.save writes. Convert it with safetensors.torch.save_file";
    return tstop_fail(err, TSTOP_CORRUPT, "%s", cause);
}

tstop_status tstop_safetensors_open(const char *path, tstop_safetensors *file, tstop_error *err) {
    /* Without O_NONBLOCK, opening a pipe would wait for ever. */
    *file = (tstop_safetensors){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat info;
    if (file->fd < 0 || fstat(file->fd, &info) != 0) return tstop_fail_errno(err, errno, "cannot open it");
    if (!S_ISREG(info.st_mode)) return tstop_fail(err, TSTOP_INVALID, "it is not a regular file");
    file->size = (uint64_t)info.st_size;
    if (file->size == 0) return tstop_fail(err, TSTOP_CORRUPT, "it is empty");

    uint64_t length;
    char start[sizeof length + 1];
    TSTOP_TRY(tstop_safetensors_read_bytes(file, 0, sizeof start, start, err));
    if (start[sizeof length] != '{') return refuse_other_format(start, err);
    memcpy(&length, start, sizeof length);
    if (length > file->size - sizeof length)
        return tstop_fail(err, TSTOP_CORRUPT, "it is cut off at byte %" PRIu64 ", inside its header",
                          file->size);
    if (length > TSTOP_SAFETENSORS_MAX_HEADER)
        return tstop_fail(err, TSTOP_CORRUPT, "its header claims %" PRIu64 " bytes, and the limit is %d MiB",
                          length, TSTOP_SAFETENSORS_MAX_HEADER >> 20);
    file->header = calloc(length + 1, 1);
    if (!file->header) return tstop_fail_no_memory(err);
    file->header_length = length;
    return tstop_safetensors_read_bytes(file, sizeof length, length, file->header, err);
}

static bool is_list_of_sizes(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_integer(item) || json_integer_value(item) < 0) return false;
    }
    return json_is_array(list);
}

static tstop_status parse_type(const json_t *shape, tstop_stored_tensor *tensor, tstop_error *err) {
    tensor->is_bfloat16 = strcmp(tensor->format, "BF16") == 0;
    tstop_type type = {.dtype = tensor->is_bfloat16 ? TSTOP_F32 : TSTOP_NO_DTYPE};
    for (size_t i = 0; i < TSTOP_COUNT(formats); i++)
        if (formats[i] && strcmp(formats[i], tensor->format) == 0) type.dtype = (tstop_dtype)i;
    /* Such a tensor is a fault only to whoever wants it. */
    if (!type.dtype || json_array_size(shape) > TSTOP_MAX_RANK) return TSTOP_OK;

    type.shape.rank = (int)json_array_size(shape);
    for (int axis = 0; axis < type.shape.rank; axis++)
        type.shape.dims[axis] = json_integer_value(json_array_get(shape, (size_t)axis));
    size_t bytes;
    if (tstop_type_bytes(&type, &bytes, err) != TSTOP_OK ||
        bytes / (tensor->is_bfloat16 ? 2 : 1) != tensor->bytes)
        return tstop_fail(err, TSTOP_CORRUPT, "its %" PRIu64 " bytes are not those of %s %s", tensor->bytes,
                          tensor->format, tstop_shape_format(&type.shape).text);
    tensor->type = type;
    return TSTOP_OK;
}

static uint64_t data_start(const tstop_safetensors *file) {
    return sizeof(uint64_t) + file->header_length;
}

static tstop_status add_tensor(tstop_safetensors *file, const char *name, const json_t *entry,
                               tstop_error *err) {
    const char *format = json_string_value(json_object_get(entry, "dtype"));
    const json_t *shape = json_object_get(entry, "shape"), *place = json_object_get(entry, "data_offsets");
    json_int_t begin = json_integer_value(json_array_get(place, 0));
    json_int_t end = json_integer_value(json_array_get(place, 1));
    if (!format || !is_list_of_sizes(shape) || !is_list_of_sizes(place) || json_array_size(place) != 2 ||
        end < begin)
        return tstop_fail(err, TSTOP_CORRUPT, "it lacks a valid dtype, shape or data_offsets");
    tstop_stored_tensor *tensor = &file->tensors[file->count];
    *tensor = (tstop_stored_tensor){name, format, .offset = data_start(file) + (uint64_t)begin,
                                    .bytes = (uint64_t)(end - begin)};
    TSTOP_TRY(parse_type(shape, tensor, err));
    return tstop_names_put(&file->by_name, name, file->count++, err);
}

static int compare_places(const void *left, const void *right) {
    const tstop_stored_tensor *a = *(const tstop_stored_tensor *const *)left;
    const tstop_stored_tensor *b = *(const tstop_stored_tensor *const *)right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static tstop_status check_places(const tstop_safetensors *file, const tstop_stored_tensor **order,
                                 tstop_error *err) {
    for (size_t i = 0; i < file->count; i++) order[i] = &file->tensors[i];
    qsort(order, file->count, sizeof(const tstop_stored_tensor *), compare_places);
    uint64_t end = data_start(file);
    for (size_t i = 0; i < file->count; end += order[i++]->bytes)
        if (order[i]->offset != end)
            return tstop_fail(err, TSTOP_CORRUPT,
                              "%s starts at byte %" PRIu64 ", and should at byte %" PRIu64, order[i]->name,
                              order[i]->offset, end);
    if (end > file->size) return fail_cut_off(file->size, end, err);
    if (end == file->size) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "it goes on past its last tensor, which ends at byte %" PRIu64,
                      end);
}

tstop_status tstop_safetensors_parse(tstop_safetensors *file, tstop_error *err) {
    json_error_t problem;
    file->root = json_loadb(file->header, file->header_length, JSON_REJECT_DUPLICATES, &problem);
    if (!file->root && json_error_code(&problem) == json_error_out_of_memory)
        return tstop_fail_no_memory(err);
    if (!file->root) return tstop_fail(err, TSTOP_CORRUPT, "its header is not valid JSON: %s", problem.text);
    file->tensors = calloc(json_object_size(file->root) + 1, sizeof *file->tensors);
    if (!file->tensors) return tstop_fail_no_memory(err);
    const char *name;
    json_t *entry;
    json_object_foreach(file->root, name, entry) {
        if (strcmp(name, TSTOP_SAFETENSORS_METADATA) == 0)
            file->metadata = entry;
        else
            TSTOP_TRY(tstop_context(err, add_tensor(file, name, entry, err), "the tensor %s", name));
    }
    const tstop_stored_tensor **order = calloc(file->count + 1, sizeof(const tstop_stored_tensor *));
    tstop_status status = order ? check_places(file, order, err) : tstop_fail_no_memory(err);
    free(order);
    return status;
}

void tstop_safetensors_close(tstop_safetensors *file) {
    if (file->fd >= 0) (void)close(file->fd); /* nothing was written */
    tstop_names_release(&file->by_name);
    free(file->tensors);
    json_decref(file->root);
    free(file->header);
    *file = (tstop_safetensors){.fd = -1};
}

const tstop_stored_tensor *tstop_safetensors_find(const tstop_safetensors *file, const char *name) {
    size_t position;
    return tstop_names_get(&file->by_name, name, &position) ? &file->tensors[position] : NULL;
}

tstop_status tstop_safetensors_suggest(const tstop_safetensors *file, const char *name, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < file->count; i++) tstop_nearest_offer(&nearest, file->tensors[i].name);
    return tstop_nearest_suggest(&nearest, err);
}

/* A bfloat16 is the upper half of a float32. Going backwards, none is overwritten before it is read. */
static void widen_in_place(char *bytes, size_t count) {
    for (size_t i = count; i-- > 0;) {
        uint16_t upper;
        memcpy(&upper, bytes + i * sizeof upper, sizeof upper);
        uint32_t bits = (uint32_t)upper << 16;
        memcpy(bytes + i * sizeof bits, &bits, sizeof bits);
    }
}

tstop_status tstop_safetensors_read(const tstop_safetensors *file, const tstop_stored_tensor *tensor,
                                    size_t first, size_t count, void *out, tstop_error *err) {
    size_t size = tensor->is_bfloat16 ? sizeof(uint16_t) : tstop_dtype_size(tensor->type.dtype);
    TSTOP_TRY(tstop_safetensors_read_bytes(file, tensor->offset + first * size, count * size, out, err));
    if (tensor->is_bfloat16) widen_in_place(out, count);
    if (tensor->type.dtype == TSTOP_BOOL) /* Kernels assume 0 or 1. */
        for (unsigned char *byte = out; count > 0; count--, byte++) *byte = *byte != 0;
    return TSTOP_OK;
}

json_t *tstop_safetensors_entry(const tstop_type *type, size_t begin, size_t end) {
    json_t *shape = json_array();
    for (int axis = 0; axis < type->shape.rank; axis++) {
        if (json_array_append_new(shape, json_integer(type->shape.dims[axis])) == 0) continue;
        json_decref(shape);
        return NULL;
    }
    return json_pack("{ss so s[II]}", "dtype", formats[type->dtype], "shape", shape, "data_offsets",
                     (json_int_t)begin, (json_int_t)end);
}
