/* Cuts a large scan into pieces, so that a job which serves one stays free to answer other requests. */
#ifndef DEBUG_INSPECT_PIECES_H
#define DEBUG_INSPECT_PIECES_H

#include "debug/trace/scan/scan.h"

enum { TSTOP_PIECE_ELEMENTS = 1 << 24 };

/* Each piece is a slice of whole cells, which follow those of the piece before in row-major order. */
typedef struct {
    size_t count;
    tstop_slice slice;
    int64_t lengths[TSTOP_MAX_RANK]; /* of a piece that no edge cuts */
} tstop_pieces;

/* A piece has at most `most` elements, or else one cell. With a NULL `block`, each element is a cell. */
tstop_pieces tstop_pieces_cut(const tstop_slice *slice, const int64_t *block, size_t most);
/* `first` gets the position in the whole slice of the piece's first element, unless it is NULL. */
tstop_slice tstop_pieces_get(const tstop_pieces *pieces, size_t number, size_t *first);

#endif
