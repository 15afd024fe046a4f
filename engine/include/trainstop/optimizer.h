/* <trainstop/optimizer.h>: each adds gradient and update nodes for every variable that `loss` depends on,
 * and returns the train op, such as "train/Adam". A run that fetches it is a training step. The loss
 * is a float scalar. */
#ifndef TRAINSTOP_OPTIMIZER_H
#define TRAINSTOP_OPTIMIZER_H

#include <trainstop/graph.h>

typedef struct {
    tstop_value learning_rate; /* a scalar; required */
} tstop_sgd_options;

#define tstop_sgd(g, loss, ...) tstop_sgd_at((g), TSTOP_HERE, (loss), &(tstop_sgd_options){__VA_ARGS__})
tstop_value tstop_sgd_at(tstop_graph *g, tstop_source source, tstop_value loss,
                         const tstop_sgd_options *options);

/* Each is a scalar. Those left out are 0.001, 0.9, 0.999 and 1e-8. As in PyTorch, epsilon is added to the
 * root of the corrected second moment. */
typedef struct {
    tstop_value learning_rate, beta1, beta2, epsilon;
} tstop_adam_options;

#define tstop_adam(g, loss, ...) tstop_adam_at((g), TSTOP_HERE, (loss), &(tstop_adam_options){__VA_ARGS__})
tstop_value tstop_adam_at(tstop_graph *g, tstop_source source, tstop_value loss,
                          const tstop_adam_options *options);

#endif
