#include "debug/trace/policy/file.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "base/nearest.h"
#include "debug/trace/expression.h"

enum { FORMAT_VERSION = 1 };

static const char *const built_in_rules[] = {
#define TSTOP_RULE(id, name, threshold, window, meaning) name,
#include "debug/trace/rules.def"
#undef TSTOP_RULE
};

static tstop_status read_actions(const tstop_document *document, const tstop_json *json,
                                 tstop_actions *actions, tstop_error *err) {
    bool is_list = json_is_array(json->value);
    for (size_t i = 0; i < (is_list ? json->count : 1); i++) {
        const tstop_json *item = is_list ? &json->children[i] : json;
        if (!json_is_string(item->value))
            return tstop_fail_at(document, item->offset, err, TSTOP_INVALID,
                                 "\"%s\" takes actions as strings, such as [\"rewind 100\", \"skip\"]",
                                 json->key);
        tstop_status status = tstop_actions_parse(json_string_value(item->value), actions, err);
        TSTOP_TRY(tstop_json_blame(document, item, status, err));
    }
    return TSTOP_OK;
}

static bool is_count(const json_t *value) {
    const double most = 1e15;
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= most && number == floor(number);
}

static tstop_status require(const tstop_document *document, const tstop_json *json, bool holds,
                            const char *what, tstop_error *err) {
    if (holds) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_INVALID, "\"%s\" must be %s", json->key, what);
}

static tstop_status refuse_key(const tstop_document *document, const tstop_json *json, tstop_error *err) {
    static const char *const keys[] = {"do",        "retries", "then", "when",
                                       "threshold", "window",  "off",  "description"};
    tstop_nearest nearest = {.typed = json->key};
    (void)tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID, "a policy has no \"%.100s\". It has",
                        json->key);
    for (size_t i = 0; i < TSTOP_COUNT(keys); i++) {
        tstop_error_append(err, "%s %s", i ? "," : "", keys[i]);
        tstop_nearest_offer(&nearest, keys[i]);
    }
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status read_condition(tstop_document *document, const tstop_json *json, Tstop__Rule *rule,
                                   tstop_error *err) {
    TSTOP_TRY(require(document, json, json_is_string(json->value), "an expression, in quotes", err));
    rule->expression = tstop_arena_new(&document->arena, Tstop__Expression, 1);
    if (!rule->expression) return tstop_fail_no_memory(err);
    tstop_status status =
        tstop_expression_to_wire(json_string_value(json->value), &document->arena, rule->expression, err);
    return tstop_json_blame(document, json, status, err);
}

static tstop_status read_setting(tstop_document *document, const tstop_json *json, Tstop__Rule *rule,
                                 tstop_error *err) {
    double number = json_number_value(json->value);
    if (strcmp(json->key, "when") == 0) return read_condition(document, json, rule, err);
    if (strcmp(json->key, "threshold") == 0) {
        rule->threshold = number;
        return require(document, json, number > 0, "a number above 0", err);
    }
    if (strcmp(json->key, "window") == 0) {
        TSTOP_TRY(
            require(document, json, is_count(json->value) && number > 0, "a whole number, 1 or more", err));
        rule->window = (int64_t)number;
        return TSTOP_OK;
    }
    if (strcmp(json->key, "off") != 0) return refuse_key(document, json, err);
    rule->off = json_is_true(json->value);
    return require(document, json, json_is_boolean(json->value), "true or false", err);
}

static tstop_status read_member(tstop_document *document, const tstop_json *json, tstop_policy_entry *entry,
                                tstop_error *err) {
    const char *key = json->key;
    if (strcmp(key, "do") == 0) return read_actions(document, json, &entry->policy.actions, err);
    if (strcmp(key, "then") == 0) return read_actions(document, json, &entry->policy.then, err);
    if (strcmp(key, "retries") == 0) {
        TSTOP_TRY(require(document, json, is_count(json->value), "a whole number, 0 or more", err));
        entry->policy.retries = (int64_t)json_number_value(json->value);
        return TSTOP_OK;
    }
    if (strcmp(key, "description") == 0) return TSTOP_OK;
    entry->sets_rule_up = true;
    return read_setting(document, json, &entry->rule, err);
}

/* A built-in rule's name may be in any case, as "NaN" often is. */
static tstop_status name_rule(const tstop_json *json, tstop_policy *policy, tstop_error *err) {
    tstop_nearest nearest = {.typed = json->key};
    for (size_t i = 0; i < TSTOP_COUNT(built_in_rules); i++) {
        if (strcasecmp(json->key, built_in_rules[i]) == 0)
            return tstop_policy_init(policy, built_in_rules[i], err);
        tstop_nearest_offer(&nearest, built_in_rules[i]);
    }
    if (json_object_get(json->value, "when")) return tstop_policy_init(policy, json->key, err);
    tstop_error_set(
        err, TSTOP_NOT_FOUND,
        "there is no rule \"%.100s\". Policies go by rule, as in {\"nan\": {\"do\": [\"skip\"]}}, "
        "and a rule of your own needs \"when\"",
        json->key);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status read_entry(tstop_document *document, const tstop_json *json, tstop_policy_entry *entry,
                               tstop_error *err) {
    tstop_policy *policy = &entry->policy;
    entry->json = json;
    tstop__rule__init(&entry->rule);
    entry->rule.name = policy->rule;
    if (name_rule(json, policy, err) != TSTOP_OK) {
        tstop_document_locate(document, json->key_offset, err);
        return tstop_error_status(err);
    }
    if (json_is_string(json->value))
        return tstop_json_blame(document, json,
                                tstop_policy_parse(json_string_value(json->value), policy, err), err);
    if (!json_is_object(json->value)) TSTOP_TRY(read_actions(document, json, &policy->actions, err));
    for (size_t i = 0; json_is_object(json->value) && i < json->count; i++)
        TSTOP_TRY(read_member(document, &json->children[i], entry, err));
    bool has_budget = policy->retries != TSTOP_UNLIMITED_RETRIES;
    if (entry->sets_rule_up && !has_budget && policy->actions.count + policy->then.count == 0)
        return TSTOP_OK;
    if (!has_budget) policy->retries = tstop_policy_default_retries(policy);
    tstop_status status = tstop_context(err, tstop_policy_check(policy, err), "%s", policy->rule);
    return tstop_json_blame(document, json, status, err);
}

static tstop_status add_entry(tstop_policy_file *file, const tstop_json *json, tstop_error *err) {
    tstop_document *document = &file->document;
    if (file->count == TSTOP_MAX_POLICIES)
        return tstop_fail_at(document, json->key_offset, err, TSTOP_LIMIT, "a job has at most %d policies",
                             TSTOP_MAX_POLICIES);
    tstop_policy_entry *entry = &file->entries[file->count];
    TSTOP_TRY(read_entry(document, json, entry, err));
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->entries[i].policy.rule, entry->policy.rule) == 0)
            return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                                 "%s has a policy already. Keep one of the two", entry->policy.rule);
    file->count++;
    return TSTOP_OK;
}

bool tstop_policy_is_inline(const char *source) {
    return source[strspn(source, " \t\r\n")] == '{';
}

tstop_status tstop_policy_file_read(tstop_policy_file *file, const char *source, tstop_error *err) {
    tstop_document *document = &file->document;
    TSTOP_TRY(tstop_policy_is_inline(source) ? tstop_document_parse(document, "policy", source, err)
                                             : tstop_document_read(document, source, err));
    const tstop_json *root = &document->root;
    if (!json_is_object(root->value))
        return tstop_fail_at(document, root->offset, err, TSTOP_INVALID,
                             "policies are an object, by rule, such as {\"nan\": {\"do\": [\"skip\"]}}");
    const json_t *version = json_object_get(root->value, "version");
    if (version && json_number_value(version) != (double)FORMAT_VERSION)
        return tstop_fail_at(document, root->offset, err, TSTOP_VERSION,
                             "this release reads only version %d of a policy file. Update trainstop",
                             FORMAT_VERSION);
    file->entries = tstop_arena_new(&document->arena, tstop_policy_entry, TSTOP_MAX_POLICIES);
    if (!file->entries) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < root->count; i++) {
        const char *key = root->children[i].key;
        if (strcmp(key, "version") != 0 && strcmp(key, "description") != 0)
            TSTOP_TRY(add_entry(file, &root->children[i], err));
    }
    return TSTOP_OK;
}
