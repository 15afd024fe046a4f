/* <trainstop/bert.h>: BERT's encoder, with the variables of examples/blocks/bert.json, so that either loads
 * the other's checkpoints.
 *
 *     tstop_value sequence = tstop_bert(g, input_ids, .mask = input_mask, .segments = segment_ids);
 *     tstop_value logits = tstop_dense(g, tstop_bert_pooler(g, sequence), .name = "classifier", .units = 2);
 *
 *     tstop_warm_start settings = {.from = "bert-base-uncased", .allow_missing = true};
 *     settings.names = tstop_bert_names(&settings.name_count);
 *
 * The conventions are those of <trainstop/ops.h>. */
#ifndef TRAINSTOP_BERT_H
#define TRAINSTOP_BERT_H

#include <trainstop/ops.h>
#include <trainstop/warm_start.h>

/* A size that is left out is that of bert-base-uncased. */
typedef struct {
    const char *name;     /* of its scope; "bert" if left out */
    tstop_value mask;     /* 1 for a token and 0 for padding; all 1 if left out */
    tstop_value segments; /* 0 for the first sentence and 1 for the second; all 0 if left out */
    int64_t vocabulary;   /* 30522 */
    int64_t hidden;       /* 768 */
    int64_t layers;       /* 12 */
    int64_t heads;        /* 12 */
    int64_t intermediate; /* 3072 */
    int64_t max_length;   /* 512 */
    double dropout;       /* none if left out; BERT was trained with 0.1 */
} tstop_bert_options;

/* From ids of (batch, length) to the last layer's output, (batch, length, hidden). */
#define tstop_bert(g, ids, ...) tstop_bert_at((g), TSTOP_HERE, (ids), &(tstop_bert_options){__VA_ARGS__})
tstop_value tstop_bert_at(tstop_graph *g, tstop_source source, tstop_value ids,
                          const tstop_bert_options *options);

/* One vector for each sequence, (batch, hidden): the dense layer "pooler", with tanh, on the first token. */
#define tstop_bert_pooler(g, sequence) tstop_bert_pooler_at((g), TSTOP_HERE, (sequence))
tstop_unary_builder tstop_bert_pooler_at;

/* The rules that find the variables of "bert", "pooler" and a dense layer "classifier" in a file of Hugging
 * Face's. They are static. */
const tstop_name_rule *tstop_bert_names(size_t *count);

#endif
