/* A warm start first pairs every variable with a stored tensor, and only then loads them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/log.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/checkpoint/name_map.h"
#include "engine/checkpoint/transfer.h"
#include "engine/exec/state.h"

enum { NAMES_LOGGED = 8 };

typedef struct {
    tstop_warm_report shown; /* first, so that it stands for the whole */
    tstop_warm_entry *entries;
    tstop_arena arena;
} owned_report;

typedef struct {
    tstop_name_map map;
    tstop_state *state;
    tstop_checkpoint *source;
    bool *is_taken; /* for each stored tensor */
    tstop_text name;
    owned_report *report;
} warming;

tstop_status tstop_warm_start_check(const tstop_warm_start *settings, tstop_error *err) {
    if (!settings->from || !*settings->from)
        return tstop_fail(err, TSTOP_INVALID,
                          "warm start needs the path of a checkpoint or a safetensors file");
    tstop_name_map map;
    tstop_status status = tstop_name_map_init(&map, settings, err);
    tstop_name_map_release(&map);
    return tstop_context(err, status, "warm start");
}

void tstop_warm_report_free(tstop_warm_report *report) {
    if (!report) return;
    tstop_arena_release(&((owned_report *)report)->arena);
    free(report);
}

static tstop_status fail_missing(const warming *w, const tstop_node *node, const char *source,
                                 tstop_error *err) {
    tstop_error_set(
        err, TSTOP_NOT_FOUND,
        "has no value, since the file has no \"%s\". Map it in names, leave it out of variables, or "
        "set allow_missing",
        source);
    tstop_node_blame(node, err);
    return tstop_safetensors_suggest(&w->source->file, tstop_text_string(&w->name), err);
}

/* Leaves dots in place of the slashes, unless the file has the name as it is. */
static const tstop_stored_tensor *find_spelling(const tstop_safetensors *file, char *name) {
    const tstop_stored_tensor *stored = tstop_safetensors_find(file, name);
    if (stored) return stored;
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/')) *slash = '.';
    return tstop_safetensors_find(file, name);
}

/* Tries the whole of `names`, then each part between bars. If none is found, `names` is cut to the first. */
static const tstop_stored_tensor *find_stored(const tstop_safetensors *file, char *names) {
    const tstop_stored_tensor *stored = strchr(names, '|') ? tstop_safetensors_find(file, names) : NULL;
    for (char *name = names, *bar; !stored && name; name = bar ? bar + 1 : NULL) {
        bar = strchr(name, '|');
        if (bar) *bar = '\0';
        stored = find_spelling(file, name);
    }
    return stored;
}

static tstop_status pair_variable(warming *w, const tstop_node *node, tstop_error *err) {
    owned_report *report = w->report;
    tstop_warm_entry *entry = &report->entries[report->shown.count++];
    *entry = (tstop_warm_entry){TSTOP_WARM_NOT_SELECTED,
                                .variable = tstop_arena_strdup(&report->arena, node->name)};
    if (!entry->variable) return tstop_fail_no_memory(err);
    bool is_selected;
    TSTOP_TRY(tstop_name_map_selects(&w->map, node->name, &is_selected, err));
    if (!is_selected) return TSTOP_OK;

    tstop_text_truncate(&w->name, 0);
    TSTOP_TRY(tstop_name_map_apply(&w->map, node->name, &w->name, &entry->is_transposed, err));
    char *source = tstop_arena_strdup(&report->arena, tstop_text_string(&w->name));
    if (!source) return tstop_fail_no_memory(err);
    entry->source = source;
    const tstop_safetensors *file = &w->source->file;
    const tstop_stored_tensor *stored = w->name.length ? find_stored(file, w->name.bytes) : NULL;
    entry->outcome = stored ? TSTOP_WARM_LOADED : TSTOP_WARM_MISSING;
    if (!stored) return w->map.settings->allow_missing ? TSTOP_OK : fail_missing(w, node, source, err);

    memcpy(source, stored->name, strlen(stored->name) + 1); /* it is all of `source`, or a part */
    entry->is_converted = stored->is_bfloat16 || stored->type.dtype != node->outputs[0].dtype;
    w->is_taken[stored - file->tensors] = true;
    if (tstop_transfer_check(stored, entry->is_transposed, &node->outputs[0], err) != TSTOP_OK)
        return tstop_node_blame(node, err);
    return TSTOP_OK;
}

/* The slots of one of our checkpoints are never taken, so they are not worth listing. */
static tstop_status list_unused(warming *w, tstop_error *err) {
    const tstop_checkpoint *source = w->source;
    for (size_t i = 0; i < source->file.count; i++) {
        if (w->is_taken[i] || (source->header.tensors && source->header.tensors[i].is_slot)) continue;
        const char *name = tstop_arena_strdup(&w->report->arena, source->file.tensors[i].name);
        if (!name) return tstop_fail_no_memory(err);
        w->report->entries[w->report->shown.count++] = (tstop_warm_entry){TSTOP_WARM_UNUSED, .source = name};
    }
    return TSTOP_OK;
}

static size_t count_outcome(const tstop_warm_report *report, tstop_warm_outcome outcome) {
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++) count += report->entries[i].outcome == outcome;
    return count;
}

static tstop_status pair_all(warming *w, tstop_error *err) {
    owned_report *report = w->report;
    size_t stored_count = w->source->file.count;
    report->shown.path = tstop_arena_strdup(&report->arena, w->source->path);
    report->shown.entries = report->entries =
        tstop_arena_new(&report->arena, tstop_warm_entry, w->state->node_count + stored_count);
    w->is_taken = tstop_arena_new(&report->arena, bool, stored_count);
    if (!report->shown.path || !report->entries || !w->is_taken) return tstop_fail_no_memory(err);
    for (size_t id = 0; id < w->state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(w->state->graph, id);
        if (node->kind == TSTOP_NODE_VARIABLE) TSTOP_TRY(pair_variable(w, node, err));
    }
    const char *example = report->shown.count ? report->entries[0].variable : "none";
    if (count_outcome(&report->shown, TSTOP_WARM_LOADED) > 0) return list_unused(w, err);
    return tstop_fail(
        err, TSTOP_NOT_FOUND,
        "it would load nothing. The model's first variable is %s, and the file's first tensor is "
        "%s. Check variables and names",
        example, stored_count ? w->source->file.tensors[0].name : "none");
}

static tstop_status load_all(const warming *w, tstop_error *err) {
    const tstop_safetensors *file = &w->source->file;
    for (size_t i = 0; i < w->report->shown.count; i++) {
        const tstop_warm_entry *entry = &w->report->entries[i];
        if (entry->outcome != TSTOP_WARM_LOADED) continue;
        tstop_held *held = &w->state->by_node[tstop_graph_node_named(w->state->graph, entry->variable)->id];
        const tstop_tensor to = {held->tensor.type, tstop_held_overwrite(held)};
        TSTOP_TRY(tstop_transfer(file, tstop_safetensors_find(file, entry->source), entry->is_transposed, &to,
                                 err));
        if (!isfinite(tstop_held_bound(held)))
            tstop_warn("warm start: %s, from %s, holds NaN or Inf", entry->variable, entry->source);
    }
    return TSTOP_OK;
}

static void log_outcome(const tstop_warm_report *report, tstop_warm_outcome outcome, const char *heading) {
    tstop_text names = {0};
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++) {
        const tstop_warm_entry *entry = &report->entries[i];
        if (entry->outcome != outcome) continue;
        /* What was asked for and not found is never cut short. */
        if (++count > NAMES_LOGGED && outcome != TSTOP_WARM_MISSING) continue;
        tstop_text_format(&names, "%s%s", count > 1 ? ", " : "",
                          entry->variable ? entry->variable : entry->source);
    }
    if (count > NAMES_LOGGED && outcome != TSTOP_WARM_MISSING) tstop_text_append(&names, ", ...");
    if (count) tstop_inform("  %s (%zu): %s", heading, count, tstop_text_string(&names));
    tstop_text_release(&names);
}

static tstop_status warm(warming *w, tstop_error *err) {
    TSTOP_TRY(pair_all(w, err));
    TSTOP_TRY(load_all(w, err));
    const tstop_warm_report *report = &w->report->shown;
    tstop_inform("warm start from %s", report->path);
    log_outcome(report, TSTOP_WARM_LOADED, "loaded");
    log_outcome(report, TSTOP_WARM_MISSING, "not in the file");
    log_outcome(report, TSTOP_WARM_NOT_SELECTED, "not selected");
    log_outcome(report, TSTOP_WARM_UNUSED, "unused in the file");
    if (tstop_checkpoint_header_is_ours(&w->source->file) && tstop_checkpoint_is_untrained(w->source))
        tstop_warn("%s is of step 0, and holds nothing that was learnt", report->path);
    tstop_name_map_warn_of_unused(&w->map);
    return TSTOP_OK;
}

tstop_status tstop_warm_start_apply(const tstop_warm_start *settings, tstop_runner *runner,
                                    tstop_warm_report **report, tstop_error *err) {
    if (report) *report = NULL;
    warming w = {0};
    TSTOP_TRY(tstop_warm_start_check(settings, err));
    TSTOP_TRY(tstop_runner_edit_state(runner, &w.state, err));
    w.report = calloc(1, sizeof *w.report);
    if (!w.report) return tstop_fail_no_memory(err);
    tstop_status status = tstop_name_map_init(&w.map, settings, err);
    if (status == TSTOP_OK)
        status =
            tstop_context(err, tstop_checkpoint_open_weights(settings->from, &w.source, err), "warm start");
    if (status == TSTOP_OK) status = tstop_context(err, warm(&w, err), "warm start from %s", w.source->path);
    if (status == TSTOP_OK) status = tstop_runner_keep_note(runner, TSTOP_WARM_START_NOTE, NULL, 0, err);
    if (status == TSTOP_OK && report)
        *report = &w.report->shown;
    else
        tstop_warm_report_free(&w.report->shown);
    tstop_text_release(&w.name);
    tstop_checkpoint_free(w.source);
    tstop_name_map_release(&w.map);
    return status;
}
