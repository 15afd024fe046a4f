/* The server's requests about rules. Like those about instruments, they are answered at once. */
#include "debug/probe/link/state.h"

static tstop_status change(tstop_link *link, const Tstop__ServerMessage *message, tstop_error *err) {
    if (!link->book) return tstop_fail(err, TSTOP_STATE, "the job is ending");
    if (message->body_case == TSTOP__SERVER_MESSAGE__BODY_LIST_RULES) return TSTOP_OK;
    const Tstop__Rule *rule = message->change_rule;
    TSTOP_TRY(tstop_book_change(link->book, rule, err));
    if (rule->remove && link->policies) tstop_policy_book_remove(link->policies, rule->name);
    return TSTOP_OK;
}

bool tstop_conversation_serve_rules(tstop_link *link, tstop_request request) {
    Tstop__ServerMessage__BodyCase body = request.message->body_case;
    if (body != TSTOP__SERVER_MESSAGE__BODY_CHANGE_RULE && body != TSTOP__SERVER_MESSAGE__BODY_LIST_RULES)
        return false;
    tstop_arena arena = {0};
    Tstop__Rules all;
    tstop_error err;
    if (change(link, request.message, &err) == TSTOP_OK &&
        tstop_book_describe(link->book, &arena, &all, &err) == TSTOP_OK)
        tstop_conversation_answer(link, request, TSTOP_PROBE_MESSAGE(RULES, rules, &all));
    else
        tstop_conversation_conclude(link, request, &err);
    tstop_arena_release(&arena);
    return true;
}
