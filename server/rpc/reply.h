/* JSON-RPC 2.0's replies, and the API's error codes. */
#ifndef SERVER_RPC_REPLY_H
#define SERVER_RPC_REPLY_H

#include "server/rpc/json.h"

enum {
    TSTOP_RPC_PARSE_ERROR = -32700,
    TSTOP_RPC_INVALID_REQUEST = -32600,
    TSTOP_RPC_METHOD_NOT_FOUND = -32601,
    TSTOP_RPC_INVALID_PARAMS = -32602,
};

/* The code of any other failure. It is stable because statuses are. */
static inline int tstop_reply_code(tstop_status status) {
    return -32000 - (int)status;
}

/* Each appends one reply. A NULL id is written as null. */
void tstop_reply_result(tstop_text *out, const json_t *id, const json_t *result);
void tstop_reply_error(tstop_text *out, const json_t *id, int code, const tstop_error *err);

#endif
