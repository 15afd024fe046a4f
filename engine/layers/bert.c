/* BERT, as examples/blocks/bert.json has it, and the names of its variables in Hugging Face's files. */
#include <inttypes.h>
#include <stdio.h>

#include <trainstop/attention.h>
#include <trainstop/bert.h>
#include <trainstop/gather.h>
#include <trainstop/norm.h>

#include "base/checked.h"
#include "engine/layers/layer.h"

enum { SEGMENTS = 2, MAX_LAYERS = 1024 };
static const tstop_initializer WEIGHTS = {TSTOP_INIT_TRUNCATED_NORMAL, 0.02};

typedef struct {
    tstop_graph *g;
    tstop_source source;
    tstop_bert_options options;
} builder;

static tstop_value dense(const builder *b, const char *name, tstop_value x, int64_t units,
                         tstop_activation activation) {
    tstop_dense_options options = {
        .name = name, .units = units, .activation = activation, .weights = WEIGHTS};
    return tstop_dense_at(b->g, b->source, x, &options);
}

static tstop_value drop(const builder *b, tstop_value x) {
    if (b->options.dropout == 0) return x;
    return tstop_dropout_at(b->g, b->source, x,
                            &(tstop_dropout_options){.name = "", .rate = b->options.dropout});
}

static tstop_value normalize_sum(const builder *b, tstop_value x, tstop_value y) {
    return tstop_layer_norm_at(b->g, b->source, tstop_add_at(b->g, b->source, x, y),
                               &(tstop_norm_options){.name = "", .epsilon = 1e-12});
}

static tstop_value add_residual(const builder *b, const char *name, tstop_value x, tstop_value branch) {
    tstop_scope_begin(b->g, name);
    tstop_value y = normalize_sum(b, x, drop(b, branch));
    tstop_scope_end(b->g);
    return y;
}

static tstop_value embed(const builder *b, tstop_value ids) {
    tstop_graph *g = b->g;
    const tstop_bert_options *o = &b->options;
    tstop_scope_begin(g, "embeddings");
    tstop_value segments = o->segments.node ? o->segments : tstop_scalar_at(g, b->source, TSTOP_I64, 0);
    tstop_value word = tstop_embedding_at(
        g, b->source, ids, &(tstop_embedding_options){"word", o->vocabulary, o->hidden, WEIGHTS});
    tstop_value segment = tstop_embedding_at(
        g, b->source, segments, &(tstop_embedding_options){"segment", SEGMENTS, o->hidden, WEIGHTS});
    tstop_value position = tstop_position_embedding_at(
        g, b->source, ids, &(tstop_embedding_options){"position", o->max_length, o->hidden, WEIGHTS});
    tstop_scope_begin(g, "norm");
    tstop_value y = drop(b, normalize_sum(b, tstop_add_at(g, b->source, word, segment), position));
    tstop_scope_end(g);
    tstop_scope_end(g);
    return y;
}

static tstop_value encode(const builder *b, int64_t index, tstop_value x) {
    const tstop_bert_options *o = &b->options;
    char name[sizeof "layer_" + 20];
    (void)snprintf(name, sizeof name, "layer_%" PRId64, index); /* there is room for any number */
    tstop_scope_begin(b->g, name);
    tstop_attention_options attention = {
        .heads = o->heads, .mask = o->mask, .dropout = o->dropout, .weights = WEIGHTS};
    x = add_residual(b, "attention_norm", x, tstop_multi_head_attention_at(b->g, b->source, x, &attention));
    tstop_value wide = dense(b, "intermediate", x, o->intermediate, TSTOP_GELU);
    x = add_residual(b, "output_norm", x, dense(b, "output", wide, o->hidden, TSTOP_LINEAR));
    tstop_scope_end(b->g);
    return x;
}

static tstop_bert_options with_defaults(tstop_bert_options o) {
    if (!o.vocabulary) o.vocabulary = 30522;
    if (!o.hidden) o.hidden = 768;
    if (!o.layers) o.layers = 12;
    if (!o.heads) o.heads = 12;
    if (!o.intermediate) o.intermediate = 3072;
    if (!o.max_length) o.max_length = 512;
    return o;
}

tstop_value tstop_bert_at(tstop_graph *g, tstop_source source, tstop_value ids,
                          const tstop_bert_options *options) {
    const builder b = {g, source, with_defaults(*options)};
    tstop_layer layer;
    if (!tstop_layer_begin_any(&layer, g, source, options->name, "bert", ids)) return (tstop_value){0};
    if (b.options.layers < 1 || b.options.layers > MAX_LAYERS)
        return tstop_layer_fail(&layer, "needs 1 to %d layers, not %" PRId64, MAX_LAYERS, b.options.layers);
    tstop_value x = embed(&b, ids);
    for (int64_t i = 0; i < b.options.layers; i++) x = encode(&b, i, x);
    return tstop_layer_end(&layer, x);
}

tstop_value tstop_bert_pooler_at(tstop_graph *g, tstop_source source, tstop_value sequence) {
    tstop_layer layer;
    int64_t hidden;
    if (!tstop_layer_begin(&layer, g, source, NULL, "pooler", sequence) ||
        !tstop_layer_features(&layer, sequence, &hidden))
        return (tstop_value){0};
    tstop_value first =
        tstop_squeeze_at(g, source, tstop_slice_axis_at(g, source, sequence, 1, 0, 1, 1), TSTOP_AXES(1));
    return tstop_layer_end(&layer,
                           dense(&(builder){.g = g, .source = source}, "", first, hidden, TSTOP_TANH));
}

/* A file of the bare encoder has no "bert." before its names, and an old one keeps gamma and beta. */
#define IN_BERT(name) "bert." name "|" name
#define RULE(ours, theirs, transposed) {ours "/Variable", theirs, transposed, .is_optional = true}
#define TABLE(ours, theirs) \
    RULE("bert/embeddings/" ours "/weights", IN_BERT("embeddings." theirs "_embeddings.weight"), false)
#define DENSE(ours, theirs)                                 \
    RULE(ours "/weights", IN_BERT(theirs ".weight"), true), \
        RULE(ours "/biases", IN_BERT(theirs ".bias"), false)
#define NORM(ours, theirs)                                                                                  \
    RULE(ours "/gamma", IN_BERT(theirs ".LayerNorm.weight") "|" IN_BERT(theirs ".LayerNorm.gamma"), false), \
        RULE(ours "/beta", IN_BERT(theirs ".LayerNorm.bias") "|" IN_BERT(theirs ".LayerNorm.beta"), false)
#define OUR_LAYER "bert/layer_(\\d+)/"
#define THEIR_LAYER "encoder.layer.$1."

const tstop_name_rule *tstop_bert_names(size_t *count) {
    static const tstop_name_rule rules[] = {
        TABLE("word", "word"),
        TABLE("segment", "token_type"),
        TABLE("position", "position"),
        NORM("bert/embeddings/norm", "embeddings"),
        DENSE(OUR_LAYER "attention/(query|key|value)", THEIR_LAYER "attention.self.$2"),
        DENSE(OUR_LAYER "attention/output", THEIR_LAYER "attention.output.dense"),
        NORM(OUR_LAYER "attention_norm", THEIR_LAYER "attention.output"),
        DENSE(OUR_LAYER "(intermediate|output)", THEIR_LAYER "$2.dense"),
        NORM(OUR_LAYER "output_norm", THEIR_LAYER "output"),
        DENSE("pooler", "pooler.dense"),
        RULE("classifier/weights", "classifier.weight", true),
        RULE("classifier/biases", "classifier.bias", false),
    };
    *count = TSTOP_COUNT(rules);
    return rules;
}
