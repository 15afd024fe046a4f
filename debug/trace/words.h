/* Numbers, elements and places as an explanation spells them. A result is passed by value, and so lives as
 * long as the expression that uses it. */
#ifndef DEBUG_TRACE_WORDS_H
#define DEBUG_TRACE_WORDS_H

#include "base/text.h"
#include "protocol/probe.pb-c.h"

typedef struct {
    char text[512]; /* what is longer is cut between characters */
} tstop_phrase;

tstop_phrase tstop_phrase_integer(int64_t value);
/* To so many digits, or "NaN", "Inf" or "-Inf". */
tstop_phrase tstop_phrase_number(double value, int digits);
/* "[37, 4]", or nothing for a scalar. */
tstop_phrase tstop_phrase_index(const Tstop__Element *element);
/* "Softmax:0[37, 4]" */
tstop_phrase tstop_phrase_element(const Tstop__Element *element);
/* "mlp.json:9", or nothing if the place is not known. */
tstop_phrase tstop_phrase_place(const Tstop__Link *link);
/* "record 17 of train.csv, line 19". `is_short` leaves out the folders. */
tstop_phrase tstop_phrase_record(const Tstop__Origin *origin, bool is_short);
/* "loss grew from 2.3 at step 10 to 4e+12 at step 14" */
tstop_phrase tstop_phrase_trend(const Tstop__Trend *trend);
/* Releases `text`. */
tstop_phrase tstop_phrase_from(tstop_text *text);

#endif
