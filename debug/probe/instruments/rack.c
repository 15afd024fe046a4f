#include "debug/probe/instruments/rack.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"

struct tstop_rack {
    atomic_bool has_changed; /* since the last refresh */

    tstop_monitor lock; /* guards the rest */
    const tstop_graph *g;
    tstop_instrument_list list;
    uint64_t last_id;
};

static void remove_at(tstop_instrument_list *list, size_t position) {
    tstop_instrument_release(list->items[position]);
    memmove(list->items + position, list->items + position + 1,
            (--list->count - position) * sizeof(tstop_instrument *));
}

/* Removes the instrument that `added` replaces, or says why there is no room. */
static tstop_status make_room(tstop_instrument_list *list, const tstop_instrument *added, tstop_error *err) {
    size_t watches = 0;
    for (size_t i = 0; i < list->count; i++) {
        watches += list->items[i]->kind == TSTOP__INSTRUMENT__KIND__WATCH;
        if (!tstop_instrument_is_like(list->items[i], added)) continue;
        if (list->items[i]->id == 0)
            return tstop_fail(err, TSTOP_INVALID,
                              "the program has a filter %s of its own. Choose another name", added->name);
        remove_at(list, i);
        return TSTOP_OK;
    }
    if (added->kind == TSTOP__INSTRUMENT__KIND__WATCH && watches == TSTOP_MAX_WATCHES)
        return tstop_fail(err, TSTOP_LIMIT, "a job watches at most %d tensors. Remove one first",
                          TSTOP_MAX_WATCHES);
    if (list->count < TSTOP_MAX_INSTRUMENTS) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT,
                      "a job holds at most %d filters, breakpoints and watches. Remove one first",
                      TSTOP_MAX_INSTRUMENTS);
}

/* Takes over `instrument`. Call it with the lock held, or before the rack is shared. */
static tstop_status put(tstop_rack *rack, tstop_instrument *instrument, bool is_removable, tstop_error *err) {
    tstop_status status = make_room(&rack->list, instrument, err);
    if (status == TSTOP_OK) {
        if (is_removable) instrument->id = ++rack->last_id;
        rack->list.items[rack->list.count++] = instrument;
        rack->has_changed = true;
    } else {
        tstop_instrument_release(instrument);
    }
    return status;
}

static tstop_status add_callback(tstop_rack *rack, const tstop_named_filter *callback, tstop_error *err) {
    tstop_instrument *instrument;
    TSTOP_TRY(tstop_instrument_from_callback(callback, &instrument, err));
    return put(rack, instrument, false, err);
}

tstop_status tstop_rack_new(const tstop_named_filter *filters, size_t filter_count, tstop_rack **out,
                            tstop_error *err) {
    *out = NULL;
    tstop_rack *rack = calloc(1, sizeof *rack);
    if (!rack) return tstop_fail_no_memory(err);
    tstop_status status = tstop_monitor_init(&rack->lock, err);
    if (status != TSTOP_OK) {
        free(rack);
        return status;
    }
    status =
        add_callback(rack, &(tstop_named_filter){TSTOP_NON_FINITE_FILTER, tstop_has_inf_or_nan, NULL}, err);
    for (size_t i = 0; status == TSTOP_OK && i < filter_count; i++)
        status = add_callback(rack, &filters[i], err);
    if (status == TSTOP_OK)
        *out = rack;
    else
        tstop_rack_free(rack);
    return status;
}

void tstop_rack_free(tstop_rack *rack) {
    if (!rack) return;
    tstop_instrument_list_release(&rack->list);
    tstop_monitor_destroy(&rack->lock);
    free(rack);
}

void tstop_rack_bind(tstop_rack *rack, const tstop_graph *g) {
    tstop_lock(&rack->lock);
    rack->g = g;
    for (size_t i = 0; i < rack->list.count; i++) tstop_instrument_bind(rack->list.items[i], g);
    tstop_unlock(&rack->lock);
}

tstop_status tstop_rack_add(tstop_rack *rack, const Tstop__Instrument *message, tstop_error *err) {
    tstop_instrument *instrument;
    tstop_lock(&rack->lock);
    tstop_status status = tstop_instrument_from_wire(message, rack->g, &instrument, err);
    if (status == TSTOP_OK) status = put(rack, instrument, true, err);
    tstop_unlock(&rack->lock);
    return status;
}

void tstop_rack_remove(tstop_rack *rack, uint64_t id) {
    tstop_lock(&rack->lock);
    for (size_t i = 0; id != 0 && i < rack->list.count; i++) {
        if (rack->list.items[i]->id != id) continue;
        remove_at(&rack->list, i);
        rack->has_changed = true;
    }
    tstop_unlock(&rack->lock);
}

bool tstop_rack_was_used(tstop_rack *rack) {
    tstop_lock(&rack->lock);
    bool was_used = rack->last_id > 0;
    tstop_unlock(&rack->lock);
    return was_used;
}

tstop_status tstop_rack_describe(tstop_rack *rack, tstop_arena *arena, Tstop__Instruments *out,
                                 tstop_error *err) {
    tstop__instruments__init(out);
    tstop_lock(&rack->lock);
    out->instruments = tstop_arena_new(arena, Tstop__Instrument *, rack->list.count);
    bool fits = out->instruments != NULL;
    for (size_t i = 0; fits && i < rack->list.count; i++) {
        out->instruments[out->n_instruments++] = tstop_instrument_describe(rack->list.items[i], arena);
        fits = out->instruments[i] != NULL;
    }
    tstop_unlock(&rack->lock);
    return fits ? TSTOP_OK : tstop_fail_no_memory(err);
}

void tstop_rack_note_failure(tstop_rack *rack, tstop_instrument *instrument, const tstop_error *failure) {
    tstop_lock(&rack->lock);
    instrument->failure = *failure;
    tstop_unlock(&rack->lock);
}

bool tstop_rack_refresh(tstop_rack *rack, tstop_instrument_list *copy) {
    if (!rack->has_changed) return false;
    tstop_instrument_list_release(copy);
    tstop_lock(&rack->lock);
    rack->has_changed = false;
    for (; copy->count < rack->list.count; copy->count++)
        copy->items[copy->count] = tstop_instrument_retain(rack->list.items[copy->count]);
    tstop_unlock(&rack->lock);
    return true;
}

void tstop_instrument_list_release(tstop_instrument_list *list) {
    while (list->count > 0) tstop_instrument_release(list->items[--list->count]);
}
