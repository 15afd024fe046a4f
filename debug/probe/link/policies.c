/* The server's requests about policies. Like those about instruments, they are answered at once. */
#include "debug/probe/link/state.h"

static tstop_status edit(tstop_link *link, const Tstop__EditPolicies *request, tstop_arena *arena,
                         Tstop__Policies *all, tstop_error *err) {
    if (!link->policies) return tstop_fail(err, TSTOP_STATE, "the job is ending");
    if (request->set) TSTOP_TRY(tstop_book_check_name(link->book, request->set->rule, err));
    return tstop_policy_book_serve(link->policies, request, arena, all, err);
}

bool tstop_conversation_serve_policies(tstop_link *link, tstop_request request) {
    if (request.message->body_case != TSTOP__SERVER_MESSAGE__BODY_EDIT_POLICIES) return false;
    tstop_arena arena = {0};
    Tstop__Policies all;
    tstop_error err;
    if (edit(link, request.message->edit_policies, &arena, &all, &err) == TSTOP_OK)
        tstop_conversation_answer(link, request, TSTOP_PROBE_MESSAGE(POLICIES, policies, &all));
    else
        tstop_conversation_conclude(link, request, &err);
    tstop_arena_release(&arena);
    return true;
}
