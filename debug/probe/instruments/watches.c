#include "base/log.h"
#include "debug/probe/instruments/lookout.h"
#include "debug/probe/rules/series.h"
#include "debug/trace/statistics.h"
#include "engine/observe.h"

void tstop_watches_announce(const tstop_instrument_list *list, tstop_link *link) {
    const char *names[TSTOP_VITAL_SERIES + TSTOP_MAX_WATCHES * TSTOP_STATISTIC_COUNT] = {
        TSTOP_VITAL_SERIES_NAMES};
    size_t count = TSTOP_VITAL_SERIES;
    tstop_arena arena = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->kind != TSTOP__INSTRUMENT__KIND__WATCH) continue;
        for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
            names[count++] = tstop_statistic_series(list->items[i]->name, statistic, &arena);
    }
    if (!tstop_link_set_series(link, names, count)) tstop_warn("out of memory, so no watch is recorded");
    tstop_arena_release(&arena);
}

/* A step's values are its training run's. A run that evaluates gives only those that training lacks. */
void tstop_watch_prepare(tstop_instrument *watch, tstop_run *run) {
    tstop_value value = watch->values[0];
    if (tstop_run_is_training(run))
        watch->is_in_training = tstop_run_tensor(run, value) || tstop_run_needs(run, value.node);
    if (tstop_run_is_training(run) || !watch->is_in_training) tstop_lookout_keep(run, value);
}

void tstop_watches_record(const tstop_instrument_list *list, const tstop_run *run, tstop_link *link) {
    size_t first_series = TSTOP_VITAL_SERIES;
    for (size_t i = 0; i < list->count; i++) {
        tstop_instrument *watch = list->items[i];
        if (watch->kind != TSTOP__INSTRUMENT__KIND__WATCH) continue;
        bool is_wanted = !watch->is_dormant && (tstop_run_is_training(run) || !watch->is_in_training);
        const tstop_tensor *tensor = is_wanted ? tstop_run_tensor(run, watch->values[0]) : NULL;
        if (tensor) {
            tstop_summary summary = tstop_summarize(tensor);
            for (tstop_statistic statistic = 0; statistic < TSTOP_STATISTIC_COUNT; statistic++)
                tstop_link_stage(link, first_series + statistic, tstop_statistic_of(&summary, statistic));
            watch->runs++;
        }
        first_series += TSTOP_STATISTIC_COUNT;
    }
}
