/* Holds a call's parameters to its method's spec. */
#ifndef SERVER_RPC_VALIDATE_H
#define SERVER_RPC_VALIDATE_H

#include <jansson.h>
#include <trainstop/error.h>

/* `method` is an entry of the OpenRPC document, and `params` an object, which this changes: nulls go,
 * defaults come, and a whole number such as 1e3 becomes an integer where one is wanted. */
TSTOP_MUST_USE tstop_status tstop_validate_params(const json_t *method, json_t *params, tstop_error *err);

#endif
