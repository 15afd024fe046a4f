/* Policies as JSON, by rule: {"nan": {"do": ["rewind 100", "scale_lr 0.1"], "retries": 3, "then": "stop"}}.
 * An entry may also set its rule up, since a job with no server has no console for that. */
#ifndef DEBUG_TRACE_POLICY_FILE_H
#define DEBUG_TRACE_POLICY_FILE_H

#include "debug/trace/policy/policy.h"
#include "engine/spec/document.h"

typedef struct {
    tstop_policy policy; /* with no actions if the entry only sets the rule up */
    const tstop_json *json;
    Tstop__Rule rule;
    bool sets_rule_up;
} tstop_policy_entry;

typedef struct {
    tstop_document document; /* which owns the entries */
    tstop_policy_entry *entries;
    size_t count;
} tstop_policy_file;

/* Whether `source` is the JSON itself, and not the path of a file. */
bool tstop_policy_is_inline(const char *source);
/* Fills a zeroed file. The caller releases its document, after a failure too. */
TSTOP_MUST_USE tstop_status tstop_policy_file_read(tstop_policy_file *file, const char *source,
                                                   tstop_error *err);

#endif
