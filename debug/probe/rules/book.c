#include "debug/probe/rules/book.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/thread.h"
#include "debug/probe/describe.h"

/* The job's thread may still be reading a condition that was replaced, so none is freed before the book. */
enum { MAX_DEFINITIONS = 1000 };
static const char threshold_mark[] = "{threshold}", window_mark[] = "{window}";

static const struct {
    const char *name;
    tstop_rule_settings settings;
    const char *meaning;
} built_in[] = {
#define TSTOP_RULE(id, name, threshold, window, meaning) {name, {threshold, window}, meaning},
#include "debug/trace/rules.def"
#undef TSTOP_RULE
};

typedef struct {
    uint64_t firings;
    int64_t last_step;
    bool has_warned;
    tstop_error failure; /* the latest */
} tally;

struct tstop_book {
    atomic_bool has_changed; /* since the last refresh */

    tstop_monitor lock; /* guards the rest */
    const tstop_graph *g;
    tstop_rule_list list;
    tally tallies[TSTOP_MAX_RULES];
    tstop_arena definitions[MAX_DEFINITIONS];
    size_t definition_count;
    bool is_closed;
};

tstop_status tstop_book_new(tstop_book **out, tstop_error *err) {
    *out = NULL;
    tstop_book *book = calloc(1, sizeof *book);
    if (!book) return tstop_fail_no_memory(err);
    tstop_status status = tstop_monitor_init(&book->lock, err);
    if (status != TSTOP_OK) {
        free(book);
        return status;
    }
    for (size_t i = 0; i < TSTOP_BUILT_IN_RULES; i++)
        book->list.items[i] = (tstop_rule){built_in[i].name, .settings = built_in[i].settings, .revision = 1};
    book->list.count = TSTOP_BUILT_IN_RULES;
    book->has_changed = true;
    *out = book;
    return TSTOP_OK;
}

void tstop_book_free(tstop_book *book) {
    if (!book) return;
    for (size_t i = 0; i < book->definition_count; i++) tstop_arena_release(&book->definitions[i]);
    tstop_monitor_destroy(&book->lock);
    free(book);
}

void tstop_book_bind(tstop_book *book, const tstop_graph *g) {
    tstop_lock(&book->lock);
    book->g = g;
    tstop_unlock(&book->lock);
}

/* The count of rules if there is none. */
static size_t position_of(const tstop_book *book, const char *name) {
    for (size_t i = 0; i < book->list.count; i++)
        if (!book->list.items[i].is_removed && strcmp(book->list.items[i].name, name) == 0) return i;
    return book->list.count;
}

static size_t free_position(const tstop_book *book) {
    size_t position = 0;
    while (position < book->list.count && !book->list.items[position].is_removed) position++;
    return position;
}

static bool has_setting(size_t position, const char *mark) {
    return position < TSTOP_BUILT_IN_RULES && strstr(built_in[position].meaning, mark);
}

static tstop_status check_definition(const tstop_book *book, size_t position, const char *name,
                                     tstop_error *err) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || length > TSTOP_MAX_RULE_NAME || name[length])
        return tstop_fail(err, TSTOP_INVALID,
                          "\"%.100s\" cannot name a rule. Use up to %d letters, digits and underscores", name,
                          TSTOP_MAX_RULE_NAME);
    if (position < TSTOP_BUILT_IN_RULES)
        return tstop_fail(err, TSTOP_INVALID, "%s is a built-in rule. Choose another name", name);
    if (position == TSTOP_MAX_RULES)
        return tstop_fail(err, TSTOP_LIMIT, "a job holds at most %d rules of your own. Remove one",
                          TSTOP_MAX_USER_RULES);
    if (book->definition_count < MAX_DEFINITIONS) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "a job takes at most %d definitions of rules", MAX_DEFINITIONS);
}

static tstop_status define(tstop_book *book, size_t position, const Tstop__Rule *change, tstop_error *err) {
    TSTOP_TRY(check_definition(book, position, change->name, err));
    tstop_arena arena = {0};
    tstop_condition condition;
    const char *name = tstop_arena_strdup(&arena, change->name);
    tstop_status status = name ? tstop_condition_make(change->expression, book->g, &arena, &condition, err)
                               : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) {
        tstop_arena_release(&arena);
        return status;
    }
    book->definitions[book->definition_count++] = arena;
    book->list.items[position].name = name;
    book->list.items[position].condition = condition;
    book->tallies[position] = (tally){0};
    if (position == book->list.count) book->list.count++;
    return TSTOP_OK;
}

static tstop_status fail_unknown(const tstop_book *book, const char *name, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < book->list.count; i++)
        if (!book->list.items[i].is_removed) tstop_nearest_offer(&nearest, book->list.items[i].name);
    tstop_error_set(err, TSTOP_NOT_FOUND, "the job has no rule \"%.100s\"", name);
    for (size_t i = 0; !nearest.best && i < book->list.count; i++)
        if (!book->list.items[i].is_removed)
            tstop_error_append(err, "%s%s", i ? ", " : ". It has ", book->list.items[i].name);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status check_settings(size_t position, const Tstop__Rule *change, tstop_error *err) {
    if (position == TSTOP_RULE_NAN)
        return tstop_fail(
            err, TSTOP_INVALID,
            "the rule nan is always on, and has no settings. --on-nan or a policy says what it does");
    if (change->threshold != 0 && !has_setting(position, threshold_mark))
        return tstop_fail(err, TSTOP_INVALID, "the rule %.100s has no threshold", change->name);
    if (change->window != 0 && !has_setting(position, window_mark))
        return tstop_fail(err, TSTOP_INVALID, "the rule %.100s has no window", change->name);
    if (change->threshold < 0 || !isfinite(change->threshold))
        return tstop_fail(err, TSTOP_RANGE, "a threshold must be above 0, not %g", change->threshold);
    if ((position == TSTOP_RULE_DEAD_UNITS || position == TSTOP_RULE_SATURATED_UNITS) &&
        change->threshold >= 1)
        return tstop_fail(err, TSTOP_RANGE,
                          "the threshold of %s is a share, such as 0.5, so it must be below 1", change->name);
    if (change->window >= 0 && change->window <= TSTOP_MAX_RULE_WINDOW) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "a window has from 1 to %d steps, not %" PRId64,
                      TSTOP_MAX_RULE_WINDOW, change->window);
}

static tstop_status change_locked(tstop_book *book, const Tstop__Rule *change, tstop_error *err) {
    size_t position = position_of(book, change->name);
    if (position == book->list.count) {
        if (!change->expression) return fail_unknown(book, change->name, err);
        position = free_position(book);
    }
    if (change->remove && position < TSTOP_BUILT_IN_RULES && position != TSTOP_RULE_NAN)
        return tstop_fail(err, TSTOP_INVALID, "%s is a built-in rule. Type rule off %s", change->name,
                          change->name);
    TSTOP_TRY(check_settings(position, change, err));
    if (change->expression) TSTOP_TRY(define(book, position, change, err));
    tstop_rule *rule = &book->list.items[position];
    if (change->threshold != 0) rule->settings.threshold = change->threshold;
    if (change->window != 0) rule->settings.window = change->window;
    rule->is_off = change->off || change->remove;
    rule->is_removed = change->remove;
    rule->revision++;
    book->tallies[position].has_warned = false;
    if (!change->off) book->tallies[position].failure = (tstop_error){0};
    book->has_changed = true;
    tstop_notify(&book->lock);
    return TSTOP_OK;
}

tstop_status tstop_book_change(tstop_book *book, const Tstop__Rule *change, tstop_error *err) {
    tstop_lock(&book->lock);
    tstop_status status = change_locked(book, change, err);
    tstop_unlock(&book->lock);
    return status;
}

tstop_status tstop_book_check_name(tstop_book *book, const char *name, tstop_error *err) {
    tstop_lock(&book->lock);
    tstop_status status =
        position_of(book, name) < book->list.count ? TSTOP_OK : fail_unknown(book, name, err);
    tstop_unlock(&book->lock);
    return status;
}

static char *spell_meaning(const char *meaning, tstop_rule_settings settings, tstop_arena *arena) {
    tstop_text text = {0};
    for (const char *mark; (mark = strchr(meaning, '{')); meaning = strchr(mark, '}') + 1) {
        tstop_text_append_bytes(&text, meaning, (size_t)(mark - meaning));
        bool is_window = strncmp(mark, window_mark, strlen(window_mark)) == 0;
        tstop_text_format(&text, "%g", is_window ? (double)settings.window : settings.threshold);
    }
    tstop_text_append(&text, meaning);
    char *spelt = text.failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(&text));
    tstop_text_release(&text);
    return spelt;
}

/* NULL if memory runs out. */
static Tstop__Rule *describe(const tstop_book *book, size_t position, tstop_arena *arena) {
    const tstop_rule *rule = &book->list.items[position];
    Tstop__Rule *message = tstop_arena_new(arena, Tstop__Rule, 1);
    if (!message) return NULL;
    tstop__rule__init(message);
    message->name = tstop_arena_strdup(arena, rule->name);
    message->off = rule->is_off;
    message->threshold = rule->settings.threshold;
    message->window = rule->settings.window;
    message->built_in = position < TSTOP_BUILT_IN_RULES;
    message->meaning = message->built_in ? spell_meaning(built_in[position].meaning, rule->settings, arena)
                                         : tstop_describe_text(arena, rule->condition.text);
    message->firings = book->tallies[position].firings;
    message->last_step = book->tallies[position].last_step;
    message->failure = tstop_describe_text(arena, book->tallies[position].failure.message);
    return message->name && message->meaning && message->failure ? message : NULL;
}

tstop_status tstop_book_describe(tstop_book *book, tstop_arena *arena, Tstop__Rules *out, tstop_error *err) {
    tstop__rules__init(out);
    tstop_lock(&book->lock);
    out->rules = tstop_arena_new(arena, Tstop__Rule *, book->list.count);
    bool fits = out->rules != NULL;
    for (size_t i = 0; fits && i < book->list.count; i++) {
        if (book->list.items[i].is_removed) continue;
        out->rules[out->n_rules] = describe(book, i, arena);
        fits = out->rules[out->n_rules++] != NULL;
    }
    tstop_unlock(&book->lock);
    return fits ? TSTOP_OK : tstop_fail_no_memory(err);
}

void tstop_book_refresh(tstop_book *book, tstop_rule_list *copy) {
    if (!book->has_changed) return;
    tstop_lock(&book->lock);
    book->has_changed = false;
    *copy = book->list;
    tstop_unlock(&book->lock);
}

void tstop_book_note_firing(tstop_book *book, size_t position, int64_t step) {
    tstop_lock(&book->lock);
    book->tallies[position].firings++;
    book->tallies[position].last_step = step;
    tstop_unlock(&book->lock);
}

bool tstop_book_note_warning(tstop_book *book, const char *name) {
    tstop_lock(&book->lock);
    size_t position = position_of(book, name);
    bool is_first = position < book->list.count && !book->tallies[position].has_warned;
    if (is_first) book->tallies[position].has_warned = true;
    tstop_unlock(&book->lock);
    return is_first;
}

bool tstop_book_note_failure(tstop_book *book, size_t position, const tstop_error *failure) {
    tstop_lock(&book->lock);
    bool is_first = book->tallies[position].failure.status == TSTOP_OK;
    book->tallies[position].failure = *failure;
    tstop_unlock(&book->lock);
    return is_first;
}

bool tstop_book_await_stall(tstop_book *book, double seconds, tstop_rule *stall) {
    double deadline = tstop_clock_now() + seconds;
    const tstop_rule *current = &book->list.items[TSTOP_RULE_STALL];
    tstop_lock(&book->lock);
    while (!book->is_closed && current->revision == stall->revision && tstop_wait(&book->lock, deadline)) {
    }
    *stall = *current;
    bool is_open = !book->is_closed;
    tstop_unlock(&book->lock);
    return is_open;
}

void tstop_book_close(tstop_book *book) {
    tstop_lock(&book->lock);
    book->is_closed = true;
    tstop_notify(&book->lock);
    tstop_unlock(&book->lock);
}
