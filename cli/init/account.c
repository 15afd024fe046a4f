#include "init/account.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"

enum { WORDS_SHOWN = 5, PLAIN_COLUMNS_SHOWN = 30, WIDEST_NAME = 32 };

void cli_account_for_words(tstop_text *out, const char *noun, tstop_strings words) {
    tstop_text_format(out, "%zu %s", words.count, noun);
    for (size_t i = 0; i < tstop_size_min(words.count, WORDS_SHOWN); i++)
        tstop_text_format(out, "%s%s", i ? ", " : ": ", tstop_csv_show(words.items[i]).text);
    if (words.count > WORDS_SHOWN) tstop_text_append(out, ", ...");
}

static void tell_of_numbers(tstop_text *out, const cli_column *c) {
    if (c->dates) {
        unsigned order = c->shown[TSTOP_CSV_DATE_ORDER];
        tstop_text_format(out, "dates or times%s, counted in days",
                          order == TSTOP_CSV_DAY_FIRST     ? " (day first)"
                          : order == TSTOP_CSV_MONTH_FIRST ? " (month first)"
                                                           : "");
    } else {
        tstop_text_format(out, "numbers from %.8g to %.8g", c->least, c->most);
    }
}

static void tell_of_strays(tstop_text *out, const cli_column *c) {
    if (c->stray_count == 0) return;
    tstop_text_format(out, "; \"%s\" on line %" PRId64, tstop_csv_show(c->strays[0]).text, c->stray_line);
    if (c->texts > 1) tstop_text_format(out, " and %" PRId64 " more", c->texts - 1);
    tstop_text_append(out, c->texts > 1 ? " are no numbers" : " is no number");
}

static void tell_of_label(tstop_text *out, const cli_plan *plan, int64_t rows) {
    tstop_text_append(out, "THE LABEL: ");
    if (plan->task == CLI_CLASSIFICATION) {
        cli_account_for_words(out, "classes", plan->label->vocabulary);
    } else {
        tell_of_numbers(out, plan->label->column);
        tell_of_strays(out, plan->label->column);
    }
    if (plan->labelled < rows)
        tstop_text_format(out, "; rows without it are left out (%" PRId64 ")", rows - plan->labelled);
}

static void tell_of_use(tstop_text *out, const cli_use *use, const cli_plan *plan, int64_t rows) {
    const cli_column *c = use->column;
    switch (use->role) {
    case CLI_LABEL: tell_of_label(out, plan, rows); break;
    case CLI_LEFT_OUT:
        tstop_text_format(out, "left out: %s", use->reason);
        if (c->stray_count > 0 && strstr(use->reason, "text"))
            tstop_text_format(out, ", such as \"%s\"", tstop_csv_show(c->strays[0]).text);
        break;
    case CLI_NUMBER:
        tell_of_numbers(out, c);
        tell_of_strays(out, c);
        if (c->numbers < rows)
            tstop_text_format(out, "; the mean fills %" PRId64 " missing", rows - c->numbers);
        break;
    case CLI_CATEGORY:
        cli_account_for_words(out, use->vocabulary.count == 1 ? "category" : "categories", use->vocabulary);
        for (size_t i = 0; i < use->vocabulary.count; i++) rows -= c->words[i].count;
        if (rows > 0) tstop_text_format(out, "; %" PRId64 " rare or missing", rows);
    }
}

static void tell_of_file(tstop_text *out, const char *path, const cli_survey *survey) {
    tstop_text_format(out, "%s has %" PRId64 " rows", path, survey->rows);
    if (!survey->table.header_line)
        tstop_text_append(out, " and no header (or else give --header-line)");
    else if (survey->table.has_title)
        tstop_text_format(out, ", below a header on line %" PRId64, survey->table.header_line);
    if (survey->table.shown[TSTOP_CSV_DECIMAL_MARK] == TSTOP_CSV_COMMA)
        tstop_text_append(out, ", with decimal commas");
    if (survey->encoding) tstop_text_format(out, ", read as %s", survey->encoding);
    tstop_text_append(out, ".\n\n");
}

static size_t characters(const char *text) {
    return tstop_utf8_count(text, strlen(text));
}

void cli_account_for_table(tstop_text *out, const char *path, const cli_survey *survey,
                           const cli_plan *plan) {
    tell_of_file(out, path, survey);
    size_t width = 0, plain = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->uses[i].role != CLI_LEFT_OUT || plan->uses[i].reason)
            width =
                tstop_size_max(width, tstop_size_min(characters(plan->uses[i].column->name), WIDEST_NAME));
    for (const cli_use *use = plan->uses; use < plan->uses + plan->count; use++) {
        if (use->role == CLI_LEFT_OUT && !use->reason) continue;
        if (use->role == CLI_NUMBER && use->column->numbers == survey->rows && ++plain > PLAIN_COLUMNS_SHOWN)
            continue;
        tstop_text_format(out, "  %s", use->column->name);
        tstop_text_repeat(out, ' ', 2 + width - tstop_size_min(characters(use->column->name), width));
        tell_of_use(out, use, plan, survey->rows);
        tstop_text_append(out, "\n");
    }
    if (plain > PLAIN_COLUMNS_SHOWN)
        tstop_text_format(out, "  and %zu more of numbers\n", plain - PLAIN_COLUMNS_SHOWN);

    const cli_column *label = plan->label->column;
    bool classifies = plan->task == CLI_CLASSIFICATION;
    tstop_text_format(out, "\nThe model predicts \"%s\", by %s.\n", label->name,
                      classifies ? "classification" : "regression");
    if (plan->why_label)
        tstop_text_format(out, "That column was chosen %s: --label names another.\n", plan->why_label);
    if (label->numbers > label->texts && !label->unlisted && !label->has_fraction && label->word_count > 2 &&
        label->word_count * 4 <= (size_t)label->filled)
        tstop_text_format(out, "To predict %s, give --task %s.\n", classifies ? "a number" : "classes",
                          classifies ? "regression" : "classification");
    tstop_text_append(out,
                      "In any file, a missing number counts as the mean, and a missing category as none.\n");
}
