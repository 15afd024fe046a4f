#include "server/console/policies.h"

tstop_status tstop_cmd_policy_remove(tstop_console *console, const tstop_policy_remove_args *args,
                                     tstop_error *err) {
    Tstop__EditPolicies request = TSTOP__EDIT_POLICIES__INIT;
    request.remove = (char *)args->rule; /* protobuf-c has no const */
    return tstop_console_edit_policies(console, &request, err);
}
