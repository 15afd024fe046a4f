#include "server/console/change.h"
#include "server/console/upload.h"

tstop_status tstop_cmd_assign(tstop_console *console, const tstop_assign_args *args, tstop_error *err) {
    const tstop_view_tensor *tensor;
    TSTOP_TRY(tstop_view_find(console->view, args->variable, &tensor, err));
    const Tstop__Node *node = tensor->node;
    if (node->role == TSTOP__ROLE__ROLE_HYPERPARAMETER)
        return tstop_fail(err, TSTOP_INVALID, "%s is a hyperparameter. Change it with set", node->name);
    if (node->role != TSTOP__ROLE__ROLE_VARIABLE && node->role != TSTOP__ROLE__ROLE_SLOT)
        return tstop_fail(
            err, TSTOP_INVALID,
            "%s is no variable. To replace it for one run, type invoke_stepper, then inject_value",
            tensor->name);
    const tstop_upload_place place = {tensor->name, tensor->node_position, 0, tensor->type,
                                      .is_assignment = true};
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__ASSIGN;
    change.name = node->name;
    change.expression = (char *)args->value; /* protobuf-c only reads it */
    TSTOP_TRY(tstop_console_upload(console, &place, args->value, &change.value_id, err));
    return tstop_console_change(console, &change, err);
}
