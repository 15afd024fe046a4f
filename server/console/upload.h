/* Sends a held job the value of an expression, to replace a tensor with. */
#ifndef SERVER_CONSOLE_UPLOAD_H
#define SERVER_CONSOLE_UPLOAD_H

#include "server/console/command.h"

typedef struct {
    const char *name;
    size_t node, output;
    tstop_type type;
    bool is_assignment; /* for a Change, and not for the stepper */
} tstop_upload_place;

/* The value is broadcast and cast to the place's type. The job then knows it as `*value_id`. */
TSTOP_MUST_USE tstop_status tstop_console_upload(tstop_console *console, const tstop_upload_place *place,
                                                 const char *expression, uint64_t *value_id,
                                                 tstop_error *err);

#endif
