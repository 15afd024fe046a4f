#include "server/sessions/capture.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "debug/dump/dump.h"
#include "debug/trace/convert.h"

enum { MAX_SUMMARY_BYTES = 256 << 20, MAX_SUMMARY_PARTS = 1 << 16 };

/* Many stops name one graph. */
typedef struct tstop_shared_graph {
    atomic_uint references;
    Tstop__ProbeMessage *message;
    tstop_graph_index index;
} shared_graph;

struct tstop_capture {
    atomic_uint references;
    tstop_dump *dump; /* of a stop that was kept. The rest is for one that came from the job */
    shared_graph *graph;
    Tstop__ProbeMessage *message;
    tstop_channel *channel;
    tstop_view view;
    _Atomic double last_read;
};

static void release_graph(shared_graph *graph) {
    if (!graph || --graph->references > 0) return;
    tstop_graph_index_release(&graph->index);
    tstop_wire_free(graph->message);
    free(graph);
}

/* The slot of the graph, or TSTOP_KEPT_GRAPHS. */
static size_t find_graph(const tstop_capture_parts *parts, uint64_t id) {
    size_t slot = 0;
    while (slot < TSTOP_KEPT_GRAPHS &&
           !(parts->graphs[slot] && parts->graphs[slot]->message->graph->id == id))
        slot++;
    return slot;
}

tstop_status tstop_capture_add_graph(tstop_capture_parts *parts, Tstop__ProbeMessage *message,
                                     tstop_error *err) {
    shared_graph *graph = calloc(1, sizeof *graph);
    tstop_status status =
        graph ? tstop_graph_index_init(&graph->index, message->graph, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) {
        tstop_error_prefix(err, "graph %" PRIu64, message->graph->id);
        tstop_wire_free(message);
        free(graph);
        return status;
    }
    graph->references = 1;
    graph->message = message;
    size_t slot = tstop_size_min(find_graph(parts, message->graph->id), TSTOP_KEPT_GRAPHS - 1);
    release_graph(parts->graphs[slot]);
    for (; slot > 0; slot--) parts->graphs[slot] = parts->graphs[slot - 1];
    parts->graphs[0] = graph;
    return TSTOP_OK;
}

static void drop_summaries(tstop_capture_parts *parts) {
    for (size_t i = 0; i < parts->summary_count; i++) tstop_wire_free(parts->summaries[i]);
    parts->summary_count = parts->summary_bytes = 0;
}

tstop_status tstop_capture_add_summaries(tstop_capture_parts *parts, Tstop__ProbeMessage *message,
                                         tstop_error *err) {
    /* An empty tensor takes two bytes on the wire, and far more here. */
    parts->summary_bytes += tstop__probe_message__get_packed_size(message) +
                            message->summaries->n_tensors * sizeof(Tstop__Tensor);
    tstop_status status;
    if (parts->summary_bytes > MAX_SUMMARY_BYTES || parts->summary_count == MAX_SUMMARY_PARTS)
        status = tstop_fail(err, TSTOP_LIMIT, "the summaries of one stop may take %d MiB in %d messages",
                            MAX_SUMMARY_BYTES >> 20, MAX_SUMMARY_PARTS);
    else
        status = tstop_reserve(parts->summaries, parts->summary_capacity, parts->summary_count + 1, err);
    if (status == TSTOP_OK)
        parts->summaries[parts->summary_count++] = message;
    else
        tstop_wire_free(message);
    return status;
}

void tstop_capture_parts_release(tstop_capture_parts *parts) {
    for (size_t slot = 0; slot < TSTOP_KEPT_GRAPHS; slot++) release_graph(parts->graphs[slot]);
    drop_summaries(parts);
    free(parts->summaries);
    *parts = (tstop_capture_parts){0};
}

static tstop_status read_chunk(tstop_channel *channel, Tstop__Read *read, size_t bytes, void *out,
                               tstop_error *err) {
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_READ;
    request.read = read;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(tstop_channel_ask(channel, request, TSTOP__PROBE_MESSAGE__BODY_CHUNK, &answer, err));
    size_t length = answer->chunk->data.len;
    if (length == bytes) memcpy(out, answer->chunk->data.data, bytes);
    tstop_wire_free(answer);
    if (length == bytes) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "the job's probe sent %zu bytes where %zu were due", length, bytes);
}

static tstop_status read_values(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                                size_t count, void *out, tstop_error *err) {
    const tstop_capture *capture = state;
    const tstop_view_tensor *listed = &capture->view.tensors[tensor];
    size_t size = tstop_dtype_size(listed->type.dtype);
    tstop_wire_slice wire;
    tstop_slice_to_wire(slice, capture->view.stop->id, tensor, &wire);
    Tstop__Read read = TSTOP__READ__INIT;
    read.slice = &wire.message;
    for (size_t done = 0; done < count; done += read.count) {
        read.first = first + done;
        read.count = tstop_size_min(count - done, TSTOP_WIRE_MAX_CHUNK / size);
        tstop_status status =
            read_chunk(capture->channel, &read, read.count * size, (char *)out + done * size, err);
        TSTOP_TRY(tstop_context(err, status, "cannot read %s", listed->name));
    }
    if (listed->type.dtype == TSTOP_BOOL) /* Readers may assume 0 or 1. */
        for (unsigned char *byte = out; count > 0; count--, byte++) *byte = *byte != 0;
    return TSTOP_OK;
}

static tstop_status read_for_command(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                                     size_t count, void *out, tstop_error *err) {
    tstop_capture *capture = state;
    capture->last_read = tstop_clock_now();
    tstop_status status = read_values(capture, tensor, slice, first, count, out, err);
    capture->last_read = tstop_clock_now();
    return status;
}

static tstop_status summarize_values(void *state, size_t tensor, const tstop_slice *slice, tstop_summary *out,
                                     tstop_error *err) {
    const tstop_capture *capture = state;
    tstop_wire_slice wire;
    tstop_slice_to_wire(slice, capture->view.stop->id, tensor, &wire);
    Tstop__Summarize summarize = TSTOP__SUMMARIZE__INIT;
    summarize.slice = &wire.message;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_SUMMARIZE;
    request.summarize = &summarize;
    Tstop__ProbeMessage *answer = NULL;
    tstop_status status =
        tstop_channel_ask(capture->channel, request, TSTOP__PROBE_MESSAGE__BODY_SUMMARY, &answer, err);
    if (status == TSTOP_OK) *out = tstop_summary_from_wire(answer->summary);
    tstop_wire_free(answer);
    return tstop_context(err, status, "cannot summarise %s", capture->view.tensors[tensor].name);
}

static tstop_status copy_scanned(const Tstop__Scanned *from, tstop_arena *arena, Tstop__Scanned *out,
                                 tstop_error *err) {
    *out = *from;
    out->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&tstop__scanned__descriptor);
    out->values.data = tstop_arena_copy(arena, from->values.data, from->values.len, 1);
    out->flags.data = tstop_arena_copy(arena, from->flags.data, from->flags.len, 1);
    out->counts = tstop_arena_copy(arena, from->counts, from->n_counts, sizeof *from->counts);
    return out->values.data && out->flags.data && out->counts ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status scan_values(void *state, size_t tensor, const tstop_slice *slice, const Tstop__Scan *kind,
                                tstop_arena *arena, Tstop__Scanned *out, tstop_error *err) {
    tstop_capture *capture = state;
    tstop_wire_slice wire;
    tstop_slice_to_wire(slice, capture->view.stop->id, tensor, &wire);
    Tstop__Scan scan = *kind;
    scan.slice = &wire.message;
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_SCAN;
    request.scan = &scan;
    Tstop__ProbeMessage *answer = NULL;
    capture->last_read = tstop_clock_now();
    tstop_status status =
        tstop_channel_ask(capture->channel, request, TSTOP__PROBE_MESSAGE__BODY_SCANNED, &answer, err);
    capture->last_read = tstop_clock_now();
    if (status == TSTOP_OK) status = copy_scanned(answer->scanned, arena, out, err);
    tstop_wire_free(answer);
    return tstop_context(err, status, "cannot scan %s", capture->view.tensors[tensor].name);
}

static tstop_status build_view(tstop_capture *capture, const tstop_capture_parts *parts, tstop_error *err) {
    const Tstop__Stop *stop = capture->message->stop;
    if (stop->id == 0 || stop->id > INT64_MAX)
        return tstop_fail(err, TSTOP_CORRUPT, "the id of a stop must lie between 1 and 2^63 - 1");
    if (!isfinite(stop->timeout) || stop->timeout < 0)
        return tstop_fail(err, TSTOP_CORRUPT, "its timeout is %g. Give seconds, or 0 for none",
                          stop->timeout);
    size_t slot = find_graph(parts, stop->graph_id);
    if (slot == TSTOP_KEPT_GRAPHS)
        return tstop_fail(err, TSTOP_CORRUPT, "graph %" PRIu64 " is not among the last %d of this connection",
                          stop->graph_id, TSTOP_KEPT_GRAPHS);
    capture->graph = parts->graphs[slot];
    capture->graph->references++;

    const Tstop__Summaries **summaries = calloc(parts->summary_count + 1, sizeof(Tstop__Summaries *));
    if (!summaries) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < parts->summary_count; i++) summaries[i] = parts->summaries[i]->summaries;
    tstop_view_source source = {.state = capture,
                                .read = read_for_command,
                                .summarize = summarize_values,
                                .scan = parts->can_scan ? scan_values : NULL};
    tstop_status status = tstop_view_init(&capture->view, &capture->graph->index, stop, summaries,
                                          parts->summary_count, source, err);
    free(summaries);
    return status;
}

static void free_capture(tstop_capture *capture) {
    tstop_dump_free(capture->dump);
    tstop_view_release(&capture->view);
    release_graph(capture->graph);
    tstop_wire_free(capture->message);
    tstop_channel_release(capture->channel);
    free(capture);
}

tstop_status tstop_capture_finish(tstop_capture_parts *parts, Tstop__ProbeMessage *message,
                                  tstop_channel *channel, tstop_capture **out, tstop_error *err) {
    *out = NULL;
    tstop_capture *capture = calloc(1, sizeof *capture);
    if (!capture) {
        tstop_wire_free(message);
        return tstop_fail_no_memory(err);
    }
    capture->references = 1;
    capture->message = message;
    capture->channel = tstop_channel_retain(channel);
    tstop_status status =
        tstop_context(err, build_view(capture, parts, err), "stop %" PRIu64, message->stop->id);
    drop_summaries(parts);
    if (status == TSTOP_OK)
        *out = capture;
    else
        free_capture(capture);
    return status;
}

tstop_status tstop_capture_open(const char *path, tstop_capture **out, tstop_error *err) {
    *out = NULL;
    tstop_capture *capture = calloc(1, sizeof *capture);
    if (!capture) return tstop_fail_no_memory(err);
    capture->references = 1;
    tstop_status status = tstop_dump_open(path, &capture->dump, err);
    if (status == TSTOP_OK)
        *out = capture;
    else
        free(capture);
    return status;
}

const tstop_view *tstop_capture_view(const tstop_capture *capture) {
    return capture->dump ? tstop_dump_view(capture->dump) : &capture->view;
}

double tstop_capture_last_read(const tstop_capture *capture) {
    return capture->last_read;
}

tstop_view tstop_capture_background_view(const tstop_capture *capture) {
    tstop_view view = capture->view;
    view.source.read = read_values;
    return view;
}

tstop_capture *tstop_capture_retain(tstop_capture *capture) {
    capture->references++;
    return capture;
}

void tstop_capture_release(tstop_capture *capture) {
    if (capture && --capture->references == 0) free_capture(capture);
}
