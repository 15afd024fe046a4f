#include "debug/inspect/scopes.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

enum { RANGE_FAN = 32 };

typedef struct {
    const Tstop__Graph *graph;
    tstop_arena *arena;
    tstop_item *items; /* owned */
    size_t count, capacity;
} builder;

/* The nodes of one parent, sorted by the child that holds them. Child i has those from starts[i]. */
typedef struct {
    size_t *nodes, *starts, count;
} children;

static bool is_separator(char c) {
    return c == '/' || c == '.';
}

/* Up to and with the next separator, or 0 if the rest of the name is its last part. */
static size_t scope_length(const char *rest) {
    size_t length = strcspn(rest, "/.");
    return rest[length] && rest[length + 1] ? length + 1 : 0;
}

/* What a name adds to its scope's prefix. The scope's own output, which lacks the last separator, adds
 * nothing. */
static const char *rest_of(const char *name, size_t prefix_length) {
    return name + strnlen(name, prefix_length);
}

/* A module of PyTorch makes the nodes "head/...", and then "head" for its output, which belongs with them. */
static bool may_be_output(const Tstop__Node *node, const char *rest) {
    return *rest && node->role == TSTOP__ROLE__ROLE_COMPUTED && strcmp(node->op, "Identity") == 0;
}

/* Numbers the children as they first appear. */
static tstop_status number_children(const builder *b, const tstop_item *parent, tstop_arena *scratch,
                                    size_t *child_of, size_t *count, tstop_error *err) {
    tstop_names scopes = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < parent->node_count && status == TSTOP_OK; i++) {
        const Tstop__Node *node = b->graph->nodes[parent->nodes[i]];
        const char *rest = rest_of(node->name, parent->prefix_length);
        size_t length = scope_length(rest);
        const char *key = length                      ? tstop_arena_strndup(scratch, rest, length)
                          : may_be_output(node, rest) ? tstop_arena_format(scratch, "%s/", rest)
                                                      : "";
        if (!key) {
            status = tstop_fail_no_memory(err);
        } else if (!*key || !tstop_names_get(&scopes, key, &child_of[i])) {
            child_of[i] = (*count)++;
            if (length) status = tstop_names_put(&scopes, key, child_of[i], err);
        }
    }
    tstop_names_release(&scopes);
    return status;
}

/* Reorders the parent's nodes in place, so that each child's are a part of them. */
static tstop_status find_children(const builder *b, const tstop_item *parent, tstop_arena *scratch,
                                  children *out, tstop_error *err) {
    size_t *child_of = tstop_arena_new(scratch, size_t, parent->node_count);
    const size_t *unsorted = tstop_arena_copy(scratch, parent->nodes, parent->node_count, sizeof(size_t));
    *out = (children){.nodes = parent->nodes,
                      .starts = tstop_arena_new(scratch, size_t, parent->node_count + 1)};
    if (!child_of || !unsorted || !out->starts) return tstop_fail_no_memory(err);
    TSTOP_TRY(number_children(b, parent, scratch, child_of, &out->count, err));
    for (size_t i = 0; i < parent->node_count; i++) out->starts[child_of[i]]++;
    for (size_t i = 1; i <= out->count; i++) out->starts[i] += out->starts[i - 1];
    for (size_t i = parent->node_count; i-- > 0;) out->nodes[--out->starts[child_of[i]]] = unsorted[i];
    return TSTOP_OK;
}

/* The longest prefix of whole parts that the item's nodes share, so that no scope holds only another. */
static size_t shared_prefix(const Tstop__Graph *graph, const tstop_item *item) {
    const char *first = graph->nodes[item->nodes[0]]->name;
    size_t shared = strlen(first) - 1;
    for (size_t i = 1; i < item->node_count; i++) {
        const char *name = graph->nodes[item->nodes[i]]->name;
        size_t same = item->prefix_length;
        if (!scope_length(name + same)) return same + scope_length(first + same); /* the scope's output */
        while (same < shared && name[same] == first[same] && name[same + 1]) same++;
        shared = same;
    }
    while (shared > item->prefix_length && !is_separator(first[shared - 1])) shared--;
    return shared;
}

/* Up to the first separator. */
static int part_length(const char *rest) {
    return (int)tstop_size_min(strcspn(rest, "/."), 1000);
}

/* The item for the parent's children [first, end). A name or label that is NULL means no memory. */
static tstop_item make_item(const builder *b, const tstop_item *parent, const children *all, size_t first,
                            size_t end) {
    size_t prefix = parent->prefix_length;
    tstop_item item = {.nodes = all->nodes + all->starts[first],
                       .node_count = all->starts[end] - all->starts[first],
                       .prefix_length = prefix,
                       .depth = parent->depth + 1};
    const char *name = b->graph->nodes[item.nodes[0]]->name, *rest = rest_of(name, prefix);
    if (end - first > 1) {
        const char *last = rest_of(b->graph->nodes[all->nodes[all->starts[end - 1]]]->name, prefix);
        const char *scope = tstop_arena_strndup(b->arena, parent->name ? parent->name : name, prefix);
        item.kind = TSTOP_ITEM_RANGE;
        item.first_child = parent->first_child + first;
        item.name = scope ? tstop_arena_format(b->arena, "%s#%zu-%zu", scope, item.first_child,
                                               parent->first_child + end - 1)
                          : NULL;
        item.label =
            tstop_arena_format(b->arena, "%.*s … %.*s", part_length(rest), rest, part_length(last), last);
    } else if (item.node_count > 1) {
        item.kind = TSTOP_ITEM_SCOPE;
        item.prefix_length = shared_prefix(b->graph, &item);
        item.name = tstop_arena_strndup(b->arena, name, item.prefix_length);
        item.label = tstop_arena_strndup(b->arena, rest, item.prefix_length - prefix - 1);
    } else {
        item.name = name;
        item.label = *rest || !prefix ? rest : "(output)";
    }
    return item;
}

static tstop_status add_children(builder *b, const tstop_item *parent, size_t position, tstop_arena *scratch,
                                 tstop_error *err) {
    children all;
    TSTOP_TRY(find_children(b, parent, scratch, &all, err));
    size_t span = 1;
    while (all.count > span * TSTOP_SCOPE_MAX_CHILDREN) span *= RANGE_FAN;
    for (size_t first = 0; first < all.count; first += span) {
        tstop_item item = make_item(b, parent, &all, first, tstop_size_min(first + span, all.count));
        if (!item.name || !item.label) return tstop_fail_no_memory(err);
        item.parent = position;
        TSTOP_TRY(tstop_reserve(b->items, b->capacity, b->count + 1, err));
        b->items[b->count++] = item;
    }
    return TSTOP_OK;
}

/* `parent` is a copy, since the items move as they grow. */
static tstop_status open_item(builder *b, tstop_item parent, size_t position, tstop_error *err) {
    tstop_arena scratch = {0};
    tstop_status status = add_children(b, &parent, position, &scratch, err);
    tstop_arena_release(&scratch);
    return status;
}

static bool holds_any(const tstop_item *item, const bool *chosen) {
    for (size_t i = 0; i < item->node_count; i++)
        if (chosen[item->nodes[i]]) return true;
    return false;
}

static tstop_status list_items(builder *b, const tstop_scope_query *query, tstop_scopes *out,
                               tstop_error *err) {
    size_t count = b->graph->n_nodes;
    tstop_item root = {.nodes = tstop_arena_new(b->arena, size_t, count), .node_count = count};
    out->item_of = tstop_arena_new(b->arena, size_t, count);
    if (!root.nodes || !out->item_of) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) root.nodes[i] = i;
    TSTOP_TRY(open_item(b, root, SIZE_MAX, err));

    for (size_t i = 0; i < b->count; i++) {
        tstop_item *item = &b->items[i];
        if (item->kind != TSTOP_ITEM_NODE) {
            bool reveals = holds_any(item, query->revealed);
            bool is_wanted = reveals || tstop_names_get(query->open, item->name, NULL);
            item->is_open = is_wanted && item->depth < TSTOP_SCOPE_MAX_DEPTH &&
                            (reveals || b->count < TSTOP_SCOPE_MAX_ITEMS);
            out->is_cut |= is_wanted && !item->is_open;
        }
        if (item->is_open)
            TSTOP_TRY(open_item(b, *item, i, err));
        else
            for (size_t k = 0; k < item->node_count; k++) out->item_of[item->nodes[k]] = i;
    }
    out->item_count = b->count;
    out->items = tstop_arena_copy(b->arena, b->items, b->count, sizeof *b->items);
    return out->items ? TSTOP_OK : tstop_fail_no_memory(err);
}

/* `latest` has, for each item, one more than the position of the last edge that leaves it. */
static void add_edge(tstop_scopes *scopes, size_t *latest, tstop_item_edge edge) {
    if (edge.from == edge.to) return;
    tstop_item_edge *same = latest[edge.from] ? &scopes->edges[latest[edge.from] - 1] : NULL;
    if (same && same->to == edge.to) {
        same->is_control &= edge.is_control;
    } else if (scopes->edge_count == TSTOP_SCOPE_MAX_EDGES) {
        scopes->is_cut = true;
    } else {
        scopes->edges[scopes->edge_count++] = edge;
        latest[edge.from] = scopes->edge_count;
    }
}

static tstop_status list_edges(const Tstop__Graph *graph, tstop_arena *arena, tstop_scopes *out,
                               tstop_error *err) {
    size_t *latest = tstop_arena_new(arena, size_t, out->item_count);
    size_t most = tstop_size_min(out->item_count * out->item_count, TSTOP_SCOPE_MAX_EDGES);
    out->edges = tstop_arena_new(arena, tstop_item_edge, most);
    if (!latest || !out->edges) return tstop_fail_no_memory(err);
    for (size_t to = 0; to < out->item_count; to++) {
        const tstop_item *item = &out->items[to];
        for (size_t i = 0; !item->is_open && i < item->node_count; i++) {
            const Tstop__Node *node = graph->nodes[item->nodes[i]];
            for (size_t k = 0; k < node->n_inputs; k++)
                add_edge(out, latest, (tstop_item_edge){out->item_of[node->inputs[k]->node], to, false});
            for (size_t k = 0; k < node->n_controls; k++)
                add_edge(out, latest, (tstop_item_edge){out->item_of[node->controls[k]], to, true});
        }
    }
    return TSTOP_OK;
}

tstop_status tstop_scopes_make(const Tstop__Graph *graph, const tstop_scope_query *query, tstop_arena *arena,
                               tstop_scopes *out, tstop_error *err) {
    *out = (tstop_scopes){0};
    builder b = {.graph = graph, .arena = arena};
    tstop_status status = list_items(&b, query, out, err);
    free(b.items);
    TSTOP_TRY(status);
    return list_edges(graph, arena, out, err);
}
