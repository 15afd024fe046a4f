#include "engine/pattern.h"
#include "protocol/wire.h"
#include "server/console/control.h"
#include "server/console/instruments.h"

/* Their bits leave room for the rest of a Resume. */
enum { MAX_NARROWED_NODES = (TSTOP_WIRE_MAX_SERVER_MESSAGE - 1024) * 8 };

typedef struct {
    tstop_pattern *excluded, *node, *op, *dtype;
} run_patterns;

/* A framework that runs eagerly has no graph between two runs, but for its variables. */
static bool has_ops(const Tstop__Graph *graph) {
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (graph->nodes[i]->role == TSTOP__ROLE__ROLE_COMPUTED) return true;
    return false;
}

static tstop_status ignore_nodes(tstop_console *console, const run_patterns *patterns, Tstop__Resume *resume,
                                 tstop_error *err) {
    const Tstop__Graph *graph = console->view->graph->message;
    if (!has_ops(graph)) {
        tstop_error_set(err, TSTOP_STATE,
                        "the patterns have nothing to match, since this job names its ops only once it has "
                        "computed them. First:");
        tstop_error_offer(err, "run", "Do one run, and list its tensors.");
        return tstop_error_status(err);
    }
    if (graph->n_nodes > MAX_NARROWED_NODES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "run takes patterns for graphs of up to %d nodes, and this has %zu",
                          MAX_NARROWED_NODES, graph->n_nodes);
    resume->ignored_nodes.len = (graph->n_nodes + 7) / 8;
    uint8_t *bits = resume->ignored_nodes.data =
        tstop_arena_new(&console->arena, uint8_t, resume->ignored_nodes.len);
    if (!bits) return tstop_fail_no_memory(err);
    size_t left = 0;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Tstop__Node *node = graph->nodes[i];
        bool is_excluded = false, name_matches, op_matches;
        if (patterns->excluded)
            TSTOP_TRY(tstop_pattern_match(patterns->excluded, node->name, &is_excluded, err));
        TSTOP_TRY(tstop_pattern_match(patterns->node, node->name, &name_matches, err));
        TSTOP_TRY(tstop_pattern_match(patterns->op, node->op, &op_matches, err));
        if (name_matches && op_matches && !is_excluded)
            left++;
        else
            bits[i / 8] |= (uint8_t)(1U << i % 8);
    }
    if (left > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "the patterns leave no node to watch. Each matches from the start of a name");
}

static tstop_status ignore_dtypes(tstop_pattern *pattern, Tstop__Resume *resume, tstop_error *err) {
    size_t left = 0;
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++) {
        if (tstop_dtype_size(dtype) == 0) continue;
        bool matches;
        TSTOP_TRY(tstop_pattern_match(pattern, tstop_dtype_name(dtype), &matches, err));
        left += matches;
        if (!matches) resume->ignored_dtypes |= 1U << dtype;
    }
    if (left > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "--tensor_dtype_filter matches no dtype. One reads like float32");
}

static tstop_status narrow(tstop_console *console, const tstop_run_args *args, run_patterns *patterns,
                           Tstop__Resume *resume, tstop_error *err) {
    TSTOP_TRY(tstop_pattern_compile(args->filter_exclude_node_names, &patterns->excluded, err));
    TSTOP_TRY(tstop_pattern_compile(args->node_name_filter, &patterns->node, err));
    TSTOP_TRY(tstop_pattern_compile(args->op_type_filter, &patterns->op, err));
    TSTOP_TRY(tstop_pattern_compile(args->tensor_dtype_filter, &patterns->dtype, err));
    if (patterns->excluded || patterns->node || patterns->op)
        TSTOP_TRY(ignore_nodes(console, patterns, resume, err));
    return ignore_dtypes(patterns->dtype, resume, err);
}

static tstop_status ask_for_filter(tstop_console *console, const char *name, Tstop__Resume *resume,
                                   tstop_error *err) {
    TSTOP_TRY(tstop_console_need(console, "filter", "run -f", err));
    json_t *filter;
    TSTOP_TRY(tstop_session_find_instrument(console->session, TSTOP_FILTERS, name, &filter, err));
    json_decref(filter);
    resume->mode = TSTOP__RESUME__MODE__FILTER;
    resume->runs = 0;
    resume->filter = (char *)name; /* protobuf-c has no const */
    return TSTOP_OK;
}

tstop_status tstop_cmd_run(tstop_console *console, const tstop_run_args *args, tstop_error *err) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__WATCH;
    resume.profile = args->profile;
    resume.runs = args->profile ? 1 : (uint64_t)args->times;
    if (args->profile) return tstop_console_send_resume(console, &resume, err);

    if (args->no_debug) resume.mode = TSTOP__RESUME__MODE__UNWATCHED;
    if (args->till_filter_pass) TSTOP_TRY(ask_for_filter(console, args->till_filter_pass, &resume, err));
    run_patterns patterns = {0};
    tstop_status status = narrow(console, args, &patterns, &resume, err);
    tstop_pattern_free(patterns.excluded);
    tstop_pattern_free(patterns.node);
    tstop_pattern_free(patterns.op);
    tstop_pattern_free(patterns.dtype);
    TSTOP_TRY(status);
    return tstop_console_send_resume(console, &resume, err);
}
