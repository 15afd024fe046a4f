/* <trainstop/filter.h>: a program's own test of a tensor, for `run -f NAME` and `lt -f NAME`.
 * <trainstop/debug.h> registers it. */
#ifndef TRAINSTOP_FILTER_H
#define TRAINSTOP_FILTER_H

#include <trainstop/tensor.h>

/* Where a tensor comes from. */
typedef struct {
    const char *tensor_name; /* "hidden/Relu:0" */
    const char *node_name;   /* "hidden/Relu" */
    size_t output_slot;
    const char *op_type; /* "Relu" */
    const char *device_name;
    size_t dump_size_bytes; /* of the values */
    int64_t run, step;
} tstop_datum;

/* Whether the tensor matches. It is called on the thread that trains, between compute and commit or during a
 * pause. Both arguments are borrowed for the call, and it must not change the values. */
typedef bool tstop_tensor_filter(const tstop_datum *datum, const tstop_tensor *tensor, void *state);

typedef struct {
    const char *name; /* letters, digits, "_", "-" and "." */
    tstop_tensor_filter *passes;
    void *state;
} tstop_named_filter;

#endif
