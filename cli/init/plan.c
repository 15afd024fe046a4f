#include "init/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"

enum {
    FEWEST_ROWS = 10,
    MOST_CATEGORIES = 300, /* whose names fit in one formula */
    LARGEST_VOCABULARY = 100,
    FEW_VALUES = 10,
};

/* Names are in lower case, and the likelier ones come first. */
static const char *const label_names[] = {"label",   "target",  "outcome",   "survived", "churn",
                                          "churned", "species", "diagnosis", "class",    NULL};
static const char *const price_names[] = {"price", NULL};
static const char *const time_names[] = {"year", "month", NULL};
static const char *const class_names[] = {"label", "class", "category", "digit", "type", "species", NULL};
static const char *const id_names[] = {"id",       "uuid", "guid", "key", "index", "phone", "zip", "zipcode",
                                       "postcode", "code", "no.",  "nr",  "nr.",   "#",     NULL};

/* Whether the name's last word is one of those, as "id" is of "PassengerId" and "order_id" but not of "paid".
 */
static bool ends_in(const char *name, const char *const *words) {
    for (size_t length = strlen(name); *words; words++) {
        if (length < strlen(*words)) continue;
        const unsigned char *end = (const unsigned char *)name + length - strlen(*words);
        if (strcasecmp((const char *)end, *words) != 0) continue;
        if (length == strlen(*words) || strchr(" _-.", end[-1]) || (isupper(*end) && islower(end[-1])))
            return true;
    }
    return false;
}

/* A few texts among many numbers are taken to be slips. */
static bool is_numeric(const cli_column *c) {
    return c->numbers > 0 && c->texts * 4 <= c->numbers;
}

static size_t count_numerals(const cli_column *c) {
    size_t count = 0;
    for (size_t i = 0; i < c->word_count; i++) count += isnan(c->words[i].value) ? 0 : 1;
    return count;
}

/* Whether most cells hold a word that others hold too. */
static bool repeats(const cli_column *c) {
    int64_t different = (int64_t)c->word_count + c->unlisted;
    return different * 2 <= c->filled;
}

static cli_role leave_out(cli_use *use, const char *reason) {
    use->reason = reason;
    return CLI_LEFT_OUT;
}

static cli_role choose_role(const cli_survey *survey, size_t index, cli_use *use) {
    const cli_column *c = use->column;
    tstop_error ignored;
    size_t found;
    if (c->numbers + c->texts == 0)
        return leave_out(use, survey->table.columns[index].is_named ? "empty" : NULL);
    if (tstop_csv_table_find(&survey->table, c->name, &found, &ignored) != TSTOP_OK)
        return leave_out(use, "another column has its name");
    if (is_numeric(c) ? c->squares == 0 : c->word_count == 1 && !c->unlisted && c->filled == survey->rows)
        return leave_out(use, "always the same");
    if (is_numeric(c) && c->counts_rows && c->numbers == survey->rows)
        return leave_out(use, "numbers the rows");
    if (ends_in(c->name, id_names) && !c->has_fraction && !c->dates)
        return repeats(c) ? CLI_CATEGORY : leave_out(use, "an id");
    /* Such as 0, 1, 2 and "3+". */
    bool is_scale = c->texts > 1 && count_numerals(c) <= FEW_VALUES;
    if (!is_numeric(c) || is_scale) return repeats(c) ? CLI_CATEGORY : leave_out(use, "free text");
    return c->has_more_strays ? leave_out(use, "numbers mixed with text") : CLI_NUMBER;
}

static int by_count(const void *a, const void *b) {
    const cli_word *left = a, *right = b;
    return left->count != right->count ? (left->count < right->count ? 1 : -1)
                                       : strcmp(left->text, right->text);
}

static int by_value(const void *a, const void *b) {
    const cli_word *left = a, *right = b;
    if (isnan(left->value) != isnan(right->value)) return isnan(left->value) ? 1 : -1;
    if (left->value < right->value || left->value > right->value) return left->value < right->value ? -1 : 1;
    return strcasecmp(left->text, right->text);
}

/* Of the first `count` words. */
static tstop_status make_vocabulary(cli_use *use, size_t count, tstop_arena *arena, tstop_error *err) {
    const char **items = tstop_arena_new(arena, const char *, count);
    if (!items) return tstop_fail_no_memory(err);
    if (count > 0) qsort(use->column->words, count, sizeof(cli_word), by_value);
    for (size_t i = 0; i < count; i++) items[i] = use->column->words[i].text;
    use->vocabulary = (tstop_strings){items, count};
    return TSTOP_OK;
}

/* Nothing can be learnt about a word from one row. */
static tstop_status keep_common_words(cli_use *use, tstop_arena *arena, tstop_error *err) {
    cli_column *c = use->column;
    if (c->word_count > 0) qsort(c->words, c->word_count, sizeof *c->words, by_count);
    size_t count = 0;
    while (count < tstop_size_min(c->word_count, LARGEST_VOCABULARY) && c->words[count].count > 1) count++;
    if (count == 0) use->role = leave_out(use, "no value comes twice");
    return make_vocabulary(use, count, arena, err);
}

static cli_use *guess_label(cli_plan *plan) {
    plan->why_label = "by its name";
    for (const char *const *name = label_names; *name; name++)
        for (cli_use *use = plan->uses; use < plan->uses + plan->count; use++)
            if (use->role != CLI_LEFT_OUT && strcasecmp(use->column->name, *name) == 0) return use;
    cli_use *last = NULL, *price = NULL;
    for (cli_use *use = plan->uses; use < plan->uses + plan->count; use++) {
        if (use->role == CLI_LEFT_OUT || use->column->dates || ends_in(use->column->name, time_names))
            continue;
        last = use;
        if (ends_in(use->column->name, price_names)) price = use;
    }
    /* A last column of yes and no is likelier still. */
    if (price && last->column->word_count != 2) return price;
    plan->why_label = "as the last that could be one";
    return last;
}

static cli_task guess_task(const cli_use *label) {
    const cli_column *c = label->column;
    if (!is_numeric(c) || label->role == CLI_CATEGORY) return CLI_CLASSIFICATION;
    if (c->unlisted || c->has_fraction || !repeats(c)) return CLI_REGRESSION;
    bool is_named_so = ends_in(c->name, class_names) || strcasecmp(c->name, "target") == 0;
    size_t most = ends_in(c->name, class_names) ? CLI_MOST_NUMERALS : is_named_so ? FEW_VALUES : 2;
    return count_numerals(c) <= most ? CLI_CLASSIFICATION : CLI_REGRESSION;
}

static void add_missing(cli_plan *plan, const char **room, const char *text) {
    for (size_t i = 0; i < plan->missing.count; i++)
        if (strcasecmp(room[i], text) == 0) return;
    room[plan->missing.count++] = text;
}

/* Among classes that are numbers, "n/a" is no class. */
static tstop_status list_classes(cli_plan *plan, cli_use *label, const char **missing, tstop_arena *arena,
                                 tstop_error *err) {
    cli_column *c = label->column;
    if (c->unlisted || !repeats(c))
        return tstop_fail(
            err, TSTOP_INVALID,
            "the label \"%s\" has too many different values to be classes. Name another with --label",
            c->name);
    size_t count = 0;
    for (size_t i = 0; i < c->word_count; i++) {
        cli_word word = c->words[i];
        bool is_no_class = tstop_csv_is_no_number(word.text) &&
                           (is_numeric(c) || strpbrk(word.text, "/?#") || strcasecmp(word.text, "nan") == 0);
        if (is_no_class) {
            add_missing(plan, missing, word.text);
            continue;
        }
        c->words[count++] = word;
        plan->labelled += word.count;
    }
    c->word_count = count;
    TSTOP_TRY(make_vocabulary(label, count, arena, err));
    for (size_t i = 1; i < count; i++)
        if (c->words[i].value == c->words[i - 1].value)
            return tstop_fail(err, TSTOP_INVALID,
                              "the label \"%s\" has both \"%s\" and \"%s\". Write them in one way", c->name,
                              c->words[i - 1].text, c->words[i].text);
    return TSTOP_OK;
}

static tstop_status settle_label(cli_plan *plan, cli_use *label, cli_task task, const char **missing,
                                 tstop_arena *arena, tstop_error *err) {
    const cli_column *c = label->column;
    plan->label = label;
    plan->task = task ? task : guess_task(label);
    label->role = CLI_LABEL;
    if (c->numbers + c->texts == 0)
        return tstop_fail(err, TSTOP_INVALID, "the label \"%s\" is empty", c->name);
    if (plan->task == CLI_CLASSIFICATION)
        TSTOP_TRY(list_classes(plan, label, missing, arena, err));
    else if (!is_numeric(c) || c->has_more_strays)
        return tstop_fail(err, TSTOP_INVALID,
                          "line %" PRId64 ": the label \"%s\" has \"%s\", but regression needs numbers",
                          c->stray_line, c->name, tstop_csv_show(c->strays[0]).text);
    else
        plan->labelled = c->numbers;
    if (plan->task == CLI_CLASSIFICATION ? c->word_count < 2 : c->squares == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "the label \"%s\" is always the same. Name another with --label", c->name);
    return TSTOP_OK;
}

static tstop_status settle_numbers(cli_plan *plan, const char **missing, tstop_error *err) {
    unsigned order = TSTOP_CSV_OPEN;
    for (const cli_use *use = plan->uses; use < plan->uses + plan->count; use++) {
        const cli_column *c = use->column;
        if (use->role != CLI_NUMBER && (use->role != CLI_LABEL || plan->task != CLI_REGRESSION)) continue;
        if (c->doubt)
            return tstop_fail(err, TSTOP_INVALID, "%s%s", c->doubt,
                              strstr(c->doubt, "Say which")
                                  ? c->dates ? " (here, --dates)" : " (here, --decimal-mark)"
                                  : "");
        if (!isfinite((float)cli_column_deviation(c)) || !isfinite((float)c->mean))
            return tstop_fail(err, TSTOP_RANGE, "column \"%s\" has numbers that are too large for float32",
                              c->name);
        for (size_t i = 0; i < c->stray_count; i++) add_missing(plan, missing, c->strays[i]);
        order |= c->shown[TSTOP_CSV_DATE_ORDER];
    }
    plan->dates = order == TSTOP_CSV_DAY_FIRST ? "dmy" : order == TSTOP_CSV_MONTH_FIRST ? "mdy" : NULL;
    return TSTOP_OK;
}

static tstop_status settle_inputs(cli_plan *plan, tstop_arena *arena, tstop_error *err) {
    size_t inputs = 0, categories = 0;
    for (cli_use *use = plan->uses; use < plan->uses + plan->count; use++) {
        if (use->role == CLI_CATEGORY) TSTOP_TRY(keep_common_words(use, arena, err));
        if (use->role == CLI_CATEGORY && ++categories > MOST_CATEGORIES)
            use->role = leave_out(use, "a spec has no room for more categories");
        inputs += use->role == CLI_NUMBER || use->role == CLI_CATEGORY;
    }
    if (inputs > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "beside the label \"%s\", no column holds numbers or categories to learn from",
                      plan->label->column->name);
}

static tstop_status apply_flag(const cli_survey *survey, cli_plan *plan, const char *flag, cli_list names,
                               cli_role role, tstop_error *err) {
    for (size_t i = 0, found; i < names.count; i++) {
        TSTOP_TRY(tstop_context(err, tstop_csv_table_find(&survey->table, names.items[i], &found, err), "%s",
                                flag));
        plan->uses[found].role = role;
        plan->uses[found].reason = "as asked";
    }
    return TSTOP_OK;
}

tstop_status cli_plan_make(cli_survey *survey, const cli_wishes *wishes, cli_plan *out, tstop_error *err) {
    if (survey->rows < FEWEST_ROWS)
        return tstop_fail(err, TSTOP_INVALID,
                          "the table has %" PRId64 " rows, and training and evaluating need at least %d",
                          survey->rows, FEWEST_ROWS);
    tstop_arena *arena = &survey->arena;
    const char **missing =
        tstop_arena_new(arena, const char *, survey->column_count *CLI_MOST_STRAYS + CLI_MOST_WORDS);
    *out = (cli_plan){tstop_arena_new(arena, cli_use, survey->column_count), survey->column_count,
                      .missing = {missing, 0}};
    if (!out->uses || !missing) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < out->count; i++) {
        out->uses[i].column = &survey->columns[i];
        out->uses[i].role = choose_role(survey, i, &out->uses[i]);
    }
    TSTOP_TRY(apply_flag(survey, out, "--category", wishes->categories, CLI_CATEGORY, err));
    TSTOP_TRY(apply_flag(survey, out, "--exclude", wishes->excluded, CLI_LEFT_OUT, err));

    size_t found = 0;
    if (wishes->label)
        TSTOP_TRY(
            tstop_context(err, tstop_csv_table_find(&survey->table, wishes->label, &found, err), "--label"));
    cli_use *label = wishes->label ? &out->uses[found] : guess_label(out);
    if (!label) return tstop_fail(err, TSTOP_INVALID, "no column holds numbers or categories to learn from");
    TSTOP_TRY(settle_label(out, label, wishes->task, missing, arena, err));
    TSTOP_TRY(settle_inputs(out, arena, err));
    return settle_numbers(out, missing, err);
}
