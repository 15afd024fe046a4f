/* The server's requests about instruments. They need nothing of the job's thread, so they are answered at
 * once, whether the job is held or deep in a long step. */
#include "debug/probe/link/state.h"

static tstop_status change(tstop_rack *rack, const Tstop__ServerMessage *message, tstop_error *err) {
    if (!rack) return tstop_fail(err, TSTOP_STATE, "the job is ending");
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_ADD_INSTRUMENT)
        return tstop_rack_add(rack, message->add_instrument, err);
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_REMOVE_INSTRUMENTS)
        for (size_t i = 0; i < message->remove_instruments->n_ids; i++)
            tstop_rack_remove(rack, message->remove_instruments->ids[i]);
    return TSTOP_OK;
}

bool tstop_conversation_serve_instruments(tstop_link *link, tstop_request request) {
    Tstop__ServerMessage__BodyCase body = request.message->body_case;
    if (body != TSTOP__SERVER_MESSAGE__BODY_ADD_INSTRUMENT &&
        body != TSTOP__SERVER_MESSAGE__BODY_REMOVE_INSTRUMENTS &&
        body != TSTOP__SERVER_MESSAGE__BODY_LIST_INSTRUMENTS)
        return false;
    tstop_arena arena = {0};
    Tstop__Instruments all;
    tstop_error err;
    if (change(link->rack, request.message, &err) == TSTOP_OK &&
        tstop_rack_describe(link->rack, &arena, &all, &err) == TSTOP_OK)
        tstop_conversation_answer(link, request, TSTOP_PROBE_MESSAGE(INSTRUMENTS, instruments, &all));
    else
        tstop_conversation_conclude(link, request, &err);
    tstop_arena_release(&arena);
    return true;
}

void tstop_conversation_send_instruments(tstop_link *link) {
    if (link->state != TSTOP_LINK_ATTACHED || !link->rack || !tstop_rack_was_used(link->rack)) return;
    tstop_arena arena = {0};
    Tstop__Instruments all;
    tstop_error ignored; /* the server can ask */
    if (tstop_rack_describe(link->rack, &arena, &all, &ignored) == TSTOP_OK)
        tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(INSTRUMENTS, instruments, &all));
    tstop_arena_release(&arena);
}
