#include <inttypes.h>
#include <math.h>

#include "debug/inspect/table.h"
#include "protocol/wire.h"
#include "server/console/change.h"

enum { LISTED_NAMES = 8 };
enum { LOSS, GRADIENT_NORM, UPDATE_NORM, VERDICT, ROW_COUNT };

static void print_cell(tstop_page *page, const void *state, size_t row, int column) {
    static const char *const labels[ROW_COUNT] = {"loss", "gradient norm", "update norm", "can commit"};
    const Tstop__Trial *trial = state;
    const Tstop__Outcome *outcome = column == 1 ? trial->without : trial->with;
    const double numbers[] = {outcome->loss, outcome->gradient_norm, outcome->update_norm};
    if (column == 0)
        tstop_page_append(page, TSTOP_STYLE_PLAIN, labels[row]);
    else if (row == VERDICT)
        tstop_page_append(page, *outcome->damage ? TSTOP_STYLE_ERROR : TSTOP_STYLE_PLAIN,
                          *outcome->damage ? "no" : "yes");
    else if (isnan(numbers[row]))
        tstop_page_append(page, TSTOP_STYLE_NONFINITE, "nan");
    else
        tstop_page_write(page, isfinite(numbers[row]) ? TSTOP_STYLE_NUMBER : TSTOP_STYLE_NONFINITE, "%g",
                         numbers[row]);
}

static void write_differences(tstop_page *page, const Tstop__Trial *trial) {
    if (trial->different == 0) {
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "No tensor differs.");
        return;
    }
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "Tensors that differ, %" PRIu64 " of %" PRIu64 ":",
                    trial->different, trial->compared);
    for (size_t i = 0; i < trial->n_differences && i < LISTED_NAMES; i++)
        tstop_page_line(page, TSTOP_STYLE_NAME, "  %s", trial->differences[i]);
    if (trial->different > LISTED_NAMES)
        tstop_page_line(page, TSTOP_STYLE_DIM, "  and %" PRIu64 " later ones",
                        trial->different - LISTED_NAMES);
}

static json_t *describe_outcome(const Tstop__Outcome *outcome) {
    return json_pack("{s:o, s:o, s:o, s:b, s:o}", "loss", tstop_json_number(outcome->loss), "gradient_norm",
                     tstop_json_number(outcome->gradient_norm), "update_norm",
                     tstop_json_number(outcome->update_norm), "finite", !*outcome->damage, "damage",
                     tstop_json_text_or_null(outcome->damage));
}

void tstop_report_trial(tstop_console *console, const Tstop__Applied *applied) {
    tstop_page *page = &console->page;
    const Tstop__Trial *trial = applied->trial;
    tstop_page_line(page, TSTOP_STYLE_HEADING, "Step %" PRId64 ", tried. The job is as it was.",
                    applied->step);
    tstop_table_print(page, &(tstop_table){.rows = ROW_COUNT,
                                           .columns = 3,
                                           .heads = (const char *const[]){"", "As it is", "With the change"},
                                           .print_cell = print_cell,
                                           .state = trial});
    write_differences(page, trial);
    if (*trial->with->damage)
        tstop_page_line(page, TSTOP_STYLE_ERROR, "With the change, %s is not finite.", trial->with->damage);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "To make the change: ");
    tstop_page_link(page, TSTOP_STYLE_NAME, console->tried_line, console->tried_line, NULL);
    tstop_page_end_line(page);
    console->data =
        json_pack("{s:o, s:o, s:o, s:I, s:I, s:o}", "change", tstop_describe_change(applied), "without",
                  describe_outcome(trial->without), "with", describe_outcome(trial->with), "compared",
                  (json_int_t)trial->compared, "different", (json_int_t)trial->different, "differences",
                  tstop_json_texts((const char *const *)trial->differences, trial->n_differences));
}
