#include "debug/dump/checkpoint.h"

#include <string.h>

#include "debug/trace/convert.h"

enum { STOP_ID = 1 };

bool tstop_dump_is_checkpoint(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, TSTOP_SAFETENSORS_SUFFIX) == 0;
}

/* A copy that is checked and owned as a dump's records are. */
static tstop_status copy_message(const Tstop__ProbeMessage *message, Tstop__ProbeMessage **out,
                                 tstop_error *err) {
    tstop_text bytes = {0};
    tstop_status status = tstop_wire_pack(&message->base, TSTOP_WIRE_MAX_PROBE_MESSAGE, &bytes, err);
    if (status == TSTOP_OK) status = tstop_wire_unpack_probe(bytes.bytes, bytes.length, out, err);
    tstop_text_release(&bytes);
    return status;
}

tstop_status tstop_checkpoint_label(const tstop_checkpoint *checkpoint, tstop_dump_label *label,
                                    tstop_error *err) {
    *label = (tstop_dump_label){.bytes = checkpoint->file.size, .is_complete = true};
    Tstop__Hello hello = TSTOP__HELLO__INIT;
    hello.framework = (char *)"engine";
    Tstop__Run run = TSTOP__RUN__INIT;
    run.step = checkpoint->header.info.step;
    Tstop__Stop stop = TSTOP__STOP__INIT;
    stop.id = STOP_ID;
    stop.reason = TSTOP__STOP__REASON__PAUSE;
    stop.computed = true;
    stop.run = &run;
    TSTOP_TRY(copy_message(&TSTOP_PROBE_MESSAGE(HELLO, hello, &hello), &label->hello, err));
    return copy_message(&TSTOP_PROBE_MESSAGE(STOP, stop, &stop), &label->stop, err);
}

typedef struct {
    Tstop__Node node;
    Tstop__Tensor tensor;
    Tstop__Summary summary;
} described;

static void describe(tstop_saved_tensor *saved, size_t position, described *out) {
    *out = (described){TSTOP__NODE__INIT, TSTOP__TENSOR__INIT, tstop_summary_to_wire(&saved->summary)};
    out->node.name = (char *)saved->name;
    out->node.op = (char *)"Variable";
    out->node.role = saved->is_slot ? TSTOP__ROLE__ROLE_SLOT : TSTOP__ROLE__ROLE_VARIABLE;
    out->node.outputs = 1;
    out->tensor.node = (uint32_t)position;
    out->tensor.dtype = saved->type.dtype;
    out->tensor.n_shape = (size_t)saved->type.shape.rank;
    out->tensor.shape = saved->type.shape.dims;
    out->tensor.summary = &out->summary;
    out->tensor.in_run = true;
}

tstop_status tstop_checkpoint_lists(const tstop_checkpoint *checkpoint, Tstop__ProbeMessage **graph,
                                    Tstop__ProbeMessage **summaries, tstop_error *err) {
    *graph = *summaries = NULL;
    tstop_arena arena = {0};
    Tstop__Graph nodes = TSTOP__GRAPH__INIT;
    Tstop__Summaries tensors = TSTOP__SUMMARIES__INIT;
    tensors.stop_id = STOP_ID;
    size_t count = nodes.n_nodes = tensors.n_tensors = checkpoint->header.count;
    described *all = tstop_arena_new(&arena, described, count);
    nodes.nodes = tstop_arena_new(&arena, Tstop__Node *, count);
    tensors.tensors = tstop_arena_new(&arena, Tstop__Tensor *, count);
    tstop_status status = all && nodes.nodes && tensors.tensors ? TSTOP_OK : tstop_fail_no_memory(err);
    for (size_t i = 0; status == TSTOP_OK && i < count; i++) {
        describe(&checkpoint->header.tensors[i], i, &all[i]);
        nodes.nodes[i] = &all[i].node;
        tensors.tensors[i] = &all[i].tensor;
    }
    if (status == TSTOP_OK) status = copy_message(&TSTOP_PROBE_MESSAGE(GRAPH, graph, &nodes), graph, err);
    if (status == TSTOP_OK)
        status = copy_message(&TSTOP_PROBE_MESSAGE(SUMMARIES, summaries, &tensors), summaries, err);
    tstop_arena_release(&arena);
    return status;
}
