#include "debug/inspect/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const tstop_time_unit tstop_time_units[3] = {{"us", 1, 1}, {"ms", 1e3, 4}, {"s", 1e6, 7}};

/* To the nanosecond. A probe may send any number, and nonsense counts as no time. */
static double microseconds(double seconds) {
    const double longest_seconds = 1e9;
    return seconds > 0 && seconds < longest_seconds ? round(seconds * 1e9) / 1e3 : 0;
}

static void list_nodes(const tstop_view *view, tstop_profile *out) {
    const tstop_view_tensor *previous = NULL;
    for (const tstop_view_tensor *tensor = view->tensors; tensor < view->tensors + view->tensor_count;
         tensor++) {
        if (!tensor->in_run || (previous && previous->node == tensor->node)) continue;
        if (previous && !view->stop->narrowed) { /* or else unwatched nodes may lie between */
            tstop_profile_entry *last = &out->entries[out->count - 1];
            last->exec_time = fmax(last->op_time, microseconds(tensor->start - previous->start));
        }
        double duration = microseconds(tensor->duration);
        out->entries[out->count++] = (tstop_profile_entry){tensor->node, tensor->node_position,
                                                           microseconds(tensor->start), duration, duration};
        previous = tensor;
    }
}

tstop_status tstop_profile_make(const tstop_view *view, const tstop_node_patterns *patterns,
                                tstop_arena *arena, tstop_profile *out, tstop_error *err) {
    if (!view->stop->computed)
        return tstop_fail(err, TSTOP_STATE,
                          "the run has not started, so nothing has been timed. Type run -p");
    bool *chosen = NULL;
    TSTOP_TRY(tstop_nodes_choose(view->graph->message, patterns, arena, &chosen, err));
    tstop_profile all = {.entries = tstop_arena_new(arena, tstop_profile_entry, view->tensor_count)};
    if (!all.entries) return tstop_fail_no_memory(err);
    list_nodes(view, &all);
    *out = (tstop_profile){.entries = all.entries};
    for (size_t i = 0; i < all.count; i++)
        if (chosen[all.entries[i].position]) out->entries[out->count++] = all.entries[i];
    return TSTOP_OK;
}

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_keys(const tstop_profile_entry *a, const tstop_profile_entry *b, tstop_profile_key key) {
    switch (key) {
    case TSTOP_PROFILE_NODE: return strcmp(a->node->name, b->node->name);
    case TSTOP_PROFILE_OP_TYPE: return strcmp(a->node->op, b->node->op);
    case TSTOP_PROFILE_START_TIME: return compare_numbers(a->start_time, b->start_time);
    case TSTOP_PROFILE_OP_TIME: return compare_numbers(a->op_time, b->op_time);
    case TSTOP_PROFILE_EXEC_TIME: return compare_numbers(a->exec_time, b->exec_time);
    default: break;
    }
    int by_file = strcmp(a->node->file, b->node->file);
    return by_file != 0 ? by_file : compare_numbers(a->node->line, b->node->line);
}

typedef struct {
    tstop_profile_key key;
    bool is_reversed;
} ordering;

static int compare(const void *left, const void *right, void *context) {
    const ordering *order = context;
    const tstop_profile_entry *a = left, *b = right;
    int result = strcmp(a->node->device, b->node->device);
    if (result == 0)
        result = order->is_reversed ? compare_keys(b, a, order->key) : compare_keys(a, b, order->key);
    return result != 0 ? result : (a->position > b->position) - (a->position < b->position);
}

void tstop_profile_sort(tstop_profile *profile, tstop_profile_key key, bool is_reversed) {
    qsort_r(profile->entries, profile->count, sizeof *profile->entries, compare,
            &(ordering){key, is_reversed});
}
