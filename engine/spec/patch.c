/* Changes a document's tree after it was read. jansson's own tree stays as the file has it. */
#include <string.h>

#include "engine/spec/document.h"

/* Gives `value`, and all that is in it, the place of `out`. */
static tstop_status wrap(tstop_document *document, json_t *value, int depth, tstop_json *out,
                         tstop_error *err) {
    out->value = value;
    out->count = json_is_object(value) ? json_object_size(value) : json_array_size(value);
    if (out->count == 0) return TSTOP_OK;
    if (depth >= TSTOP_DOCUMENT_MAX_DEPTH)
        return tstop_fail_at(document, out->offset, err, TSTOP_LIMIT, "brackets nest more than %d deep",
                             TSTOP_DOCUMENT_MAX_DEPTH);
    out->children = tstop_arena_new(&document->arena, tstop_json, out->count);
    if (!out->children) return tstop_fail_no_memory(err);
    void *member = json_object_iter(value);
    for (size_t i = 0; i < out->count; i++) {
        out->children[i] = (tstop_json){.key = member ? json_object_iter_key(member) : out->key,
                                        .key_offset = out->offset,
                                        .offset = out->offset,
                                        .line = out->line};
        json_t *child = member ? json_object_iter_value(member) : json_array_get(value, i);
        TSTOP_TRY(wrap(document, child, depth + 1, &out->children[i], err));
        member = json_object_iter_next(value, member);
    }
    return TSTOP_OK;
}

/* The object's count, if it has no such key. */
static size_t position_of(const tstop_json *object, const char *key) {
    size_t position = 0;
    while (position < object->count && strcmp(object->children[position].key, key) != 0) position++;
    return position;
}

static tstop_status append(tstop_document *document, tstop_json *object, const tstop_json *member,
                           tstop_error *err) {
    tstop_json *children = tstop_arena_new(&document->arena, tstop_json, object->count + 1);
    if (!children) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < object->count; i++) children[i] = object->children[i];
    children[object->count++] = *member;
    object->children = children;
    return TSTOP_OK;
}

static void remove_member(tstop_json *object, size_t position) {
    if (position == object->count) return;
    object->count--;
    for (size_t i = position; i < object->count; i++) object->children[i] = object->children[i + 1];
}

/* A warm start or a feature that is a lone path becomes the object that it is short for. */
static tstop_status spell_out(tstop_document *document, tstop_json *json, tstop_error *err) {
    tstop_json path = *json;
    path.key = strcmp(json->key, "warm_start_from") == 0 ? "path" : "train";
    json->value = document->root.value; /* only its type counts */
    json->typed = NULL;
    return append(document, json, &path, err);
}

tstop_status tstop_document_patch(tstop_document *document, const char *path, json_t *value,
                                  const char *typed, const char *label, tstop_error *err) {
    if (!document->patches) document->patches = json_array();
    size_t offset = document->text.length + 1 + json_array_size(document->patches);
    bool is_kept =
        json_array_append_new(document->patches, json_pack("[oo]", json_string_nocheck(label), value)) == 0;
    char *rest = tstop_arena_strdup(&document->arena, path);
    typed = tstop_arena_strdup(&document->arena, typed);
    if (!is_kept || !rest || !typed) return tstop_fail_no_memory(err);

    tstop_json *json = &document->root;
    for (int depth = 0; rest; depth++) {
        bool has_short_form = depth > 0 && (depth == 1 ? strcmp(json->key, "warm_start_from") == 0
                                                       : strncmp(path, "input.", strlen("input.")) == 0);
        if (has_short_form && json_is_string(json->value)) TSTOP_TRY(spell_out(document, json, err));
        if (!json_is_object(json->value))
            return tstop_fail_at(document, offset, err, TSTOP_INVALID,
                                 "%s is not an object, so it has no keys. Set it as a whole", json->key);
        tstop_json member = {.value = document->root.value,
                             .key = strsep(&rest, "."),
                             .key_offset = offset,
                             .offset = offset,
                             .line = json->line};
        size_t position = position_of(json, member.key);
        if (json_is_null(value) && (!rest || position == json->count)) {
            remove_member(json, position);
            return TSTOP_OK;
        }
        if (position == json->count) TSTOP_TRY(append(document, json, &member, err));
        json = &json->children[position];
        if (rest) continue;
        member.line = json->line;
        member.typed = typed;
        *json = member;
        TSTOP_TRY(wrap(document, value, depth, json, err));
    }
    return TSTOP_OK;
}
