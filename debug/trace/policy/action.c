/* Actions as people write them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/nearest.h"
#include "debug/trace/policy/policy.h"

#define KIND(name) TSTOP__ACTION__KIND__##name

enum { MAX_ACTION_BYTES = 63 };

static const struct {
    const char *name;
    const char *usage; /* NULL if no number follows */
} forms[] = {
    [KIND(WARN)] = {"warn", NULL},
    [KIND(PAUSE)] = {"pause", "a time above zero or nothing, as in \"pause 10m\" or \"pause never\""},
    [KIND(BUNDLE)] = {"bundle", NULL},
    [KIND(BUNDLE_WEIGHTS)] = {"bundle weights", NULL},
    [KIND(SKIP)] = {"skip", NULL},
    [KIND(SKIP_RECORDS)] = {"skip records", NULL},
    [KIND(REWIND)] = {"rewind", "a whole number of steps, 1 or more, as in \"rewind 100\""},
    [KIND(SCALE_RATE)] = {"scale_lr", "a factor above zero, as in \"scale_lr 0.1\""},
    [KIND(CHECKPOINT)] = {"checkpoint", NULL},
    [KIND(STOP)] = {"stop", NULL},
};

static bool is_sound(tstop_action action) {
    const double most_steps = 1e15;
    switch (action.kind) {
    case KIND(PAUSE): return action.number >= 0;
    case KIND(REWIND):
        return action.number >= 1 && action.number <= most_steps && action.number == floor(action.number);
    case KIND(SCALE_RATE): return action.number > 0 && isfinite(action.number);
    default: return true;
    }
}

tstop_status tstop_actions_add(tstop_actions *actions, tstop_action action, tstop_error *err) {
    if (!is_sound(action))
        return tstop_fail(err, TSTOP_RANGE, "%s takes %s", forms[action.kind].name, forms[action.kind].usage);
    if (actions->count == TSTOP_MAX_ACTIONS)
        return tstop_fail(err, TSTOP_LIMIT, "a list has at most %d actions", TSTOP_MAX_ACTIONS);
    actions->items[actions->count++] = action;
    return TSTOP_OK;
}

/* NaN if it is not what the action takes. */
static double read_argument(Tstop__Action__Kind kind, const char *text) {
    if (kind == KIND(PAUSE)) {
        double seconds = tstop_duration_seconds(text);
        return !*text || seconds > 0 ? seconds : NAN;
    }
    char *end;
    double number = strtod(text, &end);
    return end != text && !*end ? number : NAN;
}

/* In lower case, with single spaces between its words. */
static void tidy(const char *text, size_t length, char out[static MAX_ACTION_BYTES + 1]) {
    size_t count = 0;
    for (size_t i = 0; i < length && count < MAX_ACTION_BYTES; i++) {
        int letter = (unsigned char)text[i];
        if (!isspace(letter))
            out[count++] = (char)(letter < 0x80 ? tolower(letter) : '?');
        else if (count > 0 && out[count - 1] != ' ')
            out[count++] = ' ';
    }
    out[count - (count > 0 && out[count - 1] == ' ')] = '\0';
}

static tstop_status refuse(char *words, tstop_error *err) {
    tstop_error_set(err, TSTOP_INVALID, "\"%s\" is no action. They are", words);
    words[strcspn(words, " ")] = '\0';
    tstop_nearest nearest = {.typed = words};
    for (size_t kind = 0; kind < TSTOP_COUNT(forms); kind++) {
        tstop_error_append(err, "%s %s", kind ? "," : "", forms[kind].name);
        tstop_nearest_offer(&nearest, forms[kind].name);
    }
    return *words ? tstop_nearest_suggest(&nearest, err) : TSTOP_INVALID;
}

static tstop_status parse_action(char *words, tstop_actions *actions, tstop_error *err) {
    for (size_t i = 0; i < TSTOP_COUNT(forms); i++) {
        size_t length = strlen(forms[i].name);
        if (strncmp(words, forms[i].name, length) != 0) continue;
        const char *rest = words + length;
        if (*rest && (*rest != ' ' || !forms[i].usage)) continue;
        tstop_action action = {.kind = (Tstop__Action__Kind)i};
        if (forms[i].usage) action.number = read_argument(action.kind, rest + (*rest == ' '));
        if (strlen(words) == MAX_ACTION_BYTES) action.number = NAN; /* it was cut short */
        return tstop_actions_add(actions, action, err);
    }
    return refuse(words, err);
}

tstop_status tstop_actions_parse(const char *text, tstop_actions *actions, tstop_error *err) {
    do {
        size_t length = strcspn(text, ",");
        char words[MAX_ACTION_BYTES + 1];
        tidy(text, length, words);
        TSTOP_TRY(parse_action(words, actions, err));
        text += length;
    } while (*text++);
    return TSTOP_OK;
}

static tstop_status parse_budget(const char *words, int64_t *retries, tstop_error *err) {
    const size_t most_digits = 15;
    size_t digits = strspn(words, "0123456789");
    const char *unit = words + digits;
    if (digits == 0 || digits > most_digits || (strcmp(unit, " times") != 0 && strcmp(unit, " time") != 0))
        return tstop_fail(err, TSTOP_INVALID, "a budget reads \"at most 3 times\", with a comma after it");
    *retries = strtoll(words, NULL, 10);
    return TSTOP_OK;
}

static char *after(char *words, const char *start) {
    return strncmp(words, start, strlen(start)) == 0 ? words + strlen(start) : NULL;
}

tstop_status tstop_policy_parse(const char *text, tstop_policy *policy, tstop_error *err) {
    tstop_actions *list = &policy->actions;
    do {
        size_t length = strcspn(text, ",");
        char words[MAX_ACTION_BYTES + 1];
        tidy(text, length, words);
        char *budget = after(words, "at most "), *sequel = after(words, "then ");
        if (sequel) list = &policy->then;
        TSTOP_TRY(budget ? parse_budget(budget, &policy->retries, err)
                         : parse_action(sequel ? sequel : words, list, err));
        text += length;
    } while (*text++);
    if (policy->retries == TSTOP_UNLIMITED_RETRIES) policy->retries = tstop_policy_default_retries(policy);
    return tstop_policy_check(policy, err);
}

void tstop_action_write(tstop_action action, tstop_text *out) {
    tstop_text_append(out, forms[action.kind].name);
    if (!forms[action.kind].usage || action.number == 0) return;
    if (action.kind != KIND(PAUSE))
        tstop_text_format(out, " %.15g", action.number);
    else if (isinf(action.number))
        tstop_text_append(out, " never");
    else if (fmod(action.number, 60) == 0)
        tstop_text_format(out, " %.15gm", action.number / 60);
    else
        tstop_text_format(out, " %.15gs", action.number);
}

void tstop_actions_write(const tstop_actions *actions, tstop_text *out) {
    for (size_t i = 0; i < actions->count; i++) {
        tstop_text_append(out, i ? ", " : "");
        tstop_action_write(actions->items[i], out);
    }
}

bool tstop_actions_have(const tstop_actions *actions, Tstop__Action__Kind kind) {
    for (size_t i = 0; i < actions->count; i++)
        if (actions->items[i].kind == kind) return true;
    return false;
}
