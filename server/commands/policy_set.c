#include "debug/trace/policy/policy.h"
#include "server/console/policies.h"

tstop_status tstop_cmd_policy_set(tstop_console *console, const tstop_policy_set_args *args,
                                  tstop_error *err) {
    tstop_policy policy;
    TSTOP_TRY(tstop_policy_init(&policy, args->rule, err));
    TSTOP_TRY(tstop_policy_parse(args->policy, &policy, err));
    Tstop__EditPolicies request = TSTOP__EDIT_POLICIES__INIT;
    request.set = tstop_policy_to_wire(&policy, &console->arena);
    if (!request.set) return tstop_fail_no_memory(err);
    return tstop_console_edit_policies(console, &request, err);
}
