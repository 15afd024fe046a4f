#include "server/console/settings.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"

enum { FILE_VERSION = 1, DEFAULT_DEPTH = 20 };

static pthread_mutex_t change_lock = PTHREAD_MUTEX_INITIALIZER; /* held from reading the file to writing it */

typedef struct {
    char text[PATH_MAX + sizeof "/console.json"];
} settings_path;

static settings_path path_of(const tstop_console *console) {
    settings_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/console.json", tstop_session_data_dir(console->session));
    return path;
}

tstop_status tstop_settings_read(const tstop_console *console, tstop_settings *out, tstop_error *err) {
    *out = (tstop_settings){.graph_recursion_depth = DEFAULT_DEPTH, .mouse_mode = true};
    settings_path path = path_of(console);
    if (access(path.text, F_OK) != 0) return TSTOP_OK;
    json_t *kept = json_load_file(path.text, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(kept, "version"));
    json_int_t depth = json_integer_value(json_object_get(kept, "graph_recursion_depth"));
    out->mouse_mode = !json_is_false(json_object_get(kept, "mouse_mode"));
    json_decref(kept);
    if (version > FILE_VERSION)
        return tstop_fail(err, TSTOP_VERSION, "a later release wrote %s. Use that, or delete the file",
                          path.text);
    if (version != FILE_VERSION || depth < 1 || depth > TSTOP_DEEPEST_TREE)
        return tstop_fail(err, TSTOP_CORRUPT, "%s is damaged. Delete it to get the default settings",
                          path.text);
    out->graph_recursion_depth = depth;
    return TSTOP_OK;
}

static tstop_status parse_depth(const char *value, int64_t *out, tstop_error *err) {
    char *end = NULL;
    *out = strtoll(value, &end, 10);
    if (!*end && *out >= 1 && *out <= TSTOP_DEEPEST_TREE) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE,
                      "graph_recursion_depth takes a whole number from 1 to %d, not \"%.100s\"",
                      TSTOP_DEEPEST_TREE, value);
}

static tstop_status parse_switch(const char *value, bool *out, tstop_error *err) {
    static const char *const words[] = {"false", "true", "off", "on", "no", "yes",
                                        "0",     "1",    "f",   "t",  "n",  "y"};
    for (size_t i = 0; i < TSTOP_COUNT(words); i++) {
        *out = i % 2;
        if (strcasecmp(value, words[i]) == 0) return TSTOP_OK;
    }
    return tstop_fail(err, TSTOP_INVALID, "mouse_mode takes true or false, not \"%.100s\"", value);
}

static tstop_status change(const tstop_console *console, tstop_setting setting, const char *value,
                           tstop_error *err) {
    tstop_settings settings;
    TSTOP_TRY(tstop_settings_read(console, &settings, err));
    TSTOP_TRY(setting == TSTOP_SETTING_MOUSE ? parse_switch(value, &settings.mouse_mode, err)
                                             : parse_depth(value, &settings.graph_recursion_depth, err));
    char text[128];
    (void)snprintf(text, sizeof text,
                   "{\"version\": %d, \"graph_recursion_depth\": %" PRId64 ", \"mouse_mode\": %s}\n",
                   FILE_VERSION, settings.graph_recursion_depth, settings.mouse_mode ? "true" : "false");
    return tstop_file_replace(path_of(console).text, text, strlen(text), 0600, err);
}

tstop_status tstop_settings_change(const tstop_console *console, tstop_setting setting, const char *value,
                                   tstop_error *err) {
    (void)pthread_mutex_lock(&change_lock); /* a default mutex cannot fail */
    tstop_status status = change(console, setting, value, err);
    (void)pthread_mutex_unlock(&change_lock);
    return status;
}

tstop_status tstop_settings_show(tstop_console *console, tstop_error *err) {
    tstop_settings settings;
    TSTOP_TRY(tstop_settings_read(console, &settings, err));
    tstop_page *page = &console->page;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "graph_recursion_depth: %-6" PRId64,
                     settings.graph_recursion_depth);
    tstop_page_line(page, TSTOP_STYLE_DIM, "How deep li -r and lo -r go.");
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "mouse_mode: %-17s", settings.mouse_mode ? "true" : "false");
    tstop_page_line(page, TSTOP_STYLE_DIM, "No effect: the mouse stays with your browser or terminal.");
    console->data = json_pack("{s:I, s:b}", "graph_recursion_depth",
                              (json_int_t)settings.graph_recursion_depth, "mouse_mode", settings.mouse_mode);
    return TSTOP_OK;
}
