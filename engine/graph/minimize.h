/* What all optimisers do: choose the variables, find their gradients, clip them, and tie an update of each
 * variable to a train op. optimizer.c adds what sets one apart. Errors go to the graph. */
#ifndef ENGINE_GRAPH_MINIMIZE_H
#define ENGINE_GRAPH_MINIMIZE_H

#include <trainstop/optimizer.h>

#include "engine/graph/builder.h"

enum { TSTOP_MAX_SLOTS = 2, TSTOP_MAX_OWN_SCALARS = 5 };

/* How one variable is updated. The op's outputs tell how many slots it has. */
typedef struct {
    const tstop_op *op;
    tstop_value scalars[TSTOP_MAX_OWN_SCALARS]; /* those after the learning rate */
    const char *flag;                           /* an attribute to set, or NULL */
    tstop_value steps;                          /* a slot that counts the commits, or no value */
} tstop_update_rule;

/* An optimiser that is being added. The caller sets the first group, and the graph owns the arrays. */
typedef struct {
    tstop_graph *g;
    tstop_source source;
    tstop_value loss;
    const char *kind; /* "Adam" */
    tstop_optimizer_options options;
    bool no_decay_is_default; /* so it need not match */

    const char *name; /* the train op's: "train/Adam_1" */
    tstop_value *variables, *gradients;
    size_t variable_count;
    const bool *is_spared;      /* from decay, by node id */
    const tstop_node **updates; /* with room for one more than the variables */
    size_t update_count;
    tstop_graph_role outer_role;
} tstop_minimizer;

/* Whether `value` is a float scalar. If not, fails with "WHAT must be ... REMEDY". */
bool tstop_minimizer_require_scalar(const tstop_minimizer *m, tstop_value value, const char *what,
                                    const char *remedy);
/* Adds the gradients. If it succeeds, new nodes have the phase `update` until tstop_minimizer_finish. */
bool tstop_minimizer_begin(tstop_minimizer *m);
/* Updates each variable by `rule`, and returns the train op. */
tstop_value tstop_minimizer_finish(tstop_minimizer *m, const tstop_update_rule *rule);

#endif
