/* <trainstop/optimizer.h>: each adds gradient and update nodes for every variable that `loss` depends on,
 * and returns the train op, such as "train/Adam". A run that fetches it is a training step. The loss
 * is a float scalar. The arithmetic is that of PyTorch's optimiser of the same name.
 *
 *     tstop_adamw(g, loss, .learning_rate = rate, .clip_norm = tstop_hyperparameter64(g, "clip_norm", 1),
 *                 .no_decay = TSTOP_STRINGS(".+/biases/"), .frozen = TSTOP_STRINGS("embeddings/")); */
#ifndef TRAINSTOP_OPTIMIZER_H
#define TRAINSTOP_OPTIMIZER_H

#include <trainstop/schedule.h>

/* Each value is a float scalar. A default becomes a hyperparameter with the field's name. It is an error to
 * give an optimiser a setting that it does not have. */
typedef struct {
    tstop_value learning_rate, beta1, beta2, epsilon, alpha, momentum;
    bool nesterov;

    /* Every optimiser has the rest. */
    tstop_value weight_decay; /* times the weights is added to the gradient, unless it is decoupled */
    /* Scales all gradients alike, so that their joint length, "train/global_norm", is at most this. At 0 the
     * length is only measured. */
    tstop_value clip_norm;
    /* Regular expressions, each of which must match at the start of some variable's name. */
    tstop_strings no_decay;
    tstop_strings frozen; /* no gradient is computed for them */
} tstop_optimizer_options;

typedef enum {
    TSTOP_SGD,   /* needs learning_rate; may have momentum, and then nesterov */
    TSTOP_ADAM,  /* learning_rate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-8 */
    TSTOP_ADAMW, /* the same, with a decoupled weight_decay of 0.01 */
    /* AdamW as BERT has it: no bias correction, epsilon 1e-6, clip_norm 1, and unless no_decay is given, no
     * decay of biases or of a norm's gamma and beta. */
    TSTOP_BERT_ADAM,
    TSTOP_RMSPROP, /* learning_rate 0.01, alpha 0.99, epsilon 1e-8; may have momentum */
} tstop_optimizer;

#define tstop_sgd(g, loss, ...) tstop_minimize((g), (loss), TSTOP_SGD, __VA_ARGS__)
#define tstop_adam(g, loss, ...) tstop_minimize((g), (loss), TSTOP_ADAM, __VA_ARGS__)
#define tstop_adamw(g, loss, ...) tstop_minimize((g), (loss), TSTOP_ADAMW, __VA_ARGS__)
#define tstop_bert_adam(g, loss, ...) tstop_minimize((g), (loss), TSTOP_BERT_ADAM, __VA_ARGS__)
#define tstop_rmsprop(g, loss, ...) tstop_minimize((g), (loss), TSTOP_RMSPROP, __VA_ARGS__)

#define tstop_minimize(g, loss, optimizer, ...) \
    tstop_minimize_at((g), TSTOP_HERE, (loss), (optimizer), &(tstop_optimizer_options){__VA_ARGS__})
/* `options` may be NULL. */
tstop_value tstop_minimize_at(tstop_graph *g, tstop_source source, tstop_value loss,
                              tstop_optimizer optimizer, const tstop_optimizer_options *options);

#endif
