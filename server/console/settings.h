/* The console's settings. They are shared by all sessions, and kept in the data folder's console.json. Any
 * worker may call these, which use the disk. */
#ifndef SERVER_CONSOLE_SETTINGS_H
#define SERVER_CONSOLE_SETTINGS_H

#include "server/console/command.h"

enum { TSTOP_DEEPEST_TREE = 1000 };

typedef struct {
    int64_t graph_recursion_depth;
    bool mouse_mode;
} tstop_settings;

typedef enum { TSTOP_SETTING_DEPTH, TSTOP_SETTING_MOUSE } tstop_setting;

TSTOP_MUST_USE tstop_status tstop_settings_read(const tstop_console *console, tstop_settings *out,
                                                tstop_error *err);
/* `value` is as a user typed it. */
TSTOP_MUST_USE tstop_status tstop_settings_change(const tstop_console *console, tstop_setting setting,
                                                  const char *value, tstop_error *err);
/* Completes the reply with the settings. */
TSTOP_MUST_USE tstop_status tstop_settings_show(tstop_console *console, tstop_error *err);

#endif
