/* Which command a name means. A sub-command's name has two words. Some names depend on the screen. Commands
 * are those of tstop_commands. */
#ifndef PROTOCOL_COMMAND_NAMES_H
#define PROTOCOL_COMMAND_NAMES_H

#include "protocol/command_table.h"
#include "protocol/words.h"

/* The command that the first one or two words name, or NULL. `used` is how many that took. */
const tstop_command *tstop_command_match(const tstop_words *words, tstop_screen screen, size_t *used);
/* Takes a name or an alias. `*out` is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_command_find(const char *name, tstop_screen screen,
                                               const tstop_command **out, tstop_error *err);
/* Whether `family` is the first of two words that name the command. */
bool tstop_command_is_under(const tstop_command *command, const char *family);
/* `state` is a session's, such as "running". */
bool tstop_command_works_in(const tstop_command *command, const char *state);
/* Fails, and says what to type instead of `name`. */
TSTOP_MUST_USE tstop_status tstop_command_fail_unknown(const char *name, tstop_error *err);

#endif
