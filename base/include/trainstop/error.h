/* <trainstop/error.h>: how every call reports failure.
 *
 *     tstop_error err;
 *     if (tstop_estimator_train(estimator, input_fn, &options, NULL, &err) != TSTOP_OK) puts(err.message);
 *
 * A call fills `err` only when it fails. A message names the thing, the cause and the way out. */
#ifndef TRAINSTOP_ERROR_H
#define TRAINSTOP_ERROR_H

#include <stdarg.h>
#include <stddef.h>

#define TSTOP_MUST_USE __attribute__((warn_unused_result))
#define TSTOP_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

/* The values are pinned: they cross the wire, and the JSON API's error codes come from them. */
typedef enum {
    TSTOP_OK = 0,
    TSTOP_INVALID = 1,     /* the input makes no sense: a bad argument, spec or expression */
    TSTOP_NOT_FOUND = 2,   /* there is nothing of that name */
    TSTOP_RANGE = 3,       /* an index or a value lies outside what is allowed */
    TSTOP_STATE = 4,       /* not now: the thing is in another state */
    TSTOP_UNSUPPORTED = 5, /* never here: the job or the op lacks the ability */
    TSTOP_LIMIT = 6,       /* past a stated limit on size, nesting or count */
    TSTOP_NO_MEMORY = 7,
    TSTOP_IO = 8,
    TSTOP_CORRUPT = 9,  /* a file or a message is damaged */
    TSTOP_VERSION = 10, /* a later release wrote it */
    TSTOP_TIMEOUT = 11,
    TSTOP_DENIED = 12,
    TSTOP_UNAVAILABLE = 13, /* the other side is gone, or shutting down */
    TSTOP_INCIDENT = 14,    /* training was stopped before a bad step could commit */
    TSTOP_CANCELLED = 15,   /* a person or a signal ended it */
} tstop_status;

enum { TSTOP_MESSAGE_SIZE = 1024, TSTOP_MOST_OFFERS = 10 };

typedef struct {
    tstop_status status;
    char message[TSTOP_MESSAGE_SIZE]; /* a longer one is cut between characters, and ends in "..." */
    size_t row, rows; /* if `rows` is not 0, the cause lies in this row of a batch of so many */
    const char *offers[TSTOP_MOST_OFFERS]; /* commands that the message lists as ways out */
    size_t offer_count;
} tstop_error;

/* A stable name in lower case, such as "not_found". */
const char *tstop_status_name(tstop_status status);

TSTOP_PRINTF(3, 4) void tstop_error_set(tstop_error *err, tstop_status status, const char *format, ...);
TSTOP_PRINTF(3, 0)
void tstop_error_vset(tstop_error *err, tstop_status status, const char *format, va_list arguments);
/* Sets "TEXT: the system's words for `number`", with TSTOP_NOT_FOUND, TSTOP_NO_MEMORY or TSTOP_IO. */
TSTOP_PRINTF(3, 4) void tstop_error_set_errno(tstop_error *err, int number, const char *format, ...);
/* Puts "TEXT: " before the message. */
TSTOP_PRINTF(2, 3) void tstop_error_prefix(tstop_error *err, const char *format, ...);
/* Puts TEXT after the message. */
TSTOP_PRINTF(2, 3) void tstop_error_append(tstop_error *err, const char *format, ...);
/* Adds a line with a command and what it does. `command` is never freed. */
void tstop_error_offer(tstop_error *err, const char *command, const char *does);

static inline tstop_status tstop_error_status(const tstop_error *err) {
    return err->status == TSTOP_OK ? TSTOP_INVALID : err->status;
}

/* Each fills `err` and yields its status, for `return tstop_fail(...)`. They are macros so that static
 * analysis sees that the result is not TSTOP_OK. */
#define tstop_fail(err, status, ...) (tstop_error_set((err), (status), __VA_ARGS__), tstop_error_status(err))
#define tstop_fail_errno(err, number, ...) \
    (tstop_error_set_errno((err), (number), __VA_ARGS__), tstop_error_status(err))
#define tstop_fail_no_memory(err) tstop_fail((err), TSTOP_NO_MEMORY, "out of memory")

/* Yields `status`, which is evaluated once, and prefixes the message if that is a failure. */
#define tstop_context(err, status, ...) \
    ((status) == TSTOP_OK ? TSTOP_OK : (tstop_error_prefix((err), __VA_ARGS__), tstop_error_status(err)))

/* Returns from the calling function if `call` fails. Use it only where nothing needs to be released. */
#define TSTOP_TRY(call)                                  \
    do {                                                 \
        tstop_status tstop_tried = (call);               \
        if (tstop_tried != TSTOP_OK) return tstop_tried; \
    } while (0)

#endif
