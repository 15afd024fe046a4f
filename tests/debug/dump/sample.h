/* A stop to write: a node for each tensor, named t0, t1..., whose element i holds the number i. */
#ifndef TESTS_DEBUG_DUMP_SAMPLE_H
#define TESTS_DEBUG_DUMP_SAMPLE_H

#include "debug/dump/dump.h"
#include "debug/dump/writer.h"
#include "support/test.h"

enum { SAMPLE_MOST_TENSORS = 8 };

/* It points into itself, so do not copy it. */
typedef struct {
    Tstop__Stop stop;
    Tstop__Run run;
    Tstop__Incident incident;
    Tstop__Graph graph;
    Tstop__Node nodes[SAMPLE_MOST_TENSORS], *node_pointers[SAMPLE_MOST_TENSORS];
    tstop_tensor values[SAMPLE_MOST_TENSORS];
    size_t reads_left; /* before the job seems to have moved on */
    tstop_graph_index index;
    tstop_view view;
    tstop_arena arena;
} sample;

void sample_init(sample *s, const tstop_type *types, size_t count);
void sample_release(sample *s);
/* Writes it as that stop, in test_path(folder). */
TSTOP_MUST_USE tstop_status sample_write(sample *s, const char *folder, uint64_t id, tstop_quota *quota,
                                         tstop_error *err);
const char *sample_path(sample *s, const char *folder, uint64_t id);
tstop_quota *sample_quota(uint64_t limit);

#endif
