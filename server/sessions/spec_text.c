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

void tstop_spec_text(json_t *spec, tstop_text *out) {
    write_value(spec, 0, out);
    tstop_text_append(out, "\n");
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
