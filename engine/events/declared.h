/* The summaries that were declared on a graph. */
#ifndef ENGINE_EVENTS_DECLARED_H
#define ENGINE_EVENTS_DECLARED_H

#include <trainstop/events.h>

typedef enum { TSTOP_SUMMARY_SCALAR, TSTOP_SUMMARY_HISTOGRAM, TSTOP_SUMMARY_IMAGES } tstop_summary_kind;

typedef struct tstop_declared_summary {
    tstop_summary_kind kind;
    const char *tag;
    tstop_value value;
    int limit; /* of images */
    struct tstop_declared_summary *next;
} tstop_declared_summary;

/* The first of a list in the order of declaration, or NULL. Borrowed from the graph. */
const tstop_declared_summary *tstop_graph_summaries(const tstop_graph *g);
/* NULL if no summary has the tag. */
const tstop_declared_summary *tstop_graph_summary_tagged(const tstop_graph *g, const char *tag);

/* Whether the shape, which may hold TSTOP_ANY, is that of a batch of images. */
TSTOP_MUST_USE tstop_status tstop_events_check_images(const tstop_shape *shape, tstop_error *err);

#endif
