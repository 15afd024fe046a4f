#include "debug/inspect/history.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

enum { CELL_WIDTH = 13 };

tstop_status tstop_history_init(tstop_history *history, const char *tensor, tstop_arena *arena,
                                tstop_error *err) {
    *history = (tstop_history){.bucket_width = 1};
    for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
        if (!(history->series[statistic] = tstop_statistic_series(tensor, statistic, arena)))
            return tstop_fail_no_memory(err);
    return TSTOP_OK;
}

void tstop_history_release(tstop_history *history) {
    free(history->cuts);
}

static void cut_at(tstop_history *history, int64_t step) {
    while (history->cut_count > 0 && history->cuts[history->cut_count - 1].step >= step) history->cut_count--;
    tstop_error err;
    if (tstop_reserve(history->cuts, history->cut_capacity, history->cut_count + 1, &err) == TSTOP_OK)
        history->cuts[history->cut_count++] = (tstop_history_cut){history->surveyed, step};
    else
        history->failed = true;
}

void tstop_history_survey(tstop_history *history, const Tstop__Metrics *batch) {
    for (size_t row = 0; row < batch->n_steps; row++, history->surveyed++) {
        if (history->surveyed > 0 && batch->steps[row] <= history->surveyed_step)
            cut_at(history, batch->steps[row]);
        history->surveyed_step = batch->steps[row];
    }
}

tstop_status tstop_history_end_survey(tstop_history *history, int64_t step, tstop_error *err) {
    cut_at(history, step);
    return history->failed ? tstop_fail_no_memory(err) : TSTOP_OK;
}

/* Rows that have arrived since the first pass lie beyond every cut, and are left for the next time. */
static bool is_kept(tstop_history *history, uint64_t position, int64_t step) {
    while (history->next_cut < history->cut_count && history->cuts[history->next_cut].position <= position)
        history->next_cut++;
    return history->next_cut < history->cut_count && step < history->cuts[history->next_cut].step;
}

static tstop_history_bucket merge(tstop_history_bucket a, const tstop_history_bucket *b) {
    for (size_t i = 0; i < TSTOP_STATISTIC_COUNT; i++) {
        a.lowest[i] = fmin(a.lowest[i], b->lowest[i]);
        a.highest[i] = fmax(a.highest[i], b->highest[i]);
    }
    return a;
}

static void add_row(tstop_history *history, const tstop_history_row *row) {
    if (history->count == 0) history->first_step = row->step;
    if (history->count == history->bucket_width * TSTOP_HISTORY_BUCKETS) {
        for (size_t i = 0; i < TSTOP_HISTORY_BUCKETS / 2; i++)
            history->buckets[i] = merge(history->buckets[2 * i], &history->buckets[2 * i + 1]);
        history->bucket_width *= 2;
    }
    tstop_history_bucket own;
    for (size_t i = 0; i < TSTOP_STATISTIC_COUNT; i++)
        own.lowest[i] = own.highest[i] = isfinite(row->values[i]) ? row->values[i] : NAN;
    tstop_history_bucket *bucket = &history->buckets[history->count / history->bucket_width];
    *bucket = history->count % history->bucket_width == 0 ? own : merge(own, bucket);
    history->latest[history->count++ % TSTOP_HISTORY_LATEST] = *row;
}

static const double *find_series(const Tstop__Metrics *batch, const char *name) {
    for (size_t i = 0; i < batch->n_series; i++)
        if (strcmp(batch->series[i]->name, name) == 0) return batch->series[i]->values;
    return NULL;
}

void tstop_history_add(tstop_history *history, const Tstop__Metrics *batch) {
    uint64_t first = history->position;
    history->position += batch->n_steps;
    const double *columns[TSTOP_STATISTIC_COUNT];
    for (size_t i = 0; i < TSTOP_STATISTIC_COUNT; i++)
        if (!(columns[i] = find_series(batch, history->series[i]))) return;
    for (size_t position = 0; position < batch->n_steps; position++) {
        /* A count is NaN only at a step that did not make the tensor. */
        if (isnan(columns[TSTOP_STATISTIC_NON_FINITE][position])) continue;
        if (!is_kept(history, first + position, batch->steps[position])) continue;
        tstop_history_row row = {.step = batch->steps[position]};
        for (size_t i = 0; i < TSTOP_STATISTIC_COUNT; i++) row.values[i] = columns[i][position];
        add_row(history, &row);
    }
}

const tstop_history_row *tstop_history_latest(const tstop_history *history, size_t position) {
    size_t kept = tstop_size_min(history->count, TSTOP_HISTORY_LATEST);
    return position < kept ? &history->latest[(history->count - kept + position) % TSTOP_HISTORY_LATEST]
                           : NULL;
}

/* Each bar shows its bucket's extreme, so that no spike is averaged away. */
static void print_sparkline(tstop_page *page, const tstop_history *history, tstop_statistic statistic) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = (history->count + history->bucket_width - 1) / history->bucket_width;
    tstop_history_bucket all = history->buckets[0];
    for (size_t i = 1; i < count; i++) all = merge(all, &history->buckets[i]);
    double lowest = all.lowest[statistic], highest = all.highest[statistic];
    bool is_count = statistic == TSTOP_STATISTIC_NON_FINITE;
    if (isnan(lowest) || (is_count && highest == 0)) return;

    tstop_page_write(page, TSTOP_STYLE_HEADING, "%-12s", tstop_statistic_name(statistic));
    for (const tstop_history_bucket *bucket = history->buckets; bucket < history->buckets + count; bucket++) {
        double value =
            statistic == TSTOP_STATISTIC_MIN ? bucket->lowest[statistic] : bucket->highest[statistic];
        /* In halves, which cannot overflow. A flat line is 0 / 0, which fmax drops. */
        double height = fmax((value / 2 - lowest / 2) / (highest / 2 - lowest / 2), 0);
        size_t top = TSTOP_COUNT(bars) - 1, bar = (size_t)lround(fmin(height, 1) * (double)top);
        tstop_page_write(page, is_count ? TSTOP_STYLE_NONFINITE : TSTOP_STYLE_NUMBER, "%s",
                         isnan(value) ? " " : bars[bar]);
    }
    tstop_page_line(page, TSTOP_STYLE_DIM, "  %.4g to %.4g", lowest, highest);
}

static void print_row(tstop_page *page, const tstop_history_row *row) {
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%-8" PRId64, row->step);
    for (size_t i = 0; i < TSTOP_STATISTIC_NON_FINITE; i++)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%*.5g", CELL_WIDTH, row->values[i]);
    double non_finite = row->values[TSTOP_STATISTIC_NON_FINITE];
    tstop_page_line(page, non_finite > 0 ? TSTOP_STYLE_NONFINITE : TSTOP_STYLE_DIM, "%*.0f", CELL_WIDTH,
                    non_finite);
}

void tstop_history_print(tstop_page *page, const tstop_history *history) {
    tstop_page_line(page, TSTOP_STYLE_PLAIN,
                    "Recorded at %" PRIu64 " step(s), from %" PRId64 " to %" PRId64 ".", history->count,
                    history->first_step, history->latest[(history->count - 1) % TSTOP_HISTORY_LATEST].step);
    tstop_page_end_line(page);
    for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
        print_sparkline(page, history, statistic);
    tstop_page_end_line(page);
    tstop_page_write(page, TSTOP_STYLE_HEADING, "%-8s", "step");
    for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
        tstop_page_write(page, TSTOP_STYLE_HEADING, "%*s", CELL_WIDTH, tstop_statistic_name(statistic));
    tstop_page_end_line(page);
    const tstop_history_row *row;
    for (size_t i = 0; (row = tstop_history_latest(history, i)); i++) print_row(page, row);
}
