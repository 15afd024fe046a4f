#include "debug/trace/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "protocol/sentences.h"

tstop_phrase tstop_phrase_from(tstop_text *text) {
    tstop_phrase phrase = {0};
    const char *bytes = tstop_text_string(text);
    size_t length = tstop_size_min(strlen(bytes), sizeof phrase.text - 1);
    while (length > 0 && ((unsigned char)bytes[length] & 0xC0U) == 0x80U) length--;
    memcpy(phrase.text, bytes, length);
    tstop_text_release(text);
    return phrase;
}

tstop_phrase tstop_phrase_integer(int64_t value) {
    tstop_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%" PRId64, value);
    return phrase;
}

tstop_phrase tstop_phrase_number(double value, int digits) {
    if (isnan(value)) return (tstop_phrase){"NaN"};
    if (isinf(value)) return value > 0 ? (tstop_phrase){"Inf"} : (tstop_phrase){"-Inf"};
    tstop_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*g", digits, value);
    return phrase;
}

tstop_phrase tstop_phrase_index(const Tstop__Element *element) {
    tstop_text text = {0};
    for (size_t i = 0; i < element->n_index; i++)
        tstop_text_format(&text, "%s%" PRId64, i ? ", " : "[", element->index[i]);
    if (element->n_index) tstop_text_append(&text, "]");
    return tstop_phrase_from(&text);
}

tstop_phrase tstop_phrase_element(const Tstop__Element *element) {
    tstop_text text = {0};
    tstop_text_format(&text, "%s%s", element->tensor, tstop_phrase_index(element).text);
    return tstop_phrase_from(&text);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

tstop_phrase tstop_phrase_place(const Tstop__Link *link) {
    tstop_text text = {0};
    if (*link->file) tstop_text_format(&text, "%s:%u", base_name(link->file), link->line);
    return tstop_phrase_from(&text);
}

tstop_phrase tstop_phrase_record(const Tstop__Origin *origin, bool is_short) {
    tstop_text text = {0};
    const char *file = is_short ? base_name(origin->file) : origin->file;
    tstop_phrase record = tstop_phrase_integer(origin->record);
    if (!*file)
        TSTOP_SAY(&text, record_in_memory, .record = record.text);
    else if (origin->line)
        TSTOP_SAY(&text, record_at_line, .record = record.text, .file = file,
                  .line = tstop_phrase_integer(origin->line).text);
    else
        TSTOP_SAY(&text, record_in_file, .record = record.text, .file = file);
    return tstop_phrase_from(&text);
}

tstop_phrase tstop_phrase_trend(const Tstop__Trend *trend) {
    enum { DIGITS = 3 };
    tstop_text text = {0};
    TSTOP_SAY(&text, trend, .name = trend->name, .first = tstop_phrase_number(trend->first, DIGITS).text,
              .last = tstop_phrase_number(trend->last, DIGITS).text,
              .first_step = tstop_phrase_integer(trend->first_step).text,
              .last_step = tstop_phrase_integer(trend->last_step).text);
    return tstop_phrase_from(&text);
}
