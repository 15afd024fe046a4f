#include "engine/exec/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/evp.h>

#include "base/nearest.h"
#include "engine/exec/operation.h"

void tstop_state_release(tstop_state *state) {
    for (size_t id = 0; state->by_node && id < state->node_count; id++)
        tstop_tensor_release(&state->by_node[id].tensor);
    free(state->by_node);
    *state = (tstop_state){0};
}

double tstop_held_bound(tstop_held *held) {
    if (!isfinite(held->bound)) held->bound = tstop_tensor_max_abs(&held->tensor);
    return held->bound;
}

void *tstop_held_overwrite(tstop_held *held) {
    held->bound = NAN;
    held->awaits_draw = false;
    return held->tensor.data;
}

static const tstop_held *find_namesake(const tstop_state *state, const tstop_node *node) {
    if (!tstop_node_is_stateful(node)) return NULL;
    const tstop_node *namesake = tstop_graph_node_named(state->graph, node->name);
    if (!namesake || namesake->kind != node->kind || namesake->id >= state->node_count) return NULL;
    const tstop_held *held = &state->by_node[namesake->id];
    return tstop_node_is_saved(node) || held->was_set ? held : NULL;
}

static tstop_status check_namesake(const tstop_state *from, const tstop_node *node, tstop_error *err) {
    const tstop_held *namesake = find_namesake(from, node);
    if (namesake) {
        const tstop_type *ours = &node->outputs[0], *theirs = &namesake->tensor.type;
        if (ours->dtype == theirs->dtype && tstop_shape_equal(&ours->shape, &theirs->shape)) return TSTOP_OK;
        tstop_error_set(err, TSTOP_INVALID,
                        "is %s %s, but was trained as %s %s. Build it the same way in both",
                        tstop_dtype_name(ours->dtype), tstop_shape_format(&ours->shape).text,
                        tstop_dtype_name(theirs->dtype), tstop_shape_format(&theirs->shape).text);
        return tstop_node_blame(node, err);
    }
    if (node->kind != TSTOP_NODE_VARIABLE) return TSTOP_OK;
    tstop_nearest nearest = {.typed = node->name};
    for (size_t id = 0; id < from->node_count; id++) {
        const tstop_node *other = tstop_graph_node(from->graph, id);
        if (other->kind == TSTOP_NODE_VARIABLE) tstop_nearest_offer(&nearest, other->name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "has no value: the trained model has no variable of that name");
    tstop_node_blame(node, err);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_state_copy(tstop_state *state, const tstop_state *from, tstop_error *err) {
    for (size_t id = 0; id < state->node_count; id++)
        TSTOP_TRY(check_namesake(from, tstop_graph_node(state->graph, id), err));
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_held *namesake = find_namesake(from, tstop_graph_node(state->graph, id));
        if (!namesake) continue;
        memmove(tstop_held_overwrite(&state->by_node[id]), namesake->tensor.data,
                tstop_tensor_bytes(&namesake->tensor));
        state->by_node[id].bound = namesake->bound;
        state->by_node[id].was_set = namesake->was_set;
    }
    return TSTOP_OK;
}

tstop_status tstop_state_digest(const tstop_state *state, tstop_digest *out, tstop_error *err) {
    *out = (tstop_digest){0};
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_ok = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (size_t id = 0; is_ok && id < state->node_count; id++) {
        const tstop_tensor *tensor = &state->by_node[id].tensor;
        if (tstop_graph_node(state->graph, id)->kind == TSTOP_NODE_VARIABLE)
            is_ok = EVP_DigestUpdate(context, tensor->data, tstop_tensor_bytes(tensor));
    }
    unsigned char bytes[EVP_MAX_MD_SIZE];
    is_ok = is_ok && EVP_DigestFinal_ex(context, bytes, NULL);
    EVP_MD_CTX_free(context);
    if (!is_ok) return tstop_fail(err, TSTOP_UNAVAILABLE, "OpenSSL could not compute the weights' SHA-256");
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i + 1 < sizeof out->hex; i++)
        out->hex[i] = digits[i % 2 ? bytes[i / 2] % 16 : bytes[i / 2] / 16];
    return TSTOP_OK;
}
