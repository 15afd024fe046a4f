/* The tensors that a Resume leaves out. A zeroed one leaves out none. */
#ifndef DEBUG_PROBE_WATCHLIST_H
#define DEBUG_PROBE_WATCHLIST_H

#include <trainstop/graph.h>

#include "protocol/wire.h"

typedef struct {
    uint8_t *ignored_nodes; /* owned; both are as in the message */
    size_t ignored_node_bytes;
    uint32_t ignored_dtypes;
} tstop_watchlist;

/* Replaces the list with the Resume's. */
TSTOP_MUST_USE tstop_status tstop_watchlist_set(tstop_watchlist *list, const Tstop__Resume *resume,
                                                tstop_error *err);
/* A NULL list has every tensor. */
bool tstop_watchlist_has(const tstop_watchlist *list, tstop_value value);
void tstop_watchlist_release(tstop_watchlist *list);

#endif
