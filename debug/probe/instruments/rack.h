/* The instruments that a job holds. The link's thread changes them whenever the server asks, even in the
 * middle of a long step. The job's thread works on a copy of the list, which it takes between runs.
 *
 * Any thread may call anything here. The rack's lock comes after the link's. */
#ifndef DEBUG_PROBE_INSTRUMENTS_RACK_H
#define DEBUG_PROBE_INSTRUMENTS_RACK_H

#include "debug/probe/instruments/instrument.h"

enum { TSTOP_MAX_INSTRUMENTS = 128, TSTOP_MAX_WATCHES = 12 };

typedef struct tstop_rack tstop_rack;

/* Oldest first, with a reference to each. A zeroed one is empty. */
typedef struct {
    tstop_instrument *items[TSTOP_MAX_INSTRUMENTS];
    size_t count;
} tstop_instrument_list;

/* It starts with has_inf_or_nan and the program's own filters, and with no graph. */
TSTOP_MUST_USE tstop_status tstop_rack_new(const tstop_named_filter *filters, size_t filter_count,
                                           tstop_rack **out, tstop_error *err);
void tstop_rack_free(tstop_rack *rack); /* Accepts NULL. */

/* For the job's thread, between runs: the instruments now name the nodes of `g`, which is borrowed until the
 * next call, and may be NULL. */
void tstop_rack_bind(tstop_rack *rack, const tstop_graph *g);

/* It takes the place of one that is like it. */
TSTOP_MUST_USE tstop_status tstop_rack_add(tstop_rack *rack, const Tstop__Instrument *message,
                                           tstop_error *err);
void tstop_rack_remove(tstop_rack *rack, uint64_t id);
/* Whether anything was ever added to what it started with. */
bool tstop_rack_was_used(tstop_rack *rack);
/* The message lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_rack_describe(tstop_rack *rack, tstop_arena *arena, Tstop__Instruments *out,
                                                tstop_error *err);
void tstop_rack_note_failure(tstop_rack *rack, tstop_instrument *instrument, const tstop_error *failure);

/* Brings the one copy up to date, and returns whether it was not. While nothing changes, that is one load. */
bool tstop_rack_refresh(tstop_rack *rack, tstop_instrument_list *copy);
void tstop_instrument_list_release(tstop_instrument_list *list);

#endif
