#include "server/sessions/spec_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "server/rpc/json.h"

enum { INDENT = 2, MAX_SPREAD_DEPTH = 4 };

static void write_value(json_t *value, size_t depth, tstop_text *out) {
    if (json_object_size(value) == 0 || depth == MAX_SPREAD_DEPTH) {
        tstop_json_write(out, value);
        return;
    }
    const char *key, *separator = "{\n";
    json_t *member;
    json_object_foreach(value, key, member) {
        tstop_text_append(out, separator);
        tstop_text_repeat(out, ' ', (depth + 1) * INDENT);
        json_t *name = json_string(key);
        if (name) tstop_json_write(out, name);
        out->failed |= !name;
        json_decref(name);
        tstop_text_append(out, ": ");
        write_value(member, depth + 1, out);
        separator = ",\n";
    }
    tstop_text_append(out, "\n");
    tstop_text_repeat(out, ' ', depth * INDENT);
    tstop_text_append(out, "}");
}

/* What is malformed is left as it is, for the spec's reader to explain. Returns false when memory runs out.
 */
static bool anchor_input(json_t *input, const char *folder) {
    const char *format = tstop_json_get_text(input, "format");
    if (!format || strcmp(format, "synthetic") == 0) return true;
    const json_t *given = json_object_get(input, "folder");
    if (!given) return json_object_set_new(input, "folder", tstop_json_text(folder)) == 0;
    const char *path = json_string_value(given);
    if (!path || path[0] == '/') return true;
    return json_object_set_new(input, "folder", json_sprintf("%s/%s", folder, path)) == 0;
}

void tstop_spec_text(const json_t *spec, const char *folder, tstop_text *out) {
    json_t *copy = json_deep_copy(spec);
    if (copy && anchor_input(json_object_get(copy, "input"), folder))
        write_value(copy, 0, out);
    else
        out->failed = true;
    tstop_text_append(out, "\n");
    json_decref(copy);
}

/* The key that a line starts with, in its quotes. Returns its length, or 0 if there is none. */
static int find_key(const char *text, unsigned long line, const char **key) {
    for (; line > 1 && text; line--)
        if ((text = strchr(text, '\n'))) text++;
    if (line == 0 || !text) return 0;
    *key = text + strspn(text, " ");
    const char *end = memmem(*key, strcspn(*key, "\n"), "\": ", strlen("\": "));
    return **key == '"' && end ? (int)(end + 1 - *key) : 0;
}

void tstop_spec_text_relocate(const char *text, const char *path, tstop_error *err) {
    const tstop_error original = *err;
    size_t length = strlen(path);
    if (strncmp(original.message, path, length) != 0 || original.message[length] != ':') return;
    const char *place = original.message + length + 1, *key = NULL;
    int key_length = isdigit((unsigned char)*place) ? find_key(text, strtoul(place, NULL, 10), &key) : 0;
    const char *cause = place + strspn(place, "0123456789:");
    if (key_length)
        tstop_error_set(err, original.status, "the spec, at %.*s:%s", key_length, key, cause);
    else
        tstop_error_set(err, original.status, "the spec:%s", cause);
}
