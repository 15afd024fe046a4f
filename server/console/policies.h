/* What the policy commands share. */
#ifndef SERVER_CONSOLE_POLICIES_H
#define SERVER_CONSOLE_POLICIES_H

#include "server/console/command.h"

/* Sends the request to the job, and completes the reply with the policies that it has afterwards. */
TSTOP_MUST_USE tstop_status tstop_console_edit_policies(tstop_console *console, Tstop__EditPolicies *request,
                                                        tstop_error *err);

#endif
