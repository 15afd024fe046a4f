/* The header of a .npy file: a Python dictionary of three literals. */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "engine/expr/expr.h"
#include "engine/input/npy_array.h"
#include "engine/npy.h"

static const char magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};

enum { NEWEST_VERSION = 3, MAX_TEXT_BYTES = 1 << 20 };

bool tstop_npy_has_magic(const void *head, size_t length) {
    return length >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

static tstop_status damaged(tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "its .npy header is damaged. Save it again with np.save");
}

static tstop_status read_dtype(const tstop_expr *descr, tstop_npy_layout *out, tstop_error *err) {
    if (descr->kind != TSTOP_EXPR_STRING)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "it is a structured array. Save each field as an array of its own, with np.savez");
    const char *text = descr->text;
    if (strlen(text) < 2) return damaged(err);
    out->is_big_endian = text[0] == '>';
    out->kind = text[1];
    if (out->kind == 'O')
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "it holds pickled Python objects. Save it as array.astype(float) or array.astype(str)");
    char *end;
    unsigned long size = strtoul(text + 2, &end, 10);
    out->item_bytes = out->kind == 'U' ? size * 4 : size;
    if (!*end && (out->kind == 'U' || out->kind == 'S') && size > 0 && size <= MAX_TEXT_BYTES)
        return TSTOP_OK;
    for (tstop_dtype dtype = 0; !*end && dtype < TSTOP_DTYPE_LIMIT; dtype++)
        if (tstop_npy_dtype(dtype) == dtype && tstop_dtype_kind(dtype) == out->kind &&
            tstop_dtype_size(dtype) == size)
            out->type.dtype = dtype;
    if (out->type.dtype) return TSTOP_OK;
    return tstop_fail(err, TSTOP_UNSUPPORTED,
                      "its dtype '%.20s' is not a real number or text. Save it as array.astype(float)", text);
}

static tstop_status read_shape(const tstop_expr *tuple, tstop_shape *out, tstop_error *err) {
    if (tuple->kind != TSTOP_EXPR_TUPLE) return damaged(err);
    if (tuple->count > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "it has %zu dimensions, and the limit is %d", tuple->count,
                          TSTOP_MAX_RANK);
    for (size_t i = 0; i < tuple->count; i++) {
        if (tuple->items[i]->kind != TSTOP_EXPR_INTEGER) return damaged(err);
        out->dims[out->rank++] = tuple->items[i]->integer;
    }
    return TSTOP_OK;
}

/* With commas for its colons, the dictionary's inside is a tuple of keys and values, which our parser reads.
 */
static tstop_status parse(char *text, tstop_arena *arena, tstop_npy_layout *out, tstop_error *err) {
    char *open = strchr(text, '{'), *close = strrchr(text, '}');
    if (!open || !close || close < open) return damaged(err);
    *close = '\0';
    for (char *colon = open; (colon = strchr(colon, ':')) != NULL;) *colon = ',';
    const tstop_expr *tree, *descr = NULL, *order = NULL, *shape = NULL;
    size_t ignored;
    if (tstop_expr_parse(open + 1, arena, &tree, &ignored, err) != TSTOP_OK) return damaged(err);
    for (size_t i = 0; i + 1 < tree->count && tree->items[i]->kind == TSTOP_EXPR_STRING; i += 2) {
        const char *key = tree->items[i]->text;
        if (strcmp(key, "descr") == 0) descr = tree->items[i + 1];
        if (strcmp(key, "fortran_order") == 0) order = tree->items[i + 1];
        if (strcmp(key, "shape") == 0) shape = tree->items[i + 1];
    }
    if (!descr || !shape || !order || order->kind != TSTOP_EXPR_BOOL) return damaged(err);
    out->is_fortran = order->integer != 0;
    TSTOP_TRY(read_dtype(descr, out, err));
    return read_shape(shape, &out->type.shape, err);
}

tstop_status tstop_npy_read_layout(tstop_stream *stream, tstop_npy_layout *out, tstop_error *err) {
    *out = (tstop_npy_layout){0};
    uint8_t start[sizeof magic + 2], size[4] = {0};
    TSTOP_TRY(tstop_stream_read(stream, start, sizeof start, err));
    if (!tstop_npy_has_magic(start, sizeof start))
        return tstop_fail(err, TSTOP_INVALID, "it is not in NumPy's .npy format. Save it with np.save");
    int version = start[sizeof magic];
    if (version > NEWEST_VERSION)
        return tstop_fail(err, TSTOP_VERSION,
                          "it has version %d of the .npy format, and %d is the newest that is known", version,
                          NEWEST_VERSION);
    TSTOP_TRY(tstop_stream_read(stream, size, version == 1 ? 2 : 4, err));
    size_t length = (size_t)tstop_little_endian(size, sizeof size);
    if (length > TSTOP_EXPR_MAX_LENGTH) return damaged(err);
    tstop_arena arena = {0};
    char *text = tstop_arena_new(&arena, char, length + 1);
    tstop_status status = text ? tstop_stream_read(stream, text, length, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) status = parse(text, &arena, out, err);
    tstop_arena_release(&arena);
    return status;
}
