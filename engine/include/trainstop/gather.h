/* <trainstop/gather.h>: picking elements by index, and the layers that look vectors up in a table.
 *
 *     tstop_value words = tstop_embedding(g, ids, .name = "word", .rows = 30522, .width = 128);
 *     tstop_value places = tstop_position_embedding(g, ids, .name = "position", .rows = 512, .width = 128);
 *     tstop_value x = tstop_add(g, words, places);
 *
 * Indices are int32, int64 or uint8. One that is out of range fails the run, and an estimator names the
 * record that it came from. The conventions are those of <trainstop/ops.h>. */
#ifndef TRAINSTOP_GATHER_H
#define TRAINSTOP_GATHER_H

#include <trainstop/ops.h>

/* NumPy's take: the axes of `indices` stand in for `axis`. A negative index counts from the end. */
#define tstop_gather(g, x, indices, axis) tstop_gather_at((g), TSTOP_HERE, (x), (indices), (axis))
tstop_value tstop_gather_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value indices,
                            int64_t axis);

/* NumPy's take_along_axis: `indices` has the rank of `x`, and along the other axes the two broadcast. */
#define tstop_gather_elements(g, x, indices, axis) \
    tstop_gather_elements_at((g), TSTOP_HERE, (x), (indices), (axis))
tstop_value tstop_gather_elements_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value indices,
                                     int64_t axis);

typedef struct {
    const char *name;          /* of its scope; "embedding" or "position_embedding" if left out */
    int64_t rows, width;       /* of the table, NAME/weights/Variable */
    tstop_initializer weights; /* normal with a deviation of 0.02 if left out */
} tstop_embedding_options;

/* Adds a last axis, which holds each id's row of the table. Ids run from 0: a negative one is an error. */
#define tstop_embedding(g, ids, ...) \
    tstop_embedding_at((g), TSTOP_HERE, (ids), &(tstop_embedding_options){__VA_ARGS__})
tstop_value tstop_embedding_at(tstop_graph *g, tstop_source source, tstop_value ids,
                               const tstop_embedding_options *options);

/* The table's first rows, (length, width), for `tokens` of (batch, length). A length above `rows` fails the
 * run and blames the longest sequence, for which a token of 0 counts as padding. */
#define tstop_position_embedding(g, tokens, ...) \
    tstop_position_embedding_at((g), TSTOP_HERE, (tokens), &(tstop_embedding_options){__VA_ARGS__})
tstop_value tstop_position_embedding_at(tstop_graph *g, tstop_source source, tstop_value tokens,
                                        const tstop_embedding_options *options);

#endif
