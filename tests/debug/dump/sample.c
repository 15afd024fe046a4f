#include "sample.h"

#include "debug/trace/convert.h"
#include "engine/vector/convert.h"

static tstop_status read_values(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                                size_t count, void *out, tstop_error *err) {
    sample *s = state;
    if (s->reads_left == 0) return tstop_fail(err, TSTOP_STATE, "the job is running");
    s->reads_left--;
    tstop_slice_copy(&s->values[tensor], slice, first, count, out);
    return TSTOP_OK;
}

static tstop_tensor count_up(tstop_type type, tstop_arena *arena) {
    size_t count = tstop_shape_count(&type.shape);
    double *numbers = tstop_arena_new(arena, double, count);
    void *data = tstop_arena_alloc(arena, count, tstop_dtype_size(type.dtype));
    assert_non_null(numbers);
    assert_non_null(data);
    for (size_t i = 0; i < count; i++) numbers[i] = (double)i;
    tstop_convert(type.dtype, data, TSTOP_F64, numbers, count);
    return (tstop_tensor){type, data};
}

void sample_init(sample *s, const tstop_type *types, size_t count) {
    *s = (sample){.stop = TSTOP__STOP__INIT,
                  .run = TSTOP__RUN__INIT,
                  .incident = TSTOP__INCIDENT__INIT,
                  .graph = TSTOP__GRAPH__INIT,
                  .reads_left = SIZE_MAX};
    s->stop.run = &s->run;
    s->run.number = 7;
    s->graph.nodes = s->node_pointers;
    Tstop__Tensor tensors[SAMPLE_MOST_TENSORS], *pointers[SAMPLE_MOST_TENSORS];
    Tstop__Summary summaries[SAMPLE_MOST_TENSORS];
    for (size_t i = 0; i < count; i++) {
        Tstop__Node *node = s->node_pointers[s->graph.n_nodes++] = &s->nodes[i];
        tstop__node__init(node);
        node->name = tstop_arena_format(&s->arena, "t%zu", i);
        node->outputs = 1;
        s->values[i] = count_up(types[i], &s->arena);
        tstop_summary summary = tstop_summarize(&s->values[i]);
        summaries[i] = tstop_summary_to_wire(&summary);
        tstop__tensor__init(pointers[i] = &tensors[i]);
        tensors[i].node = (uint32_t)i;
        tensors[i].dtype = types[i].dtype;
        tensors[i].shape = s->values[i].type.shape.dims;
        tensors[i].n_shape = (size_t)types[i].shape.rank;
        tensors[i].summary = &summaries[i];
        tensors[i].in_run = true;
        tensors[i].duration = (double)i;
    }
    Tstop__Summaries part = TSTOP__SUMMARIES__INIT;
    part.tensors = pointers;
    part.n_tensors = count;
    tstop_error err;
    assert_ok(tstop_graph_index_init(&s->index, &s->graph, &err));
    assert_ok(tstop_view_init(&s->view, &s->index, &s->stop, &(const Tstop__Summaries *){&part}, 1,
                              (tstop_view_source){.state = s, .read = read_values}, &err));
}

void sample_release(sample *s) {
    tstop_view_release(&s->view);
    tstop_graph_index_release(&s->index);
    tstop_arena_release(&s->arena);
}

tstop_status sample_write(sample *s, const char *folder, uint64_t id, tstop_quota *quota, tstop_error *err) {
    s->stop.id = id;
    tstop_dump_options options = {
        .folder = test_path(folder), .name = "sample", .framework = "test", .quota = quota};
    return tstop_dump_write(&s->view, &options, err);
}

const char *sample_path(sample *s, const char *folder, uint64_t id) {
    const char *path = tstop_shelf_path(&s->arena, test_path(folder), id);
    assert_non_null(path);
    return path;
}

tstop_quota *sample_quota(uint64_t limit) {
    tstop_quota *quota;
    tstop_error err;
    assert_ok(tstop_quota_new(limit, &quota, &err));
    return quota;
}
