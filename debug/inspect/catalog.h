/* Picks and orders a stop's tensors for a list that a person searches and sorts. */
#ifndef DEBUG_INSPECT_CATALOG_H
#define DEBUG_INSPECT_CATALOG_H

#include "debug/inspect/listing.h"

typedef enum {
    TSTOP_ONLY_ALL,
    TSTOP_ONLY_NON_FINITE,
    TSTOP_ONLY_MATCHED,
    TSTOP_ONLY_INPUTS,
    TSTOP_ONLY_VARIABLES,
    TSTOP_ONLY_FORWARD,
    TSTOP_ONLY_BACKWARD,
} tstop_catalog_subset;

typedef enum {
    TSTOP_SORT_EXECUTION,
    TSTOP_SORT_NAME,
    TSTOP_SORT_OP,
    TSTOP_SORT_SIZE,
    TSTOP_SORT_DTYPE,
    TSTOP_SORT_HEALTH,
    TSTOP_SORT_MIN,
    TSTOP_SORT_MAX,
} tstop_catalog_order;

typedef struct {
    const char *search; /* words that must each occur in the name or the op, in any case; or NULL */
    tstop_catalog_subset only;
    tstop_catalog_order order;
    bool is_descending;
} tstop_catalog_query;

typedef struct {
    tstop_listing listing;
    size_t total, non_finite, matched; /* whatever the query */
} tstop_catalog;

/* The catalog lives in `arena`, and borrows from `view`. */
TSTOP_MUST_USE tstop_status tstop_catalog_make(const tstop_view *view, const tstop_catalog_query *query,
                                               tstop_arena *arena, tstop_catalog *out, tstop_error *err);

#endif
