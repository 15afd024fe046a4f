#include "debug/probe/watchlist.h"

#include <stdlib.h>
#include <string.h>

#include "engine/node.h"

tstop_status tstop_watchlist_set(tstop_watchlist *list, const Tstop__Resume *resume, tstop_error *err) {
    size_t length = resume->ignored_nodes.len;
    uint8_t *nodes = NULL;
    if (length > 0) {
        nodes = malloc(length);
        if (!nodes) return tstop_fail_no_memory(err);
        memcpy(nodes, resume->ignored_nodes.data, length);
    }
    tstop_watchlist_release(list);
    *list = (tstop_watchlist){nodes, length, resume->ignored_dtypes};
    return TSTOP_OK;
}

bool tstop_watchlist_has(const tstop_watchlist *list, tstop_value value) {
    if (!list) return true;
    size_t id = value.node->id;
    if (id / 8 < list->ignored_node_bytes && list->ignored_nodes[id / 8] >> id % 8 & 1) return false;
    return !(list->ignored_dtypes >> value.node->outputs[value.output].dtype & 1);
}

void tstop_watchlist_release(tstop_watchlist *list) {
    free(list->ignored_nodes);
    *list = (tstop_watchlist){0};
}
