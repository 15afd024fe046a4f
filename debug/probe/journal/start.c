/* What a job says of itself when it begins to train, so that a restart or a replay can tell whether it is the
 * same job. */
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "debug/probe/journal/journal.h"
#include "engine/node.h"
#include "engine/op.h"
#include "engine/trainer.h"

typedef struct {
    EVP_MD_CTX *context;
    bool is_ok;
} digester;

static void add_bytes(digester *d, const void *bytes, size_t length) {
    d->is_ok = d->is_ok && EVP_DigestUpdate(d->context, bytes, length);
}

static void add_number(digester *d, uint64_t number) {
    add_bytes(d, &number, sizeof number);
}

static void add_text(digester *d, const char *text) {
    add_bytes(d, text, strlen(text) + 1);
}

static void add_attribute(digester *d, const tstop_attr *attr) {
    add_text(d, attr->name);
    add_number(d, (uint64_t)attr->integer);
    add_bytes(d, &attr->real, sizeof attr->real);
    if (attr->kind == TSTOP_ATTR_INTS) add_bytes(d, attr->integers, attr->count * sizeof *attr->integers);
    if (attr->kind != TSTOP_ATTR_TENSOR) return;
    const tstop_type *type = &attr->tensor->type;
    add_bytes(d, attr->tensor->data, tstop_shape_count(&type->shape) * tstop_dtype_size(type->dtype));
}

static void add_node(digester *d, const tstop_node *node, bool counts_attributes) {
    add_text(d, node->name);
    add_text(d, node->op->name);
    for (size_t i = 0; i < node->input_count; i++) {
        add_number(d, node->inputs[i].node->id);
        add_number(d, (uint64_t)node->inputs[i].output);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        add_number(d, node->outputs[i].dtype);
        add_text(d, tstop_shape_format(&node->outputs[i].shape).text);
    }
    for (size_t i = 0; counts_attributes && i < node->attr_count; i++) add_attribute(d, &node->attrs[i]);
}

/* Source lines do not count, and nor do the values of hyperparameters, which are listed beside it. */
static tstop_status digest_model(const tstop_runner *runner, tstop_text *out, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(runner);
    size_t count = tstop_graph_node_count(g);
    bool *is_setting = calloc(count, sizeof *is_setting);
    digester d = {.context = EVP_MD_CTX_new()};
    d.is_ok = is_setting && d.context && EVP_DigestInit_ex(d.context, EVP_sha256(), NULL);
    add_number(&d, tstop_graph_seed(g));
    add_number(&d, tstop_trainer_cursor(tstop_runner_trainer(runner)).identity);
    for (size_t id = count; d.is_ok && id-- > 0;) {
        const tstop_node *node = tstop_graph_node(g, id);
        if (node->kind == TSTOP_NODE_HYPERPARAMETER) is_setting[node->initial.node->id] = true;
        add_node(&d, node, !is_setting[id]);
    }
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    d.is_ok = d.is_ok && EVP_DigestFinal_ex(d.context, digest, &length);
    for (unsigned i = 0; i < length; i++) tstop_text_format(out, "%02x", digest[i]);
    EVP_MD_CTX_free(d.context);
    free(is_setting);
    return d.is_ok ? tstop_text_status(out, err) : tstop_fail_no_memory(err);
}

static tstop_status list_hyperparameters(const tstop_runner *runner, tstop_arena *arena,
                                         Tstop__JournalEntry__Start *start, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(runner);
    size_t count = 0;
    for (size_t id = 0; id < tstop_graph_node_count(g); id++)
        count += tstop_graph_node(g, id)->kind == TSTOP_NODE_HYPERPARAMETER;
    Tstop__Score *scores = tstop_arena_new(arena, Tstop__Score, count);
    start->hyperparameters = tstop_arena_new(arena, Tstop__Score *, count);
    if (!scores || !start->hyperparameters) return tstop_fail_no_memory(err);
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_node *node = tstop_graph_node(g, id);
        if (node->kind != TSTOP_NODE_HYPERPARAMETER) continue;
        Tstop__Score *score = &scores[start->n_hyperparameters];
        tstop__score__init(score);
        score->name = tstop_arena_strdup(arena, node->name);
        if (!score->name) return tstop_fail_no_memory(err);
        score->value = tstop_tensor_get(tstop_runner_variable(runner, (tstop_value){node, 0}), 0);
        start->hyperparameters[start->n_hyperparameters++] = score;
    }
    return TSTOP_OK;
}

tstop_status tstop_journal_describe_start(const tstop_runner *runner, tstop_arena *arena,
                                          Tstop__JournalEntry **out, tstop_error *err) {
    Tstop__JournalEntry *entry = tstop_arena_new(arena, Tstop__JournalEntry, 1);
    Tstop__JournalEntry__Start *start = tstop_arena_new(arena, Tstop__JournalEntry__Start, 1);
    if (!entry || !start) return tstop_fail_no_memory(err);
    tstop__journal_entry__init(entry);
    tstop__journal_entry__start__init(start);
    entry->action = (char *)"start";
    entry->step = tstop_runner_step(runner);
    entry->time = tstop_clock_wall();
    entry->start = start;
    TSTOP_TRY(list_hyperparameters(runner, arena, start, err));
    tstop_text model = {0};
    tstop_status status = digest_model(runner, &model, err);
    start->model = tstop_arena_strdup(arena, tstop_text_string(&model));
    tstop_text_release(&model);
    *out = entry;
    return status != TSTOP_OK || start->model ? status : tstop_fail_no_memory(err);
}
