/* <trainstop/attention.h>: scaled dot-product attention with several heads.
 *
 *     tstop_value y = tstop_multi_head_attention(g, x, .heads = 12, .mask = input_mask, .dropout = 0.1);
 *
 * Sequences are (batch, length, features), and each head takes an equal run of the features. The debugger
 * shows AttentionScores, AttentionMask and Softmax as (batch, heads, queries, keys). The conventions are
 * those of <trainstop/ops.h>. */
#ifndef TRAINSTOP_ATTENTION_H
#define TRAINSTOP_ATTENTION_H

#include <trainstop/ops.h>

typedef struct {
    const char *name; /* of its scope; "attention" if left out */
    int64_t heads;
    /* Of any dtype: 1 for a key that may be seen, and 0 for one that may not. It is (batch, keys), (batch,
     * queries, keys) or (batch, heads, queries, keys), where a dimension of 1 broadcasts. A query that may
     * see no key gets the mean of the values, not NaN. */
    tstop_value mask;
    bool causal;    /* query i sees the keys up to i */
    double dropout; /* the share of the probabilities that training drops */

    /* Only for tstop_multi_head_attention. */
    tstop_value memory;        /* what the keys and values are made from, in place of `x` */
    tstop_initializer weights; /* of the four dense layers */
} tstop_attention_options;

/* softmax(query @ key.T / sqrt(features / heads)) @ value, for each head. It has no variables. */
#define tstop_attention(g, query, key, value, ...) \
    tstop_attention_at((g), TSTOP_HERE, (query), (key), (value), &(tstop_attention_options){__VA_ARGS__})
tstop_value tstop_attention_at(tstop_graph *g, tstop_source source, tstop_value query, tstop_value key,
                               tstop_value value, const tstop_attention_options *options);

/* The same, between the dense layers NAME/query, NAME/key and NAME/value, and NAME/output. All four have as
 * many units as `x` has features. */
#define tstop_multi_head_attention(g, x, ...) \
    tstop_multi_head_attention_at((g), TSTOP_HERE, (x), &(tstop_attention_options){__VA_ARGS__})
tstop_value tstop_multi_head_attention_at(tstop_graph *g, tstop_source source, tstop_value x,
                                          const tstop_attention_options *options);

#endif
