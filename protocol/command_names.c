#include "protocol/command_names.h"

#include <string.h>

#include "base/nearest.h"

/* What follows `first` and a space in `name`, or NULL. */
static const char *second_word(const char *name, const char *first) {
    size_t length = strlen(first);
    return strncmp(name, first, length) == 0 && name[length] == ' ' ? name + length + 1 : NULL;
}

static bool spells(const char *name, const char *first, const char *second) {
    if (!second) return strcmp(name, first) == 0;
    const char *rest = second_word(name, first);
    return rest && strcmp(rest, second) == 0;
}

static bool any_spells(const char *const *names, const char *first, const char *second) {
    for (; *names; names++)
        if (spells(*names, first, second)) return true;
    return false;
}

/* Outside the stepper, a name of the stepper that means nothing else still finds its command. */
static const tstop_command *look_up(const char *first, const char *second, tstop_screen screen) {
    const tstop_command *plain = NULL, *in_stepper = NULL;
    for (const tstop_command *each = tstop_commands; each < tstop_commands + TSTOP_COMMAND_COUNT; each++) {
        if (spells(each->name, first, second) || any_spells(each->aliases, first, second)) plain = each;
        if (any_spells(each->stepper_aliases, first, second)) in_stepper = each;
        if (screen == TSTOP_SCREEN_PROFILER && any_spells(each->profiler_aliases, first, second)) return each;
    }
    return in_stepper && (screen == TSTOP_SCREEN_STEPPER || !plain) ? in_stepper : plain;
}

const tstop_command *tstop_command_match(const tstop_words *words, tstop_screen screen, size_t *used) {
    for (*used = words->count < 2 ? words->count : 2; *used > 0; --*used) {
        const char *second = *used == 2 ? words->items[1].text : NULL;
        const tstop_command *command = look_up(words->items[0].text, second, screen);
        if (command) return command;
    }
    return NULL;
}

tstop_status tstop_command_find(const char *name, tstop_screen screen, const tstop_command **out,
                                tstop_error *err) {
    *out = look_up(name, NULL, screen);
    return *out ? TSTOP_OK : tstop_command_fail_unknown(name, err);
}

bool tstop_command_is_under(const tstop_command *command, const char *family) {
    for (const char *const *alias = command->aliases; *alias; alias++)
        if (second_word(*alias, family)) return true;
    return second_word(command->name, family) != NULL;
}

/* tfdbg's curses screen had keys for what a browser or a pager does by itself. */
static const char *instead_of_screen_key(const char *name) {
    if (name[0] == '/') return "Search the output with the browser's Find, or with / in the pager";
    if (name[0] == '@') return "To see one element, give its index to pt, as in pt TENSOR[3, 4]";
    if (strcmp(name, "prev") == 0 || strcmp(name, "next") == 0)
        return "Earlier output stays above: scroll to it. To look at the stop before this one, type lt "
               "--stop -1";
    return NULL;
}

static bool list_sub_commands(const char *family, tstop_error *err) {
    size_t count = 0;
    tstop_error_set(err, TSTOP_INVALID, "%.100s needs one of these after it:", family);
    for (const tstop_command *each = tstop_commands; each < tstop_commands + TSTOP_COMMAND_COUNT; each++) {
        const char *space = strchr(each->name, ' ');
        if (space && tstop_command_is_under(each, family))
            tstop_error_append(err, "%s%s", count++ > 0 ? "," : "", space);
    }
    return count > 0;
}

bool tstop_command_works_in(const tstop_command *command, const char *state) {
    for (const char *const *name = command->states; *name; name++)
        if (strcmp(*name, state) == 0) return true;
    return false;
}

tstop_status tstop_command_fail_unknown(const char *name, tstop_error *err) {
    const char *instead = instead_of_screen_key(name);
    if (instead)
        return tstop_fail(err, TSTOP_UNSUPPORTED, "%.100s belongs to tfdbg's curses screen. %s", name,
                          instead);
    if (list_sub_commands(name, err)) return tstop_error_status(err);
    tstop_nearest nearest = {.typed = name};
    for (const tstop_command *each = tstop_commands; each < tstop_commands + TSTOP_COMMAND_COUNT; each++) {
        tstop_nearest_offer(&nearest, each->name);
        for (const char *const *alias = each->aliases; *alias; alias++) tstop_nearest_offer(&nearest, *alias);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no command \"%.100s\"%s", name, nearest.best ? "" : ".");
    (void)tstop_nearest_suggest(&nearest, err);
    tstop_error_append(err, " Type help for the list");
    return tstop_error_status(err);
}
