/* What the tensor.* methods share: finding the stop, the tensor and the window that a call names. */
#ifndef SERVER_TENSORS_LOOK_H
#define SERVER_TENSORS_LOOK_H

#include "debug/trace/scan/sweep.h"
#include "server/methods.h"

typedef struct {
    const tstop_rpc_call *call;
    const tstop_view *view;
    tstop_window window; /* zeroed if the method takes no tensor */
    tstop_arena arena;
} tstop_look;

/* Sets `*result` to an object, or to NULL if memory runs out. Its "stop" is added afterwards. */
typedef tstop_status tstop_looker(tstop_look *look, json_t **result, tstop_error *err);

/* Reads whichever of id, stop, tensor, against, start and count the call has, and answers with what `looker`
 * makes of them. It blocks, and does not extend a pause. */
TSTOP_MUST_USE tstop_status tstop_look_answer(tstop_server *server, tstop_rpc_call *call,
                                              tstop_looker *looker, tstop_error *err);
/* Reads a parameter that has a number for each axis of the tensor. If it is absent, each is `absent`. */
TSTOP_MUST_USE tstop_status tstop_look_axes(const tstop_look *look, const char *name, int64_t absent,
                                            int64_t out[TSTOP_MAX_RANK], tstop_error *err);
/* The position of an enum parameter's value among `words`, which are all that its spec allows. */
size_t tstop_look_choice(const tstop_look *look, const char *name, const char *const *words, size_t count);

#endif
