/* Turns a subcommand's arguments into its options. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/nearest.h"
#include "cli.h"

/* getopt_long returns this plus the option's position, which no letter can equal. */
enum { FIRST_LONG = 256 };

static tstop_status parse_integer(const cli_option *option, const char *text, int64_t *out,
                                  tstop_error *err) {
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (errno == 0 && end != text && *end == '\0' && *out >= option->min && *out <= option->max)
        return TSTOP_OK;
    if (option->max == INT64_MAX)
        return tstop_fail(err, TSTOP_INVALID, "--%s takes a whole number from %" PRId64 " up, not \"%s\"",
                          option->name, option->min, text);
    return tstop_fail(err, TSTOP_INVALID,
                      "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", option->name,
                      option->min, option->max, text);
}

static tstop_status parse_choice(const cli_option *option, const char *text, int *out, tstop_error *err) {
    *out = 1;
    for (const char *word = option->value; *word; ++*out) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) return TSTOP_OK;
        word += length + (word[length] == '|');
    }
    return tstop_fail(err, TSTOP_INVALID, "--%s takes %s, not \"%s\"", option->name, option->value, text);
}

tstop_status cli_parse_character(const char *flag, const char *text, char *out, tstop_error *err) {
    if (!text) return TSTOP_OK;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) text = "\t";
    *out = *text;
    return strlen(text) == 1
               ? TSTOP_OK
               : tstop_fail(err, TSTOP_INVALID, "%s takes one character, not \"%s\"", flag, text);
}

static tstop_status parse_duration(const cli_option *option, const char *text, double *out,
                                   tstop_error *err) {
    *out = tstop_duration_seconds(text);
    if (*out > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "--%s takes a time above zero, such as 90s, 30m or 1h30m, or never; not \"%s\"",
                      option->name, text);
}

/* NaN if the text is no size. A number alone is in bytes. */
static double size_bytes(const char *text) {
    static const char prefixes[] = "KMGT";
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text) return NAN;
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        number = ldexp(number, 10 * (int)(prefix - prefixes + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    return !*unit || strcasecmp(unit, "B") == 0 ? number : NAN;
}

static tstop_status parse_size(const cli_option *option, const char *text, uint64_t *out, tstop_error *err) {
    double bytes = size_bytes(text);
    if (!(bytes >= (double)option->min && bytes < (double)INT64_MAX))
        return tstop_fail(err, TSTOP_INVALID, "--%s takes a size%s, such as 500MiB or 8GiB; not \"%s\"",
                          option->name, option->min ? " above zero" : "", text);
    *out = (uint64_t)bytes;
    return TSTOP_OK;
}

typedef struct {
    const cli_subcommand *subcommand;
    int argc;
    char **argv;
    tstop_arena *arena;
    char *options;
} parser;

static tstop_status store(parser *p, const cli_option *option, const char *text, tstop_error *err) {
    void *field = p->options + option->offset;
    switch (option->kind) {
    case CLI_SWITCH: *(bool *)field = true; break;
    case CLI_TEXT: *(const char **)field = text; break;
    case CLI_INTEGER: return parse_integer(option, text, field, err);
    case CLI_CHOICE: return parse_choice(option, text, field, err);
    case CLI_DURATION: return parse_duration(option, text, field, err);
    case CLI_SIZE: return parse_size(option, text, field, err);
    case CLI_LIST: {
        cli_list *list = field;
        if (!list->items) list->items = tstop_arena_new(p->arena, const char *, (size_t)p->argc);
        if (!list->items) return tstop_fail_no_memory(err);
        list->items[list->count++] = text;
    }
    }
    return TSTOP_OK;
}

/* The option that getopt_long means by `code`, or NULL. */
static const cli_option *option_of(const cli_subcommand *subcommand, int code) {
    if (code >= FIRST_LONG) return &subcommand->options[code - FIRST_LONG];
    for (size_t i = 0; code != 0 && i < subcommand->option_count; i++)
        if (subcommand->options[i].letter == code) return &subcommand->options[i];
    return NULL;
}

static tstop_status refuse_flag(parser *p, tstop_error *err) {
    const cli_option *known = option_of(p->subcommand, optopt);
    if (known && known->kind == CLI_SWITCH)
        return tstop_fail(err, TSTOP_INVALID, "--%s takes no value", known->name);
    if (known)
        return tstop_fail(err, TSTOP_INVALID, "--%s needs a value: --%s %s", known->name, known->name,
                          known->value);
    if (optopt) return tstop_fail(err, TSTOP_INVALID, "there is no flag -%c", optopt);

    const char *word = p->argv[optind - 1];
    tstop_nearest nearest = {.typed = tstop_arena_strndup(p->arena, word, strcspn(word, "="))};
    if (!nearest.typed) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < p->subcommand->option_count; i++) {
        const char *name = p->subcommand->options[i].name;
        const char *flag = name ? tstop_arena_format(p->arena, "--%s", name) : NULL;
        if (flag) tstop_nearest_offer(&nearest, flag);
    }
    tstop_error_set(err, TSTOP_INVALID, "there is no flag %s", nearest.typed);
    return tstop_nearest_suggest(&nearest, err);
}

/* `is_given` tells of each option. */
static tstop_status check_needs(const cli_subcommand *subcommand, const bool *is_given, tstop_error *err) {
    const cli_option *options = subcommand->options;
    for (size_t i = 0; i < subcommand->option_count; i++)
        for (size_t k = 0; is_given[i] && options[i].needs && k < subcommand->option_count; k++)
            if (!is_given[k] && options[k].name && strcmp(options[k].name, options[i].needs) == 0)
                return tstop_fail(err, TSTOP_INVALID, "--%s does nothing without --%s %s", options[i].name,
                                  options[k].name, options[k].value);
    return TSTOP_OK;
}

static tstop_status parse_flags(parser *p, bool *wants_help, tstop_error *err) {
    size_t count = p->subcommand->option_count, long_count = 0, letter_count = 0;
    struct option *longs = tstop_arena_new(p->arena, struct option, count + 2);
    char *letters = tstop_arena_new(p->arena, char, 2 * count + 2);
    bool *is_given = tstop_arena_new(p->arena, bool, count);
    if (!longs || !letters || !is_given) return tstop_fail_no_memory(err);
    longs[long_count++] = (struct option){"help", no_argument, NULL, 'h'};
    letters[letter_count++] = 'h';
    for (size_t i = 0; i < count; i++) {
        const cli_option *option = &p->subcommand->options[i];
        bool has_value = option->kind != CLI_SWITCH;
        if (option->name)
            longs[long_count++] = (struct option){option->name, has_value, NULL, FIRST_LONG + (int)i};
        if (option->letter) letters[letter_count++] = option->letter;
        if (option->letter && has_value) letters[letter_count++] = ':';
    }
    opterr = 0;
    for (int code; (code = getopt_long(p->argc, p->argv, letters, longs, NULL)) != -1;) {
        *wants_help = code == 'h';
        if (*wants_help) return TSTOP_OK;
        const cli_option *option = option_of(p->subcommand, code);
        if (!option) return refuse_flag(p, err);
        TSTOP_TRY(store(p, option, optarg, err));
        is_given[option - p->subcommand->options] = true;
    }
    return check_needs(p->subcommand, is_given, err);
}

static tstop_status parse_operands(parser *p, tstop_error *err) {
    int next = optind;
    for (size_t i = 0; i < p->subcommand->option_count; i++) {
        const cli_option *option = &p->subcommand->options[i];
        if (option->name) continue;
        if (next == p->argc && option->required)
            return tstop_fail(err, TSTOP_INVALID, "%s is missing", option->value);
        for (bool takes_one = true; takes_one && next < p->argc; takes_one = option->kind == CLI_LIST)
            TSTOP_TRY(store(p, option, p->argv[next++], err));
    }
    if (next < p->argc)
        return tstop_fail(err, TSTOP_INVALID, "\"%s\" is one argument too many", p->argv[next]);
    return TSTOP_OK;
}

tstop_status cli_parse(const cli_subcommand *subcommand, int argc, char **argv, tstop_arena *arena,
                       void **options, tstop_error *err) {
    *options = NULL;
    parser p = {subcommand, argc, argv, arena, tstop_arena_alloc(arena, 1, subcommand->options_size)};
    if (!p.options) return tstop_fail_no_memory(err);
    if (subcommand->defaults) memcpy(p.options, subcommand->defaults, subcommand->options_size);
    bool wants_help = false;
    TSTOP_TRY(parse_flags(&p, &wants_help, err));
    if (wants_help) return TSTOP_OK;
    TSTOP_TRY(parse_operands(&p, err));
    *options = p.options;
    return TSTOP_OK;
}
