/* Cases whose gradients gradient_test.c holds against finite differences, in float64. Each family of ops
 * keeps its own in FAMILY_gradients.c, and has a line in gradient_families.def. */
#ifndef TESTS_ENGINE_OPS_GRADIENT_CASES_H
#define TESTS_ENGINE_OPS_GRADIENT_CASES_H

#include "model.h"

enum { MAX_CHECKED_INPUTS = 8 };

/* A case builds its function of `a` and `b`, which are drawn from [low, 2). */
typedef struct {
    tstop_binary_builder *build;
    tstop_unary_builder *build_unary;
    tstop_shape a, b;
    double low, step, tolerance;
} gradient_case;

/* For a case of more inputs: one more that is drawn like `a` and `b`, and whose gradient is checked too.
 * Unlike theirs, its first dimension is never left open, so it can stand for weights. */
tstop_value checked_input(tstop_shape shape);

#define CASE(name, formula)                                                                  \
    static tstop_value name(tstop_graph *g, tstop_source at, tstop_value a, tstop_value b) { \
        (void)at, (void)b;                                                                   \
        return (formula);                                                                    \
    }

#define STACK {3, {2, 3, 4}}
#define UNARY(function, least) {.build_unary = (function), .a = STACK, .low = (least)}
#define OF_STACK(function) {.build = (function), .a = STACK, .b = STACK, .low = -2}
/* The last pair broadcasts a batch that turns out to be 1. */
#define BROADCASTING(function, least)                                             \
    {.build = (function), .a = {3, {2, 1, 4}}, .b = {2, {3, 1}}, .low = (least)}, \
        {.build = (function), .a = {0}, .b = STACK, .low = (least)}, {            \
        .build = (function), .a = {2, {3, 4}}, .b = {2, {1, 4}}, .low = (least)   \
    }

typedef struct {
    const char *name;
    const gradient_case *cases;
    size_t count;
} gradient_family;

#define GRADIENT_FAMILY(name, cases) \
    const gradient_family name##_gradients = {#name, (cases), TSTOP_COUNT(cases)}

#define FAMILY(name) extern const gradient_family name##_gradients;
#include "gradient_families.def"
#undef FAMILY

#endif
