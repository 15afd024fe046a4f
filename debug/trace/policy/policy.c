#include "debug/trace/policy/policy.h"

#include <inttypes.h>
#include <string.h>

#define KIND(name) TSTOP__ACTION__KIND__##name

tstop_status tstop_policy_init(tstop_policy *policy, const char *rule, tstop_error *err) {
    size_t length = strlen(rule);
    if (length == 0 || length > TSTOP_MAX_POLICY_NAME)
        return tstop_fail(err, TSTOP_INVALID, "the name of a rule has 1 to %d bytes", TSTOP_MAX_POLICY_NAME);
    *policy = (tstop_policy){.retries = TSTOP_UNLIMITED_RETRIES};
    memcpy(policy->rule, rule, length);
    return TSTOP_OK;
}

/* Whether they may bring the job back to the same trouble. */
static bool tries_again(const tstop_actions *actions) {
    return tstop_actions_have(actions, KIND(REWIND)) || tstop_actions_have(actions, KIND(SCALE_RATE));
}

int64_t tstop_policy_default_retries(const tstop_policy *policy) {
    const int64_t usual = 3;
    return tries_again(&policy->actions) ? usual : TSTOP_UNLIMITED_RETRIES;
}

static tstop_status check_list(const char *rule, const tstop_actions *actions, tstop_error *err) {
    size_t rewinds = 0;
    for (size_t i = 0; i < actions->count; i++) {
        Tstop__Action__Kind kind = actions->items[i].kind;
        if (kind == KIND(STOP) && i + 1 < actions->count)
            return tstop_fail(err, TSTOP_INVALID, "stop ends the job, so nothing can follow it. Put it last");
        if (kind == KIND(REWIND) && ++rewinds > 1)
            return tstop_fail(err, TSTOP_INVALID, "a list may rewind once. Add the steps up");
        if (kind == KIND(SKIP_RECORDS) && strcmp(rule, TSTOP_NAN_RULE) != 0)
            return tstop_fail(err, TSTOP_INVALID, "only the rule nan names records. Use skip, for the batch");
        if (kind != KIND(WARN) && strcmp(rule, "stall") == 0)
            return tstop_fail(err, TSTOP_INVALID, "a stalled job cannot act, so this rule can only warn");
    }
    return TSTOP_OK;
}

tstop_status tstop_policy_check(const tstop_policy *policy, tstop_error *err) {
    if (policy->actions.count == 0)
        return tstop_fail(err, TSTOP_INVALID, "there is no action to do. Give one or more, such as warn");
    if (policy->retries < TSTOP_UNLIMITED_RETRIES ||
        (policy->retries == TSTOP_UNLIMITED_RETRIES && tries_again(&policy->actions)))
        return tstop_fail(err, TSTOP_RANGE, "retries must be 0 or more");
    if (tries_again(&policy->then) && !tstop_actions_have(&policy->then, KIND(STOP)))
        return tstop_fail(err, TSTOP_INVALID,
                          "`then` has no budget, so with rewind or scale_lr the job could go round for ever. "
                          "End it with stop, or raise the retries");
    TSTOP_TRY(check_list(policy->rule, &policy->actions, err));
    return check_list(policy->rule, &policy->then, err);
}

void tstop_policy_write(const tstop_policy *policy, tstop_text *out) {
    tstop_actions_write(&policy->actions, out);
    if (policy->retries != TSTOP_UNLIMITED_RETRIES)
        tstop_text_format(out, ", at most %" PRId64 " time%s", policy->retries,
                          policy->retries == 1 ? "" : "s");
    tstop_text_append(out, policy->then.count ? ", then " : "");
    tstop_actions_write(&policy->then, out);
}

static Tstop__Action **actions_to_wire(const tstop_actions *actions, tstop_arena *arena) {
    Tstop__Action *items = tstop_arena_new(arena, Tstop__Action, actions->count);
    Tstop__Action **list = tstop_arena_new(arena, Tstop__Action *, actions->count);
    if (!items || !list) return NULL;
    for (size_t i = 0; i < actions->count; i++) {
        tstop__action__init(&items[i]);
        items[i].kind = actions->items[i].kind;
        items[i].number = actions->items[i].number;
        list[i] = &items[i];
    }
    return list;
}

Tstop__Policy *tstop_policy_to_wire(const tstop_policy *policy, tstop_arena *arena) {
    Tstop__Policy *message = tstop_arena_new(arena, Tstop__Policy, 1);
    if (!message) return NULL;
    tstop__policy__init(message);
    message->rule = tstop_arena_strdup(arena, policy->rule);
    message->retries = policy->retries;
    message->actions = actions_to_wire(&policy->actions, arena);
    message->n_actions = policy->actions.count;
    message->then = actions_to_wire(&policy->then, arena);
    message->n_then = policy->then.count;
    return message->rule && message->actions && message->then ? message : NULL;
}

static tstop_status actions_from_wire(Tstop__Action *const *list, size_t count, tstop_actions *out,
                                      tstop_error *err) {
    for (size_t i = 0; i < count; i++)
        TSTOP_TRY(tstop_actions_add(out, (tstop_action){list[i]->kind, list[i]->number}, err));
    return TSTOP_OK;
}

tstop_status tstop_policy_from_wire(const Tstop__Policy *message, tstop_policy *out, tstop_error *err) {
    TSTOP_TRY(tstop_policy_init(out, message->rule, err));
    out->retries = message->retries;
    TSTOP_TRY(actions_from_wire(message->actions, message->n_actions, &out->actions, err));
    TSTOP_TRY(actions_from_wire(message->then, message->n_then, &out->then, err));
    return tstop_policy_check(out, err);
}

const char *tstop_stop_outlook(const Tstop__Stop *stop) {
    if (*stop->outlook) return stop->outlook;
    return stop->incident ? TSTOP_ENDS_OUTLOOK : "trains on";
}
