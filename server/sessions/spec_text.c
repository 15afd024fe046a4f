#include "server/sessions/spec_text.h"

#include "server/rpc/json.h"
#include "server/sessions/describe.h"

#define FOLDER_KEY "data_folder"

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

void tstop_spec_text(json_t *spec, const char *folder, tstop_text *out) {
    json_t *copy = json_copy(spec);
    const json_t *given = json_object_get(spec, FOLDER_KEY);
    if (!given)
        tstop_json_put(&copy, FOLDER_KEY, tstop_json_text(folder));
    else if (json_is_string(given) && json_string_value(given)[0] != '/')
        tstop_json_put(&copy, FOLDER_KEY, json_sprintf("%s/%s", folder, json_string_value(given)));
    if (copy) write_value(copy, 0, out);
    out->failed |= !copy;
    tstop_text_append(out, "\n");
    json_decref(copy);
}
