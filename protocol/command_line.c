#include "protocol/command_line.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "protocol/words.h"

typedef struct {
    const tstop_command *command;
    char *fields;
    const tstop_word *next, *end;
    uint32_t given;
    tstop_arena *arena;
    tstop_error *err;
} line_parser;

/* Ends the message's sentence, with the nearest name if one is close. */
static void end_sentence(const tstop_nearest *nearest, tstop_error *err) {
    if (nearest->best)
        (void)tstop_nearest_suggest(nearest, err);
    else
        tstop_error_append(err, ".");
}

tstop_status tstop_command_find(const char *name, const tstop_command **out, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < TSTOP_COMMAND_COUNT; i++) {
        *out = &tstop_commands[i];
        if (strcmp(name, (*out)->name) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, (*out)->name);
        for (const char *const *alias = (*out)->aliases; *alias; alias++) {
            if (strcmp(name, *alias) == 0) return TSTOP_OK;
            tstop_nearest_offer(&nearest, *alias);
        }
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no command \"%.100s\"", name);
    end_sentence(&nearest, err);
    tstop_error_append(err, " Type help for the list");
    return tstop_error_status(err);
}

static bool is_flag(const tstop_parameter *parameter) {
    return parameter->name[0] == '-';
}

/* A negative number is a value. */
static bool looks_like_flag(const tstop_word *word) {
    const char *text = word->text;
    return !word->is_quoted && text[0] == '-' && (text[1] == '-' || isalpha((unsigned char)text[1]));
}

static uint32_t bit_of(const line_parser *parser, const tstop_parameter *parameter) {
    return UINT32_C(1) << (parameter - parser->command->parameters);
}

static tstop_status parse_integer(const tstop_parameter *parameter, const char *text, int64_t *out,
                                  tstop_error *err) {
    char *end = NULL;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (end == text || *end)
        return tstop_fail(err, TSTOP_INVALID, "%s takes a whole number, not \"%.100s\"", parameter->name,
                          text);
    if (errno == ERANGE || *out < parameter->minimum || *out > parameter->maximum)
        return tstop_fail(err, TSTOP_RANGE, "%s must be from %" PRId64 " to %" PRId64 ", not %.100s",
                          parameter->name, parameter->minimum, parameter->maximum, text);
    return TSTOP_OK;
}

static tstop_status parse_choice(const tstop_parameter *parameter, const char *text, unsigned *out,
                                 tstop_error *err) {
    tstop_nearest nearest = {.typed = text};
    for (*out = 0; parameter->choices[*out]; ++*out) {
        if (strcmp(text, parameter->choices[*out]) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, parameter->choices[*out]);
    }
    tstop_error_set(err, TSTOP_INVALID, "%s takes one of ", parameter->name);
    for (const char *const *choice = parameter->choices; *choice; choice++)
        tstop_error_append(err, "%s, ", *choice);
    tstop_error_append(err, "not \"%.100s\"", text);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status store(const line_parser *parser, const tstop_parameter *parameter, const char *text) {
    void *field = parser->fields + parameter->offset;
    switch (parameter->type) {
    case TSTOP_PARAMETER_BOOLEAN: *(bool *)field = true; break;
    case TSTOP_PARAMETER_STRING: *(const char **)field = text; break;
    case TSTOP_PARAMETER_INTEGER: return parse_integer(parameter, text, field, parser->err);
    case TSTOP_PARAMETER_CHOICE: return parse_choice(parameter, text, field, parser->err);
    }
    return TSTOP_OK;
}

/* `value` is what was attached to the flag, or NULL. */
static tstop_status give_flag(line_parser *parser, const tstop_parameter *flag, const char *value) {
    bool takes_value = flag->type != TSTOP_PARAMETER_BOOLEAN;
    if (value && !takes_value) return tstop_fail(parser->err, TSTOP_INVALID, "%s takes no value", flag->name);
    if (takes_value && !value) {
        if (parser->next == parser->end || looks_like_flag(parser->next))
            return tstop_fail(parser->err, TSTOP_INVALID, "%s needs a value", flag->name);
        value = parser->next++->text;
    }
    parser->given |= bit_of(parser, flag);
    return store(parser, flag, value);
}

static tstop_status no_such_flag(const line_parser *parser, const char *typed) {
    tstop_nearest nearest = {.typed = typed};
    for (size_t i = 0; i < parser->command->parameter_count; i++)
        if (is_flag(&parser->command->parameters[i]) && strlen(typed) > 2)
            tstop_nearest_offer(&nearest, parser->command->parameters[i].name);
    tstop_error_set(parser->err, TSTOP_INVALID, "%s has no flag %.100s", parser->command->name, typed);
    return tstop_nearest_suggest(&nearest, parser->err);
}

static tstop_status take_long_flag(line_parser *parser, char *typed, const char *value) {
    for (char *dash = typed + 2; (dash = strchr(dash, '-'));) *dash = '_';
    const tstop_parameter *found = NULL, *rival = NULL;
    for (size_t i = 0; i < parser->command->parameter_count && typed[2]; i++) {
        const tstop_parameter *flag = &parser->command->parameters[i];
        if (strcmp(flag->name, typed) == 0) return give_flag(parser, flag, value);
        if (strncmp(flag->name, typed, strlen(typed)) == 0) *(found ? &rival : &found) = flag;
    }
    if (rival)
        return tstop_fail(parser->err, TSTOP_INVALID, "%s could be %s or %s", typed, found->name,
                          rival->name);
    return found ? give_flag(parser, found, value) : no_such_flag(parser, typed);
}

static const tstop_parameter *find_short_flag(const tstop_command *command, const char *name) {
    for (size_t i = 0; i < command->parameter_count; i++) {
        const tstop_parameter *flag = &command->parameters[i];
        if (flag->short_name && strcmp(flag->short_name, name) == 0) return flag;
    }
    return NULL;
}

/* Several flags of one letter in one word. The first that takes a value takes the rest of the word. */
static tstop_status take_joined_flags(line_parser *parser, const char *word) {
    for (const char *letter = word + 1; *letter; letter++) {
        const tstop_parameter *flag = find_short_flag(parser->command, (char[]){'-', *letter, '\0'});
        if (!flag) return no_such_flag(parser, word);
        if (flag->type != TSTOP_PARAMETER_BOOLEAN)
            return give_flag(parser, flag, letter[1] ? letter + 1 : NULL);
        TSTOP_TRY(give_flag(parser, flag, NULL));
    }
    return TSTOP_OK;
}

static tstop_status take_flag(line_parser *parser, const char *word) {
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    char *name = tstop_arena_strndup(parser->arena, word, length);
    if (!name) return tstop_fail_no_memory(parser->err);
    if (word[1] == '-') return take_long_flag(parser, name, value);
    const tstop_parameter *flag = find_short_flag(parser->command, name);
    return flag ? give_flag(parser, flag, value) : take_joined_flags(parser, word);
}

static tstop_status take_argument(line_parser *parser, const char *word) {
    for (size_t i = 0; i < parser->command->parameter_count; i++) {
        const tstop_parameter *argument = &parser->command->parameters[i];
        if (is_flag(argument) || parser->given & bit_of(parser, argument)) continue;
        parser->given |= bit_of(parser, argument);
        return store(parser, argument, word);
    }
    return tstop_fail(parser->err, TSTOP_INVALID, "%s did not expect \"%.100s\"%s", parser->command->name,
                      word, word[0] == '[' ? ". A slice follows its tensor with no space" : "");
}

static const char *first_name(const line_parser *parser, uint32_t parameters) {
    return parser->command->parameters[__builtin_ctz(parameters)].name;
}

static tstop_status complete(const line_parser *parser, const tstop_parameter *parameter) {
    if (!(parser->given & bit_of(parser, parameter))) {
        if (parameter->is_required)
            return tstop_fail(parser->err, TSTOP_INVALID, "%s needs %s", parser->command->name,
                              parameter->name);
        return parameter->default_value ? store(parser, parameter, parameter->default_value) : TSTOP_OK;
    }
    uint32_t clashing = parameter->excludes & parser->given, missing = parameter->only_with & ~parser->given;
    if (clashing)
        return tstop_fail(parser->err, TSTOP_INVALID, "%s cannot go with %s", parameter->name,
                          first_name(parser, clashing));
    if (missing)
        return tstop_fail(parser->err, TSTOP_INVALID, "%s works only with %s", parameter->name,
                          first_name(parser, missing));
    return TSTOP_OK;
}

static tstop_status parse_parameters(line_parser *parser) {
    while (parser->next < parser->end) {
        const tstop_word *word = parser->next++;
        TSTOP_TRY(looks_like_flag(word) ? take_flag(parser, word->text) : take_argument(parser, word->text));
    }
    for (size_t i = 0; i < parser->command->parameter_count; i++)
        TSTOP_TRY(complete(parser, &parser->command->parameters[i]));
    return TSTOP_OK;
}

static bool asks_for_help(const tstop_words *words) {
    for (const tstop_word *word = words->items; word < words->items + words->count; word++)
        if (!word->is_quoted && (strcmp(word->text, "-h") == 0 || strcmp(word->text, "--help") == 0))
            return true;
    return false;
}

tstop_status tstop_command_line_parse(const char *line, tstop_arena *arena, tstop_command_line *out,
                                      tstop_error *err) {
    memset(out, 0, sizeof *out); /* an initialiser would clear only the union's first member */
    tstop_words words;
    TSTOP_TRY(tstop_words_split(line, arena, &words, err));
    if (words.count == 0)
        return tstop_fail(err, TSTOP_INVALID, "the line is empty. Type help for the commands");
    TSTOP_TRY(tstop_command_find(words.items[0].text, &out->command, err));
    if (asks_for_help(&words)) {
        out->args.help_args.command = out->command->name;
        return tstop_command_find("help", &out->command, err);
    }
    line_parser parser = {.command = out->command,
                          .fields = (char *)&out->args,
                          .next = words.items + 1,
                          .end = words.items + words.count,
                          .arena = arena,
                          .err = err};
    tstop_status status = parse_parameters(&parser);
    if (status != TSTOP_OK) tstop_error_append(err, "\nUsage: %s", out->command->usage);
    return status;
}
