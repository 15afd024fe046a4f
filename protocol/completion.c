#include "protocol/completion.h"

#include <stdlib.h>
#include <string.h>

static bool begins_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void add(tstop_completion *completion, const char *candidate, size_t length) {
    char *copy = tstop_arena_strndup(&completion->arena, candidate, length);
    if (copy && tstop_names_get(&completion->seen, copy, NULL)) return;
    tstop_error ignored;
    if (completion->count == TSTOP_MOST_CANDIDATES)
        completion->is_cut = true;
    else if (copy && tstop_names_put(&completion->seen, copy, 0, &ignored) == TSTOP_OK)
        completion->candidates[completion->count++] = copy;
    else
        completion->failed = true;
}

static void offer_word(tstop_completion *completion, const char *word) {
    if (word && begins_with(word, completion->typed)) add(completion, word, strcspn(word, " "));
}

void tstop_completion_offer(tstop_completion *completion, const char *name) {
    if (completion->is_cut || !begins_with(name, completion->typed)) return;
    tstop_text word = {0};
    if (completion->is_in_backticks)
        tstop_text_format(&word, "%s`", name);
    else
        tstop_words_quote(&word, name);
    completion->failed |= word.failed;
    add(completion, tstop_text_string(&word), word.length);
    tstop_text_release(&word);
}

/* The first word of `name` if `family` is NULL, else its second word if `family` is its first. */
static void offer_part(tstop_completion *completion, const char *name, const char *family) {
    if (!family)
        offer_word(completion, name);
    else if (begins_with(name, family) && name[strlen(family)] == ' ')
        offer_word(completion, name + strlen(family) + 1);
}

/* Aliases would only crowd a list of everything. */
static void offer_commands(tstop_completion *completion, const char *family, tstop_screen screen) {
    for (const tstop_command *each = tstop_commands; each < tstop_commands + TSTOP_COMMAND_COUNT; each++) {
        if (each->is_stepper_only && screen != TSTOP_SCREEN_STEPPER) continue;
        offer_part(completion, each->name, family);
        if (!family && !completion->typed[0]) continue;
        for (const char *const *alias = each->aliases; *alias; alias++)
            offer_part(completion, *alias, family);
        for (const char *const *alias = each->stepper_aliases; screen == TSTOP_SCREEN_STEPPER && *alias;
             alias++)
            offer_part(completion, *alias, family);
    }
}

static const tstop_parameter *find_flag(const tstop_command *command, const char *word, size_t length) {
    const tstop_parameter *by_prefix = NULL;
    for (size_t i = 0; i < command->parameter_count; i++) {
        const tstop_parameter *flag = &command->parameters[i];
        if (flag->short_name && strlen(flag->short_name) == length &&
            strncmp(flag->short_name, word, length) == 0)
            return flag;
        if (length <= 2 || strncmp(flag->name, word, length) != 0) continue;
        if (!flag->name[length]) return flag;
        by_prefix = flag;
    }
    return by_prefix;
}

/* The flag or argument whose value comes after `words`, or NULL. */
static const tstop_parameter *awaited_parameter(const tstop_command *command, const tstop_word *words,
                                                size_t count) {
    size_t position = 0; /* arguments come first among the parameters */
    for (size_t i = 0; i < count; i++) {
        if (words[i].redirects) return NULL;
        if (words[i].is_quoted || words[i].text[0] != '-') {
            position += position < command->parameter_count && !command->parameters[position].takes_rest;
            continue;
        }
        const tstop_parameter *flag = find_flag(command, words[i].text, strlen(words[i].text));
        if (flag && flag->type != TSTOP_PARAMETER_BOOLEAN && ++i == count) return flag;
    }
    bool is_argument = position < command->parameter_count && command->parameters[position].name[0] != '-';
    return is_argument ? &command->parameters[position] : NULL;
}

static void offer_flags(tstop_completion *completion, const tstop_command *command) {
    for (size_t i = 0; i < command->parameter_count; i++) {
        if (command->parameters[i].name[0] != '-') continue;
        offer_word(completion, command->parameters[i].name);
        if (completion->typed[1]) offer_word(completion, command->parameters[i].short_name);
    }
}

static void offer_after(tstop_completion *completion, const tstop_words *words, tstop_screen screen) {
    size_t used = 0;
    if (words->count <= 1) offer_commands(completion, words->count ? words->items[0].text : NULL, screen);
    const tstop_command *command = tstop_command_match(words, screen, &used);
    if (!command) return;
    const tstop_parameter *parameter = awaited_parameter(command, words->items + used, words->count - used);
    if (completion->typed[0] == '-') {
        size_t length = strcspn(completion->typed, "=");
        if (!completion->typed[length]) {
            offer_flags(completion, command);
            return;
        }
        parameter = find_flag(command, completion->typed, length);
        completion->start += length + 1;
        completion->typed += length + 1;
    }
    if (!parameter) return;
    for (const char *const *choice = parameter->choices; *choice; choice++) offer_word(completion, *choice);
    completion->wanted = parameter->completes;
    if (parameter->completes == TSTOP_COMPLETES_COMMAND)
        offer_commands(completion, words->count > used ? words->items[used].text : NULL,
                       TSTOP_SCREEN_STEPPER);
}

/* Where the last word begins, though its quote or bracket may still be open. */
static size_t last_word_start(const char *line) {
    size_t start = 0, brackets = 0;
    char quote = '\0';
    for (size_t at = 0; line[at]; at++) {
        if (quote) {
            if (line[at] == quote) quote = '\0';
        } else if (line[at] == '[') {
            brackets++;
        } else if (brackets > 0) {
            brackets -= line[at] == ']';
        } else if (strchr("\"'`", line[at])) {
            quote = line[at];
        } else if (strchr(" \t", line[at])) {
            start = at + 1;
        }
    }
    return start;
}

tstop_status tstop_completion_begin(tstop_completion *completion, const char *line, tstop_screen screen,
                                    tstop_error *err) {
    memset(completion, 0, sizeof *completion);
    for (const char *at = line; (at = strchr(at, '`')); at++) {
        completion->is_in_backticks = !completion->is_in_backticks;
        completion->start = (size_t)(at + 1 - line);
    }
    if (completion->is_in_backticks) {
        completion->typed = line + completion->start;
        completion->wanted = TSTOP_COMPLETES_TENSOR;
        return TSTOP_OK;
    }
    completion->start = last_word_start(line);
    completion->typed = line + completion->start;
    if (completion->typed[0] == '"' || completion->typed[0] == '\'') completion->typed++;
    const char *before = tstop_arena_strndup(&completion->arena, line, completion->start);
    if (!before) return tstop_fail_no_memory(err);
    tstop_words words;
    tstop_status status = tstop_words_split(before, &completion->arena, &words, err);
    if (status == TSTOP_OK) offer_after(completion, &words, screen);
    return status == TSTOP_INVALID ? TSTOP_OK : status;
}

static int compare(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

tstop_status tstop_completion_finish(tstop_completion *completion, tstop_error *err) {
    qsort(completion->candidates, completion->count, sizeof completion->candidates[0], compare);
    return completion->failed ? tstop_fail_no_memory(err) : TSTOP_OK;
}

void tstop_completion_release(tstop_completion *completion) {
    tstop_names_release(&completion->seen);
    tstop_arena_release(&completion->arena);
}
