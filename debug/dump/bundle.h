/* A bundle is a dump that is meant to travel: it holds chosen values and the job's recent history, and is
 * sealed. dump.h opens one, and writer.h writes one. Like any dump it is not trusted. */
#ifndef DEBUG_DUMP_BUNDLE_H
#define DEBUG_DUMP_BUNDLE_H

#include "base/series.h"
#include "debug/dump/dump.h"

/* Of those that a job writes: bundle-000001.tsbundle. */
extern const tstop_series_naming tstop_bundle_naming;

/* The latest of each that a writer puts in. */
enum { TSTOP_BUNDLE_STEPS = 2000, TSTOP_BUNDLE_JOURNAL_ENTRIES = 10000 };

typedef enum {
    TSTOP_BUNDLE_EVIDENCE, /* the batch, the chain with what fed it, and small tensors, but no weights */
    TSTOP_BUNDLE_WEIGHTS,  /* and all that the step starts from */
    TSTOP_BUNDLE_ALL,
} tstop_bundle_extent;

/* For each of the view's tensors, whether its values belong in the bundle. NULL if memory runs out. */
TSTOP_MUST_USE bool *tstop_bundle_choose(const tstop_view *view, tstop_bundle_extent extent,
                                         tstop_arena *arena);

/* Reads the whole file, and fails with TSTOP_CORRUPT unless it is a bundle, finished and undamaged. */
TSTOP_MUST_USE tstop_status tstop_bundle_verify(const tstop_dump *bundle, tstop_error *err);

/* `message` is borrowed for the call. Its body may be one that this release does not know. */
typedef tstop_status tstop_annex_visitor(void *state, const Tstop__ProbeMessage *message, tstop_error *err);
/* Visits the job's history, in the order of its writing. */
TSTOP_MUST_USE tstop_status tstop_bundle_read_annex(const tstop_dump *bundle, tstop_annex_visitor *visit,
                                                    void *state, tstop_error *err);

#endif
