/* Sends each "KEY=VALUE" where it belongs: into the document, or on to the params. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/spec/parts.h"

/* JSON, or a number or a truth as people type them, or else the text itself. */
static json_t *value_of(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    if (value) return value;
    if (strcasecmp(text, "true") == 0) return json_true();
    if (strcasecmp(text, "false") == 0) return json_false();
    char *end;
    double number = strtod(text, &end);
    return end > text && !*end && isfinite(number) ? json_real(number) : json_string_nocheck(text);
}

/* What goes before `key` to make its path in the document. NULL if it is to be a param. */
static const char *section_of(tstop_spec *spec, const char *key) {
    static const char *const sections[] = {"config",      "warm_start_from", "input",   "model", "metrics",
                                           "predictions", "summaries",       "devices", "train", "eval",
                                           "import",      "blocks",          NULL};
    if (tstop_json_member(tstop_json_member(&spec->document.root, "params"), key)) return NULL;
    if (tstop_is_among(key, tstop_spec_config_keys)) return "config.";
    if (tstop_is_among(key, tstop_spec_session_keys)) return "config.session_config.";
    size_t length = strcspn(key, ".");
    if (strncmp(key, "session_config.", strlen("session_config.")) == 0) return "config.";
    for (const char *const *section = sections; *section; section++)
        if (strlen(*section) == length && strncmp(*section, key, length) == 0) return "";
    return NULL;
}

static tstop_status patch(tstop_spec *spec, const char *section, const char *key, const char *override,
                          tstop_error *err) {
    const char *typed = override + strlen(key) + 1;
    /* A new source keeps the spec's patterns and names. */
    bool is_source = strcmp(key, "warm_start_from") == 0 && typed[0] != '{' && strcmp(typed, "null") != 0;
    const char *path =
        tstop_arena_format(&spec->document.arena, "%s%s%s", section, key, is_source ? ".path" : "");
    if (!path) return tstop_fail_no_memory(err);
    return tstop_document_patch(&spec->document, path, value_of(typed), typed, override, err);
}

tstop_status tstop_spec_patch(tstop_spec *spec, const tstop_spec_options *options, tstop_strings *params,
                              tstop_error *err) {
    tstop_document *document = &spec->document;
    TSTOP_TRY(tstop_json_expect(document, &document->root, JSON_OBJECT, "an object", err));
    const char **left = tstop_arena_new(&document->arena, const char *, options->override_count);
    if (!left) return tstop_fail_no_memory(err);
    *params = (tstop_strings){left, 0};
    for (size_t i = 0; i < options->override_count; i++) {
        const char *override = options->overrides[i];
        size_t length = strcspn(override, "=");
        const char *key = tstop_arena_strndup(&document->arena, override, length);
        if (!key) return tstop_fail_no_memory(err);
        const char *section = override[length] ? section_of(spec, key) : NULL;
        size_t prefix = strncmp(key, "params.", strlen("params.")) == 0 ? strlen("params.") : 0;
        if (section)
            TSTOP_TRY(patch(spec, section, key, override, err));
        else
            left[params->count++] = override + prefix;
    }
    if (!options->model_dir) return TSTOP_OK;
    return tstop_document_patch(document, "config.model_dir", json_string_nocheck(options->model_dir),
                                options->model_dir, "the model_dir", err);
}
