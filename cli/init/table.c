/* The starting spec for a table. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "init/account.h"
#include "init/draft.h"

enum { LONGEST_NAME = 32 };

typedef struct {
    char text[2 * LONGEST_NAME];
} identifier;

/* A name for formulas. The prefix keeps it clear of their functions and constants. */
static identifier identifier_of(const char *prefix, const cli_plan *plan, const cli_use *use) {
    identifier out = {0};
    size_t start = strlen(prefix), length = start;
    memcpy(out.text, prefix, start + 1);
    for (const char *at = use->column->name; *at && length < start + LONGEST_NAME; at++)
        if (isalnum((unsigned char)*at))
            out.text[length++] = (char)tolower((unsigned char)*at);
        else if (out.text[length - 1] != '_')
            out.text[length++] = '_';
    if (length == start)
        (void)snprintf(out.text + start, LONGEST_NAME, "column%td", use - plan->uses + 1);
    else if (out.text[length - 1] == '_')
        out.text[length - 1] = '\0';
    return out;
}

static identifier category_name(const cli_plan *plan, const cli_use *use) {
    identifier name = identifier_of("which_", plan, use);
    for (const cli_use *earlier = plan->uses; earlier < use; earlier++)
        if (earlier->role == CLI_CATEGORY &&
            strcmp(identifier_of("which_", plan, earlier).text, name.text) == 0) {
            size_t length = strlen(name.text);
            (void)snprintf(name.text + length, sizeof name.text - length, "__%td", use - plan->uses + 1);
            break;
        }
    return name;
}

static void write_option(tstop_text *out, const char *key, const char *value) {
    if (!value || !*value) return;
    tstop_text_format(out, "    \"%s\": ", key);
    cli_draft_string(out, value);
    tstop_text_append(out, ",\n");
}

static void write_list_option(tstop_text *out, const char *key, tstop_strings values) {
    if (values.count == 0) return;
    tstop_text_format(out, "    \"%s\": ", key);
    cli_draft_strings(out, values);
    tstop_text_append(out, ",\n");
}

/* What each file shows by itself stays out, so that the spec also reads files that were saved another way. */
static void write_options(cli_draft *draft, const cli_survey *survey, const cli_plan *plan) {
    tstop_text *out = &draft->spec;
    const tstop_format_options *given = &draft->options;
    write_option(out, "delimiter", (const char[]){given->csv.delimiter, '\0'});
    write_option(out, "decimal_mark", (const char[]){given->csv.decimal_mark, '\0'});
    write_option(out, "encoding", survey->encoding);
    write_option(out, "dates", given->csv.dates ? given->csv.dates : plan->dates);
    if (given->csv.header_line)
        tstop_text_format(out, "    \"header_line\": %" PRId64 ",\n", given->csv.header_line);
    write_list_option(out, "missing", plan->missing);
    if (plan->labelled < survey->rows)
        write_list_option(out, "skip_rows_without", TSTOP_STRINGS(plan->label->column->name));
}

typedef enum { NAMES, MEANS, DEVIATIONS, DEFAULTS, LISTS } number_list;

static void write_entry(tstop_text *out, const cli_column *c, number_list list) {
    double deviation = cli_column_deviation(c);
    if (list == NAMES)
        cli_draft_string(out, c->name);
    else
        tstop_text_append(out, cli_draft_figure(list == DEVIATIONS ? deviation : c->mean, deviation).text);
}

/* The four lists are aligned, so that a column's entries stand below each other. */
static void write_number_list(tstop_text *out, const cli_plan *plan, number_list list) {
    static const char *const heads[] = {"\"columns\": ", "\"mean\":    ", "\"std\":     ", "\"default\": "};
    tstop_text_format(out, "        %s[", heads[list]);
    size_t margin = cli_draft_column(out), written = 0;
    tstop_text entry = {0};
    for (const cli_use *use = plan->uses; use < plan->uses + plan->count; use++) {
        if (use->role != CLI_NUMBER) continue;
        size_t widths[LISTS], widest = 0;
        for (number_list each = NAMES; each < LISTS; each++) {
            tstop_text_truncate(&entry, 0);
            write_entry(&entry, use->column, each);
            widest = tstop_size_max(widest, widths[each] = cli_draft_column(&entry));
        }
        if (written++ > 0) {
            bool fits = cli_draft_column(out) + widest + sizeof ", ]" <= CLI_DRAFT_WIDTH;
            tstop_text_append(out, fits ? ", " : ",\n");
            tstop_text_repeat(out, ' ', fits ? 0 : margin);
        }
        tstop_text_repeat(out, ' ', widest - widths[list]);
        write_entry(out, use->column, list);
    }
    tstop_text_release(&entry);
    tstop_text_append(out, list == DEFAULTS ? "]\n" : "],\n");
}

static void write_keyed(tstop_text *out, const char *name, const cli_use *use, const char *settings) {
    tstop_text_format(out, "      \"%s\": {\"key\": ", name);
    cli_draft_string(out, use->column->name);
    tstop_text_append(out, settings);
    if (use->vocabulary.count > 0) {
        bool fits =
            cli_draft_column(out) + 12 * use->vocabulary.count + sizeof "\"vocabulary\": " <= CLI_DRAFT_WIDTH;
        tstop_text_append(out, fits ? ", \"vocabulary\": " : ",\n        \"vocabulary\": ");
        cli_draft_strings(out, use->vocabulary);
    }
    tstop_text_append(out, use->role == CLI_LABEL ? "}\n" : "},\n");
}

/* The features, and the formula that joins them. */
static void write_inputs(tstop_text *out, const cli_plan *plan) {
    const cli_use *end = plan->uses + plan->count;
    bool has_numbers = false;
    for (const cli_use *use = plan->uses; use < end; use++) has_numbers |= use->role == CLI_NUMBER;
    tstop_text names = {0};
    tstop_text_append(out, "    \"features\": {\n");
    if (has_numbers) {
        tstop_text_append(&names, "numbers");
        tstop_text_append(out, "      \"numbers\": {\n");
        for (number_list list = NAMES; list < LISTS; list++) write_number_list(out, plan, list);
        tstop_text_append(out, "      },\n");
    }
    for (const cli_use *use = plan->uses; use < end; use++) {
        if (use->role != CLI_CATEGORY) continue;
        identifier name = category_name(plan, use);
        tstop_text_format(&names, "%s%s", names.length ? ", " : "", name.text);
        write_keyed(out, name.text, use, ", \"one_hot\": true, \"unknown\": \"ignore\"");
    }
    write_keyed(out, "label", plan->label, plan->task == CLI_REGRESSION ? ", \"dtype\": \"float32\"" : "");
    const char *joined = tstop_text_string(&names);
    bool is_one = !strchr(joined, ',');
    tstop_text_format(out, "    }\n  },\n  \"model\": {\n    \"inputs\": \"%s%s%s\",\n",
                      is_one ? "" : "concatenate([", joined, is_one ? "" : "], axis=1)");
    out->failed |= names.failed;
    tstop_text_release(&names);
}

static void write_spec(cli_draft *draft, const cli_survey *survey, const cli_plan *plan) {
    cli_draft_start(draft, "csv", &(cli_training){plan->labelled, .learning_rate = 0.003, .units = 64});
    write_options(draft, survey, plan);
    write_inputs(&draft->spec, plan);
    const cli_column *label = plan->label->column;
    identifier name = identifier_of("predicted_", plan, plan->label);
    cli_target target = {name.text, plan->label->vocabulary.count, label->mean, cli_column_deviation(label)};
    cli_draft_finish(draft, &target);
}

tstop_status cli_draft_table(cli_draft *draft, const cli_wishes *wishes, tstop_error *err) {
    cli_survey survey;
    cli_plan plan;
    tstop_status status = cli_survey_take(&survey, draft->data, &draft->options, err);
    if (status == TSTOP_OK) status = cli_plan_make(&survey, wishes, &plan, err);
    if (status == TSTOP_OK) {
        write_spec(draft, &survey, &plan);
        cli_account_for_table(&draft->account, draft->data, &survey, &plan);
    }
    cli_survey_release(&survey);
    if (status != TSTOP_OK && !strstr(err->message, draft->data)) tstop_error_prefix(err, "%s", draft->data);
    return status;
}
