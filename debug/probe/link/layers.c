#include "debug/probe/link/layers.h"

#include "base/checked.h"
#include "protocol/layer_norms.h"

/* A row takes one step more for each so many that the job has made, so a short run keeps its detail. */
enum { STEPS_FOR_A_LONGER_ROW = 256 };

void tstop_layer_ring_name(tstop_layer_ring *ring, const char *const *names, size_t count) {
    tstop_arena_release(&ring->arena);
    ring->taken = ring->recorded;
    ring->is_open = false;
    ring->count = 0;
    count = tstop_size_min(count, TSTOP_MAX_LAYERS);
    ring->names = tstop_arena_new(&ring->arena, char *, count);
    ring->norms = tstop_arena_new(&ring->arena, float, count *TSTOP_LAYER_ROWS);
    if (!ring->names || !ring->norms) return;
    for (size_t i = 0; i < count; i++) {
        ring->names[i] = tstop_arena_strdup(&ring->arena, names[i]);
        if (!ring->names[i]) return;
    }
    ring->count = count;
}

void tstop_layer_ring_end_row(tstop_layer_ring *ring) {
    size_t next = atomic_load_explicit(&ring->recorded, memory_order_relaxed) + 1;
    if (!ring->is_open || next - atomic_load_explicit(&ring->taken, memory_order_acquire) == TSTOP_LAYER_ROWS)
        return;
    ring->is_open = false;
    atomic_store_explicit(&ring->recorded, next, memory_order_release);
}

static size_t open_slot(const tstop_layer_ring *ring) {
    return atomic_load_explicit(&ring->recorded, memory_order_relaxed) % TSTOP_LAYER_ROWS;
}

void tstop_layer_ring_record(tstop_layer_ring *ring, int64_t step, const float *norms, bool is_notable) {
    if (ring->count == 0) return;
    if (ring->is_open && step <= ring->last_steps[open_slot(ring)]) { /* after a rewind */
        tstop_layer_ring_end_row(ring);
        ring->is_open = false;
    }
    if (is_notable) tstop_layer_ring_end_row(ring);
    size_t slot = open_slot(ring);
    bool is_finite = true;
    for (size_t i = 0; i < ring->count; i++) is_finite &= isfinite(norms[i]) != 0;
    float *row = ring->norms + slot * ring->count;
    for (size_t i = 0; i < ring->count; i++)
        row[i] = ring->is_open ? tstop_worse_norm(row[i], norms[i]) : norms[i];
    if (!ring->is_open) ring->first_steps[slot] = step;
    ring->last_steps[slot] = step;
    ring->is_open = true;
    if (!is_finite || step - ring->first_steps[slot] >= step / STEPS_FOR_A_LONGER_ROW)
        tstop_layer_ring_end_row(ring);
}

void tstop_layer_ring_peek(tstop_layer_ring *ring, Tstop__LayerNorms *out) {
    size_t taken = ring->taken, slot = taken % TSTOP_LAYER_ROWS;
    size_t rows = tstop_size_min(ring->recorded - taken, TSTOP_LAYER_ROWS - slot);
    tstop__layer_norms__init(out);
    if (rows == 0) return;
    out->names = ring->names;
    out->n_names = ring->count;
    out->first_steps = ring->first_steps + slot;
    out->last_steps = ring->last_steps + slot;
    out->n_first_steps = out->n_last_steps = rows;
    out->norms = ring->norms + slot * ring->count;
    out->n_norms = rows * ring->count;
}
