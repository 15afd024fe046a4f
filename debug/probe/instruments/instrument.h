/* One filter, breakpoint or watch, checked against the job's graph. */
#ifndef DEBUG_PROBE_INSTRUMENTS_INSTRUMENT_H
#define DEBUG_PROBE_INSTRUMENTS_INSTRUMENT_H

#include <stdatomic.h>

#include <trainstop/graph.h>

#include "debug/trace/filter.h"

typedef struct {
    /* These never change once it is in a rack. */
    Tstop__Instrument__Kind kind;
    uint64_t id;             /* 0 for a callback, which stays */
    const char *name, *text; /* "" where there is none */
    int64_t step;
    tstop_filter filter;      /* of a filter; a condition has only the tree */
    const char **value_names; /* the node, the watched tensor, or the tensors that a condition names */
    size_t value_count;
    bool reads_loss;
    tstop_arena arena;

    atomic_size_t references;
    _Atomic uint64_t runs, hits;
    tstop_error failure; /* the latest; the rack's lock guards it */

    /* The job's thread keeps these. */
    tstop_value *values;          /* of those names, in the running graph */
    bool is_dormant;              /* that graph lacks one of them */
    bool has_stopped_for_failure; /* of a filter */
    bool is_in_training;          /* of a watch: the latest training run had its tensor */
} tstop_instrument;

/* Each gives one reference, and copies what it needs. Any thread may call them. */
TSTOP_MUST_USE tstop_status tstop_instrument_from_wire(const Tstop__Instrument *message, const tstop_graph *g,
                                                       tstop_instrument **out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_instrument_from_callback(const tstop_named_filter *callback,
                                                           tstop_instrument **out, tstop_error *err);
tstop_instrument *tstop_instrument_retain(tstop_instrument *instrument);
void tstop_instrument_release(tstop_instrument *instrument); /* Accepts NULL. */

/* Finds its names in another graph, which may be NULL. */
void tstop_instrument_bind(tstop_instrument *instrument, const tstop_graph *g);

/* Whether one takes the other's place. */
bool tstop_instrument_is_like(const tstop_instrument *a, const tstop_instrument *b);
/* A copy in `arena`, or NULL if memory runs out. For the job's thread, or with the rack's lock held. */
Tstop__Instrument *tstop_instrument_describe(const tstop_instrument *instrument, tstop_arena *arena);

#endif
