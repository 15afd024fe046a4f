#include "examples.h"

const test_example test_losses_examples[] = {
    {"exp(sum(softmax_cross_entropy(log(m), [0, 1])))", 18},
    {"exp(sum(softmax_cross_entropy(log(m), one_hot([0, 1], 3, float64))))", 18},
    {"exp(softmax_cross_entropy(log(m), [-100, 1], ignore_label=-100, reduction=\\'mean\\'))", 3},
    {"exp(softmax_cross_entropy(log(v), 2, label_smoothing=0.5)) ** 2", 1.75 * 3.5},
    {"exp(sum(sigmoid_cross_entropy(log(v), [0, 0, 1])))", 7.5},
    {"exp(kl_divergence(log(v / 7), [0, 0.5, 0.5])) ** 2", 49.0 / 32},
    {"sum(squared_error(v[:, None], [0, 0, 1])) + 100 * sum(absolute_error(v, 2))", 314},
    {"sum(huber_loss(v, 0)) + 100 * sum(huber_loss(v, 0, delta=2))", 855.5},
    {0},
};
