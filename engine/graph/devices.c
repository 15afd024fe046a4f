/* Pinning nodes to devices, and placing them on those that there are. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "engine/graph/builder.h"

enum { MAX_TYPE_LETTERS = 16, MAX_INDEX_DIGITS = 4 };

/* "gpu:1" and its other spellings become "/device:GPU:1". NULL after a failure. */
static const char *full_name(tstop_graph *g, tstop_source source, const char *device) {
    static const char prefix[] = "device:";
    const char *at = device + (*device == '/');
    if (strncasecmp(at, prefix, strlen(prefix)) == 0) at += strlen(prefix);
    char type[MAX_TYPE_LETTERS + 1] = "";
    for (size_t i = 0; i < MAX_TYPE_LETTERS && (isalpha((unsigned char)*at) || *at == '_'); i++)
        type[i] = (char)toupper((unsigned char)*at++);
    size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
    if (!*type || digits > MAX_INDEX_DIGITS || at[digits ? digits + 1 : 0] != '\0') {
        tstop_graph_fail(g, source, TSTOP_INVALID,
                         "\"%s\" is not the name of a device. Write one such as \"/cpu:0\" or \"/gpu:1\"",
                         device);
        return NULL;
    }
    const char *name =
        tstop_arena_format(&g->arena, "/device:%s:%ld", type, digits ? strtol(at + 1, NULL, 10) : 0);
    if (!name) (void)tstop_fail_no_memory(&g->error);
    return name;
}

void tstop_device_begin_at(tstop_graph *g, tstop_source source, const char *device) {
    tstop_device_scope *scope = tstop_graph_alloc(g, 1, sizeof *scope);
    if (!scope) return;
    *scope = (tstop_device_scope){device && *device ? full_name(g, source, device) : NULL, g->device_scope};
    g->device_scope = scope;
}

void tstop_device_end(tstop_graph *g) {
    if (g->device_scope)
        g->device_scope = g->device_scope->outer;
    else
        tstop_graph_fail(g, (tstop_source){0}, TSTOP_INVALID,
                         "tstop_device_end has no tstop_device_begin to end");
}

static bool is_pinned_to_absent_device(const tstop_node *node) {
    return node->device && strcmp(node->device, TSTOP_CPU_DEVICE) != 0;
}

tstop_status tstop_graph_place(const tstop_graph *g, bool allow_soft_placement, bool log_device_placement,
                               tstop_error *err) {
    TSTOP_TRY(tstop_graph_status(g, err));
    for (size_t id = 0; id < g->count && !allow_soft_placement; id++) {
        const tstop_node *node = g->entries[id].node;
        if (!is_pinned_to_absent_device(node)) continue;
        tstop_error_set(err, TSTOP_UNSUPPORTED,
                        "is pinned to %s, but the only device is " TSTOP_CPU_DEVICE
                        ". Remove the pin, or set allow_soft_placement to run it there",
                        node->device);
        return tstop_node_blame(node, err);
    }
    for (size_t id = 0; id < g->count && log_device_placement; id++) {
        const tstop_node *node = g->entries[id].node;
        bool is_moved = is_pinned_to_absent_device(node);
        tstop_inform("%s (%s): " TSTOP_CPU_DEVICE "%s%s", node->name, node->op->name,
                     is_moved ? ", in place of " : "", is_moved ? node->device : "");
    }
    return TSTOP_OK;
}
