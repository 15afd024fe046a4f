#include "server/console/control.h"
#include "server/console/stepper.h"
#include "server/console/upload.h"

tstop_status tstop_cmd_inject_value(tstop_console *console, const tstop_inject_value_args *args,
                                    tstop_error *err) {
    tstop_stepper_target target;
    TSTOP_TRY(tstop_stepper_find(console, args->tensor_name, &target, err));
    if (console->view->graph->message->nodes[target.node]->outputs == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "%s has no value to replace. To change what is committed, inject into an update",
                          args->tensor_name);
    tstop_upload_place place = {.name = args->tensor_name, .node = target.node, .output = target.output};
    TSTOP_TRY(tstop_view_type(console->view, place.node, place.output, &place.type, err));
    Tstop__Injection message = TSTOP__INJECTION__INIT;
    TSTOP_TRY(tstop_console_upload(console, &place, args->tensor_value_str, &message.value_id, err));

    message.expression = (char *)args->tensor_value_str;
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__INJECT;
    resume.injection = &message;
    return tstop_console_send_resume(console, &resume, err);
}
