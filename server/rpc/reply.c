#include "server/rpc/reply.h"

static void begin(tstop_text *out, const json_t *id) {
    tstop_text_append(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    tstop_json_write(out, id);
}

void tstop_reply_result(tstop_text *out, const json_t *id, const json_t *result) {
    begin(out, id);
    tstop_text_append(out, ",\"result\":");
    tstop_json_write(out, result);
    tstop_text_append(out, "}");
}

void tstop_reply_error(tstop_text *out, const json_t *id, int code, const tstop_error *err) {
    begin(out, id);
    tstop_text_format(out, ",\"error\":{\"code\":%d,\"message\":", code);
    json_t *message = tstop_json_text(err->message);
    out->failed |= !message;
    tstop_json_write(out, message);
    json_decref(message);
    tstop_text_format(out, ",\"data\":{\"status\":\"%s\"", tstop_status_name(tstop_error_status(err)));
    if (err->offer_count > 0) {
        json_t *commands = tstop_json_texts(err->offers, err->offer_count);
        out->failed |= !commands;
        tstop_text_append(out, ",\"commands\":");
        tstop_json_write(out, commands);
        json_decref(commands);
    }
    tstop_text_append(out, "}}}");
}
