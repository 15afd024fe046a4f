#include "engine/exec/broadcast.h"

#include <stdalign.h>
#include <string.h>

#include "base/checked.h"

enum {
    CHUNK = 512,      /* elements that are gathered at a time, so that they stay in the first cache */
    BLOCK = 16,       /* bytes that one store fills */
    LONG_STRETCH = 64 /* from this length, a call for each stretch costs less than gathering them */
};

typedef struct {
    alignas(64) char bytes[CHUNK * sizeof(double) + BLOCK];
} chunk;

tstop_broadcast tstop_broadcast_to(const tstop_type *input, const tstop_shape *output) {
    tstop_broadcast broadcast = {.element_size = tstop_dtype_size(input->dtype)};
    size_t stride = 1;
    for (int back = 1; back <= output->rank; back++) {
        size_t length = (size_t)output->dims[output->rank - back];
        if (length == 1) continue;
        bool repeats = back > input->shape.rank || input->shape.dims[input->shape.rank - back] == 1;
        if (broadcast.rank > 0 && repeats == (broadcast.strides[broadcast.rank - 1] == 0)) {
            broadcast.lengths[broadcast.rank - 1] *= length;
        } else {
            broadcast.lengths[broadcast.rank] = length;
            broadcast.strides[broadcast.rank++] = repeats ? 0 : stride;
        }
        if (!repeats) stride *= length;
    }
    if (broadcast.rank == 0) broadcast.rank = 1, broadcast.lengths[0] = broadcast.strides[0] = 1;
    if (broadcast.rank == 1 && broadcast.strides[0] == 0) broadcast.period = 1;
    if (broadcast.rank == 2 && broadcast.strides[0] == 1 && broadcast.lengths[0] <= CHUNK / 2)
        broadcast.period = broadcast.lengths[0];
    return broadcast;
}

/* The input's element for a position of the output, and how many positions are left on the innermost axis. */
static const char *locate(const tstop_broadcast *broadcast, const void *data, size_t position, size_t *left) {
    size_t offset = 0;
    for (int axis = 0; axis == 0 || axis < broadcast->rank; axis++) {
        size_t length = broadcast->lengths[axis], index = position;
        position = index < length || length == 0 ? 0 : index / length; /* most calls need no division */
        index -= position * length;
        if (axis == 0) *left = length - index;
        offset += index * broadcast->strides[axis];
    }
    return (const char *)data + offset * broadcast->element_size;
}

/* Stores whole blocks, so it may write up to a block too much. */
static void repeat(char *out, const char *element, size_t element_size, size_t count) {
    uint64_t pattern = 0;
    if (element_size == sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, element, sizeof word);
        pattern = word * UINT64_C(0x100000001);
    } else {
        for (size_t at = 0; at < sizeof pattern; at += element_size)
            memcpy((char *)&pattern + at, element, element_size);
    }
    const uint64_t block[] = {pattern, pattern};
    for (size_t at = 0; at < count * element_size; at += BLOCK) memcpy(out + at, block, BLOCK);
}

static void gather(char *out, const tstop_broadcast *broadcast, const void *data, size_t first,
                   size_t count) {
    size_t size = broadcast->element_size;
    for (size_t done = 0, length; done < count; done += length) {
        const char *from = locate(broadcast, data, first + done, &length);
        length = tstop_size_min(length, count - done);
        if (broadcast->strides[0] == 0)
            repeat(out + done * size, from, size, length);
        else
            memcpy(out + done * size, from, length * size);
    }
}

static bool is_read_in_place(const tstop_broadcast *broadcast) {
    return broadcast->strides[0] == 1 && (broadcast->rank == 1 || broadcast->lengths[0] >= LONG_STRETCH);
}

/* An input's elements for the stretch at hand. A periodic one's are gathered once for a whole tile. */
typedef struct {
    chunk gathered;
    size_t ready; /* how many of those there are */
} supply;

/* Lowers `*count` to what the result holds. NULL means that the elements have yet to be gathered. */
static const void *find_elements(const tstop_broadcast *broadcast, const void *data, const supply *from,
                                 size_t first, size_t *count) {
    const char *elements = NULL;
    size_t limit = CHUNK;
    if (broadcast->period) {
        size_t phase = first % broadcast->period;
        elements = from->gathered.bytes + phase * broadcast->element_size;
        limit = from->ready - phase;
    } else if (is_read_in_place(broadcast)) {
        elements = locate(broadcast, data, first, &limit);
    }
    *count = tstop_size_min(*count, limit);
    return elements;
}

static void map_stretch(const tstop_call *call, tstop_map_kernel *kernel, const tstop_broadcast *broadcasts,
                        supply *supplies, size_t input_count, size_t first, size_t end) {
    size_t output_size = tstop_dtype_size(call->outputs[0].type.dtype);
    const void *inputs[TSTOP_MAX_ELEMENTWISE_INPUTS];
    for (size_t count; first < end; first += count) {
        count = end - first;
        for (size_t i = 0; i < input_count; i++)
            inputs[i] = find_elements(&broadcasts[i], call->inputs[i].data, &supplies[i], first, &count);
        for (size_t i = 0; i < input_count; i++) {
            if (inputs[i]) continue;
            gather(supplies[i].gathered.bytes, &broadcasts[i], call->inputs[i].data, first, count);
            inputs[i] = supplies[i].gathered.bytes;
        }
        kernel(call->node, (char *)call->outputs[0].data + first * output_size, inputs, count);
    }
}

void tstop_broadcast_map(const tstop_call *call, tstop_map_kernel *kernel, const tstop_broadcast *broadcasts,
                         tstop_tile tile) {
    if (tile.length == 0) return;
    supply supplies[TSTOP_MAX_ELEMENTWISE_INPUTS];
    size_t input_count = tstop_node_data_inputs(call->node);
    for (size_t i = 0; i < input_count; i++) {
        size_t period = broadcasts[i].period;
        supplies[i].ready = period ? tstop_size_min(CHUNK / period, tile.length / period + 1) * period : 0;
        gather(supplies[i].gathered.bytes, &broadcasts[i], call->inputs[i].data, 0, supplies[i].ready);
    }
    for (size_t row = 0; row < tile.rows; row++) {
        size_t first = tile.first + row * tile.stride;
        map_stretch(call, kernel, broadcasts, supplies, input_count, first, first + tile.length);
    }
}
