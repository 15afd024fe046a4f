#include "protocol/command_line.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"

typedef struct {
    const tstop_command *command;
    char *fields;
    const char *output_path;
    const tstop_word *next, *end;
    uint32_t given;
    tstop_arena *arena;
    tstop_error *err;
} line_parser;

static bool is_flag(const tstop_parameter *parameter) {
    return parameter->name[0] == '-';
}

/* A negative number is a value. */
static bool looks_like_flag(const tstop_word *word) {
    const char *text = word->text;
    return !word->is_quoted && text[0] == '-' && strncmp(text, "-inf", strlen("-inf")) != 0 &&
           (text[1] == '-' || isalpha((unsigned char)text[1]));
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
        if (parser->next == parser->end || looks_like_flag(parser->next) ||
            (parser->next->redirects && !parser->next->text[1]))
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

/* Where an expression may stand, -np.inf is part of it. */
static bool names_flag(const tstop_command *command, const tstop_word *word) {
    if (!looks_like_flag(word)) return false;
    bool takes_rest = false;
    for (size_t i = 0; i < command->parameter_count; i++) takes_rest |= command->parameters[i].takes_rest;
    const char *text = word->text;
    return !takes_rest || text[1] == '-' || !text[2] || find_short_flag(command, text) ||
           find_short_flag(command, (char[]){'-', text[1], '\0'});
}

/* Several words stay as they were typed, with their quotes. */
static tstop_status take_rest(line_parser *parser, const tstop_parameter *argument, const tstop_word *first) {
    const tstop_word *last = first;
    while (parser->next < parser->end && !parser->next->redirects &&
           !names_flag(parser->command, parser->next))
        last = parser->next++;
    if (last == first) return store(parser, argument, first->text);
    const char *text = tstop_arena_strndup(parser->arena, first->start, (size_t)(last->end - first->start));
    return text ? store(parser, argument, text) : tstop_fail_no_memory(parser->err);
}

static tstop_status take_argument(line_parser *parser, const tstop_word *word) {
    for (size_t i = 0; i < parser->command->parameter_count; i++) {
        const tstop_parameter *argument = &parser->command->parameters[i];
        if (is_flag(argument) || parser->given & bit_of(parser, argument)) continue;
        parser->given |= bit_of(parser, argument);
        return argument->takes_rest ? take_rest(parser, argument, word) : store(parser, argument, word->text);
    }
    return tstop_fail(parser->err, TSTOP_INVALID, "%s did not expect \"%.100s\"%s", parser->command->name,
                      word->text, word->text[0] == '[' ? ". A slice follows its tensor with no space" : "");
}

static bool is_number(const char *text) {
    char *end = NULL;
    (void)strtod(text, &end);
    return strpbrk(text, "0123456789") && !*end;
}

static tstop_status take_redirection(line_parser *parser, const char *word) {
    const char *path = word + 1;
    if (*path == '>')
        return tstop_fail(parser->err, TSTOP_INVALID, ">> cannot add to a file. Use > to write one");
    if (!*path && parser->next < parser->end) path = parser->next++->text;
    if (!*path) return tstop_fail(parser->err, TSTOP_INVALID, "> needs the name of a file");
    if (is_number(path) || strchr(path, '`') || parser->next < parser->end)
        return tstop_fail(
            parser->err, TSTOP_INVALID,
            "a > outside quotes writes the output to the file that ends the line, and \"%.100s\" "
            "is not one. To compare, put the expression in quotes",
            path);
    parser->output_path = path;
    return TSTOP_OK;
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
        if (word->redirects)
            TSTOP_TRY(take_redirection(parser, word->text));
        else
            TSTOP_TRY(names_flag(parser->command, word) ? take_flag(parser, word->text)
                                                        : take_argument(parser, word));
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

static tstop_status ask_for_help(const tstop_words *words, tstop_screen screen, tstop_command_line *out,
                                 tstop_error *err) {
    size_t used = 0;
    const tstop_command *command = tstop_command_match(words, screen, &used);
    out->args.help_args.command = command ? command->name : words->items[0].text;
    return tstop_command_find("help", screen, &out->command, err);
}

/* With the sub-commands, for one of which the words may have been meant. */
static void append_usage(const tstop_command *command, tstop_error *err) {
    tstop_error_append(err, "\nUsage: %s", command->usage);
    for (size_t i = 0; i < TSTOP_COMMAND_COUNT; i++)
        if (tstop_command_is_under(&tstop_commands[i], command->name))
            tstop_error_append(err, "\n       %s", tstop_commands[i].usage);
}

tstop_status tstop_command_line_parse(const char *line, tstop_screen screen, tstop_arena *arena,
                                      tstop_command_line *out, tstop_error *err) {
    memset(out, 0, sizeof *out); /* an initialiser would clear only the union's first member */
    tstop_words words;
    TSTOP_TRY(tstop_words_split(line, arena, &words, err));
    if (words.count == 0)
        return tstop_fail(err, TSTOP_INVALID, "the line is empty. Type help for the commands");
    if (asks_for_help(&words)) return ask_for_help(&words, screen, out, err);
    size_t used = 0;
    const tstop_command *command = out->command = tstop_command_match(&words, screen, &used);
    if (!command) return tstop_command_fail_unknown(words.items[0].text, err);
    line_parser parser = {.command = command,
                          .fields = (char *)&out->args,
                          .next = words.items + used,
                          .end = words.items + words.count,
                          .arena = arena,
                          .err = err};
    tstop_status status = parse_parameters(&parser);
    if (status != TSTOP_OK) append_usage(command, err);
    out->output_path = parser.output_path;
    out->given = parser.given;
    if (command->reads_stop)
        memcpy(&out->stop, parser.fields + command->parameters[command->parameter_count - 1].offset,
               sizeof out->stop);
    return status;
}
