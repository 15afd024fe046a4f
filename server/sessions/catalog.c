#include "server/sessions/catalog.h"

#include <glob.h>
#include <string.h>

#include "base/checked.h"
#include "base/file.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MAX_SPEC_BYTES = 1 << 20, MAX_FILES_OF_A_PATTERN = 200 };
static const char *const patterns[] = {"*.json", "examples/*.json", "examples/*/*.json"};

/* NULL for a file that cannot be read as JSON. */
static json_t *read_json(const char *path) {
    tstop_text text = {0};
    tstop_error err;
    json_t *json = NULL;
    if (tstop_file_read(path, MAX_SPEC_BYTES, &text, &err) == TSTOP_OK) {
        const char *start = tstop_text_string(&text);
        if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) start += strlen(BYTE_ORDER_MARK);
        json = json_loads(start, 0, NULL);
    }
    tstop_text_release(&text);
    return json;
}

/* Whether the spec is right is for session.create to say. */
static void offer(const tstop_allowed *allowed, const char *path, json_t **list) {
    tstop_error err;
    json_t *spec = tstop_allowed_check(allowed, path, &err) == TSTOP_OK ? read_json(path) : NULL;
    if (json_object_get(spec, "model") && json_object_get(spec, "input") && json_object_get(spec, "train")) {
        json_t *params = json_object_get(spec, "params");
        tstop_json_push(list, json_pack("{so so so}", "path", tstop_json_text(path), "description",
                                        tstop_json_text(tstop_json_get_text(spec, "description")), "params",
                                        json_is_object(params) ? json_incref(params) : json_object()));
    }
    json_decref(spec);
}

tstop_status tstop_catalog_list(const tstop_registry *registry, json_t **out, tstop_error *err) {
    *out = json_array();
    for (size_t i = 0; *out && i < TSTOP_COUNT(patterns); i++) {
        glob_t found = {0};
        /* A folder that cannot be read offers nothing. */
        if (glob(patterns[i], 0, NULL, &found) == GLOB_NOSPACE) tstop_json_push(out, NULL);
        for (size_t j = 0; j < tstop_size_min(found.gl_pathc, MAX_FILES_OF_A_PATTERN); j++)
            offer(&registry->allowed, found.gl_pathv[j], out);
        globfree(&found);
    }
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}
