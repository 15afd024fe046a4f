#include "server/console/policies.h"

tstop_status tstop_cmd_policy(tstop_console *console, const tstop_policy_args *args, tstop_error *err) {
    (void)args;
    Tstop__EditPolicies request = TSTOP__EDIT_POLICIES__INIT;
    return tstop_console_edit_policies(console, &request, err);
}
