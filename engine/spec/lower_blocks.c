/* Builds a block's formulas anew for each call. */
#include "engine/node.h"
#include "engine/spec/lower.h"

enum { MAX_REPEATS = 10000, MAX_NODES = 200000, MAX_WORK = 2000000 };

tstop_status tstop_lowering_spend(tstop_lowering *lowering, size_t work, tstop_error *err) {
    lowering->work += work;
    if (lowering->work <= MAX_WORK && tstop_graph_node_count(lowering->site.g) <= MAX_NODES) return TSTOP_OK;
    bool is_work = lowering->work > MAX_WORK;
    return tstop_fail(err, TSTOP_LIMIT,
                      "the blocks unfold into more than %d %s. Repeat or call them less often",
                      is_work ? MAX_WORK : MAX_NODES, is_work ? "names, numbers and operations" : "nodes");
}

static tstop_status lower_body(tstop_lowering *l, const tstop_binding *given, tstop_operand *out,
                               tstop_error *err) {
    tstop_frame *frame = l->frame;
    const tstop_block *block = frame->block;
    for (size_t i = 0; i < block->argument_count; i++) {
        frame->visible = i;
        frame->values[i] = given->given[i].value;
        if (!given->is_bound[i]) TSTOP_TRY(tstop_lower_formula(l, &block->locals[i], &frame->values[i], err));
    }
    frame->visible = block->local_count;
    for (size_t i = 0; i < block->local_count - block->argument_count; i++)
        TSTOP_TRY(
            tstop_lower_entry(l, &block->locals[block->order[i]], &frame->values[block->order[i]], err));
    if (block->result.tree) return tstop_lower_formula(l, &block->result, out, err);
    *out = frame->values[block->local_count - 1];
    return TSTOP_OK;
}

/* A checkpoint holds only the variables of training's graph. */
static tstop_status require_trained(tstop_lowering *l, const tstop_block *block, tstop_error *err) {
    size_t unused;
    if (!l->trained || !block->shares_variables || tstop_names_get(l->trained, block->shared, &unused))
        return TSTOP_OK;
    if (l->mode == TSTOP_TRAIN) return tstop_names_put(l->trained, block->shared, 0, err);
    return tstop_fail(
        err, TSTOP_INVALID,
        "training never calls the shared block \"%s\", so no checkpoint would hold its variables. "
        "Call it in a formula that the loss uses",
        block->json->key);
}

static tstop_status call_block(tstop_lowering *l, const tstop_block *block, const tstop_expr *tree,
                               const tstop_written *written, size_t count, tstop_operand *out,
                               tstop_error *err) {
    tstop_binding given = {.name = block->json->key,
                           .parameters = block->parameters,
                           .count = block->argument_count,
                           .error_offset = &l->error_offset};
    l->error_offset = tree->items[0]->offset;
    TSTOP_TRY(tstop_lowering_spend(l, block->local_count + 1, err));
    TSTOP_TRY(require_trained(l, block, err));
    TSTOP_TRY(tstop_bind(&given, written, count, err));
    tstop_frame frame = {block, tstop_arena_new(&l->arena, tstop_operand, block->local_count), 0};
    if (!frame.values) return tstop_fail_no_memory(err);

    tstop_frame *outer = l->frame;
    const char *scope = l->scope;
    tstop_source source = l->site.source;
    l->frame = &frame;
    l->scope = NULL;
    if (block->shared) tstop_sharing_begin(l->site.g, block->shared);
    tstop_status status = lower_body(l, &given, out, err);
    if (block->shared) tstop_sharing_end(l->site.g);
    l->frame = outer;
    l->scope = scope;
    l->site.source = source;
    if (l->is_blamed)
        tstop_error_append(err, "\nin the block \"%s\", which %s:%d calls", given.name, source.file,
                           source.line);
    return status;
}

/* The rounds take the place of the formula's innermost scope: layer becomes layer_0, layer_1 and so on.
 * `written` has room for one more. */
static tstop_status repeat_block(tstop_lowering *l, const tstop_block *block, const tstop_expr *tree,
                                 int rounds, tstop_written *written, size_t count, tstop_error *err) {
    size_t index;
    bool takes_index = tstop_names_get(&block->names, "index", &index) && index < block->argument_count;
    tstop_status status = TSTOP_OK;
    if (l->scope) tstop_scope_end(l->site.g);
    for (int i = 0; i < rounds && status == TSTOP_OK; i++) {
        const char *scope = tstop_arena_format(&l->arena, "%s_%d", l->scope ? l->scope : block->json->key, i);
        if (!scope) return tstop_fail_no_memory(err);
        written[count] = (tstop_written){"index", {.kind = TSTOP_OPERAND_INTEGER, .number = i}, tree->offset};
        tstop_scope_begin(l->site.g, scope);
        status = call_block(l, block, tree, written, count + takes_index, &written[0].value, err);
        tstop_scope_end(l->site.g);
    }
    if (l->scope) tstop_scope_begin(l->site.g, l->scope);
    return status;
}

tstop_status tstop_lower_block_call(tstop_lowering *lowering, const tstop_block_use *called,
                                    const tstop_expr *tree, tstop_operand *out, tstop_error *err) {
    size_t first = called->is_repeat ? 3 : 1, count = tree->count - first;
    tstop_written *written = tstop_arena_new(&lowering->arena, tstop_written, count + 1);
    if (!written) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_lower_arguments(lowering, tree, first, written, err));
    if (!called->is_repeat) return call_block(lowering, called->block, tree, written, count, out, err);

    TSTOP_TRY(tstop_lower(lowering, tree->items[1], out, err));
    if (out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    if (!tstop_operand_is_number(out) || !tstop_is_whole(out->number) || out->number < 0 ||
        out->number > (double)MAX_REPEATS)
        return tstop_fail_on(lowering, tree->items[1], err, TSTOP_RANGE,
                             "the count of repeat must be a whole number from 0 to %d, not %s", MAX_REPEATS,
                             tstop_operand_describe(out).text);
    TSTOP_TRY(repeat_block(lowering, called->block, tree, (int)out->number, written, count, err));
    *out = written[0].value;
    return TSTOP_OK;
}
