/* Finds the valid name that a mistyped one most likely meant.
 *
 *     tstop_nearest nearest = {.typed = name};
 *     for (size_t i = 0; i < count; i++) tstop_nearest_offer(&nearest, names[i]);
 *     tstop_error_set(err, TSTOP_NOT_FOUND, "params has no \"%s\"", name);
 *     return tstop_nearest_suggest(&nearest, err); */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <stddef.h>

#include <trainstop/error.h>

typedef struct {
    const char *typed;
    const char *best; /* borrowed from an offer; NULL while nothing is close */
    size_t distance;
} tstop_nearest;

/* Letter case is ignored, and a name that holds the typed one, such as "a/Log:0" for "Log", counts as close.
 */
void tstop_nearest_offer(tstop_nearest *nearest, const char *name);

/* Appends `. Did you mean "NAME"?` if a name was close. Returns the error's status. */
static inline tstop_status tstop_nearest_suggest(const tstop_nearest *nearest, tstop_error *err) {
    if (nearest->best) tstop_error_append(err, ". Did you mean \"%s\"?", nearest->best);
    return tstop_error_status(err);
}

#endif
