#include "server/console/policies.h"

#include <inttypes.h>

#include "debug/trace/policy/policy.h"
#include "server/console/change.h"

static json_t *describe_actions(const tstop_actions *actions) {
    json_t *list = json_array();
    for (size_t i = 0; i < actions->count; i++) {
        tstop_text words = {0};
        tstop_action_write(actions->items[i], &words);
        tstop_json_push(&list, words.failed ? NULL : json_string(words.bytes));
        tstop_text_release(&words);
    }
    return list;
}

static json_t *describe(const tstop_policy *policy, uint64_t spent) {
    bool is_limited = policy->retries != TSTOP_UNLIMITED_RETRIES;
    return json_pack("{so so so sI so}", "rule", tstop_json_text(policy->rule), "do",
                     describe_actions(&policy->actions), "retries",
                     is_limited ? json_integer(policy->retries) : json_null(), "spent", (json_int_t)spent,
                     "then", describe_actions(&policy->then));
}

static void write_policy(tstop_page *page, const tstop_policy *policy, uint64_t spent) {
    tstop_text words = {0};
    tstop_policy_write(policy, &words);
    tstop_page_write(page, TSTOP_STYLE_NAME, "%s", policy->rule);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, ": %s", tstop_text_string(&words));
    if (policy->retries != TSTOP_UNLIMITED_RETRIES)
        tstop_page_write(page, TSTOP_STYLE_DIM, "  (%" PRIu64 " spent)", spent);
    tstop_page_end_line(page);
    page->text.failed |= words.failed;
    tstop_text_release(&words);
}

static tstop_status show(tstop_console *console, const Tstop__Policies *all, tstop_error *err) {
    if (all->n_policies == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN,
                        "The job has no policies. policy set nan rewind 100, scale_lr 0.1 gives it one.");
    json_t *list = json_array();
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < all->n_policies; i++) {
        tstop_policy policy;
        status = tstop_policy_from_wire(all->policies[i], &policy, err);
        if (status != TSTOP_OK) break;
        write_policy(&console->page, &policy, all->policies[i]->spent);
        tstop_json_push(&list, describe(&policy, all->policies[i]->spent));
    }
    console->data = json_pack("{so}", "policies", list);
    return status;
}

tstop_status tstop_console_edit_policies(tstop_console *console, Tstop__EditPolicies *request,
                                         tstop_error *err) {
    Tstop__ServerMessage message = TSTOP__SERVER_MESSAGE__INIT;
    message.body_case = TSTOP__SERVER_MESSAGE__BODY_EDIT_POLICIES;
    message.edit_policies = request;
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(
        tstop_session_ask(console->session, message, TSTOP__PROBE_MESSAGE__BODY_POLICIES, &answer, err));
    tstop_status status = show(console, answer->policies, err);
    tstop_wire_free(answer);
    if (request->set || *request->remove) tstop_console_journal_edit(console);
    return status;
}
