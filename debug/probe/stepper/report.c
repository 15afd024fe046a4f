#include "debug/probe/describe.h"
#include "debug/probe/stepper/state.h"
#include "engine/observe.h"

static uint32_t *list_ids(const tstop_node *const *nodes, size_t count, tstop_arena *arena) {
    uint32_t *ids = tstop_arena_new(arena, uint32_t, count);
    for (size_t i = 0; ids && i < count; i++) ids[i] = (uint32_t)nodes[i]->id;
    return ids;
}

static Tstop__Tensor *describe_type(const tstop_run *run, tstop_value value, tstop_arena *arena) {
    const tstop_type *type = tstop_stepping_type(run, value);
    Tstop__Tensor tensor = TSTOP__TENSOR__INIT;
    tensor.node = (uint32_t)value.node->id;
    tensor.output = (uint32_t)value.output;
    tensor.dtype = type->dtype;
    tensor.n_shape = (size_t)type->shape.rank;
    tensor.shape = (int64_t *)type->shape.dims; /* protobuf-c has no const, and only reads it */
    return tstop_arena_copy(arena, &tensor, 1, sizeof tensor);
}

/* Each of the next two returns false if memory runs out. */

static bool list_ahead(const tstop_run *run, const tstop_node *const *steps, tstop_arena *arena,
                       Tstop__Stepper *message) {
    size_t room = 0;
    for (size_t i = message->position; i < message->n_steps; i++) room += steps[i]->output_count;
    message->ahead = tstop_arena_new(arena, Tstop__Tensor *, room);
    if (!message->ahead) return false;
    for (size_t i = message->position; i < message->n_steps; i++) {
        for (size_t output = 0; output < steps[i]->output_count; output++) {
            Tstop__Tensor *tensor = describe_type(run, (tstop_value){steps[i], (int)output}, arena);
            if (!tensor) return false;
            message->ahead[message->n_ahead++] = tensor;
        }
    }
    return true;
}

static bool describe_move(const tstop_stepper *stepper, const tstop_node *const *steps, tstop_arena *arena,
                          Tstop__Stepper *message) {
    const tstop_stepper_move *move = &stepper->move;
    message->withdrawn = move->withdrawn;
    message->problem = tstop_describe_text(arena, move->problem.message);
    message->ran = tstop_arena_new(arena, uint32_t, message->position);
    if (!message->problem || !message->ran) return false;
    for (size_t i = 0; i < message->position; i++)
        if (tstop_stepping_ran_since(stepper->run, steps[i], move->began))
            message->ran[message->n_ran++] = (uint32_t)steps[i]->id;
    if (!move->injected.node) return true;
    Tstop__Input injected = TSTOP__INPUT__INIT;
    injected.node = (uint32_t)move->injected.node->id;
    injected.output = (uint32_t)move->injected.output;
    message->injected = tstop_arena_copy(arena, &injected, 1, sizeof injected);
    return message->injected != NULL;
}

tstop_status tstop_stepper_describe(const tstop_stepper *stepper, tstop_arena *arena, Tstop__Stepper **out,
                                    tstop_error *err) {
    Tstop__Stepper message = TSTOP__STEPPER__INIT;
    const tstop_node *const *nodes = tstop_run_nodes(stepper->run, &message.n_nodes);
    const tstop_node *const *steps = tstop_stepping_steps(stepper->run, &message.n_steps);
    message.nodes = list_ids(nodes, message.n_nodes, arena);
    message.steps = list_ids(steps, message.n_steps, arena);
    message.position = (uint32_t)tstop_stepping_position(stepper->run);
    if (message.position < message.n_steps)
        message.next = stepper->probe->graph.nodes[steps[message.position]->id]->name;
    bool is_whole = message.nodes && message.steps && list_ahead(stepper->run, steps, arena, &message) &&
                    describe_move(stepper, steps, arena, &message);
    *out = is_whole ? tstop_arena_copy(arena, &message, 1, sizeof message) : NULL;
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}
