/* What a probe and the server agree on about LayerNorms. */
#ifndef PROTOCOL_LAYER_NORMS_H
#define PROTOCOL_LAYER_NORMS_H

#include <math.h>

enum { TSTOP_MAX_LAYERS = 4096 };
#define TSTOP_NORM_NOT_MEASURED (-1.0F)

/* The norm that stands for both: NaN if either is, and else the larger. */
static inline float tstop_worse_norm(float a, float b) {
    return isnan(a) || a > b ? a : b;
}

#endif
