#include "engine/input/csv/cell.h"

#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "base/utf8.h"

bool tstop_csv_quantity_of(const char *cell, tstop_csv_quantity *out) {
    if (tstop_csv_number(cell, out) || tstop_csv_date(cell, out)) return true;
    *out = (tstop_csv_quantity){.value = strcasecmp(cell, "true") == 0};
    return out->value == 1 || strcasecmp(cell, "false") == 0;
}

bool tstop_csv_is_no_number(const char *cell) {
    static const char *const markers[] = {"",     "NA",  "N/A",  "N.A.",   "<NA>",   "NaN",
                                          "-NaN", "NaT", "null", "None",   "\\N",    "?",
                                          ".",    "-",   "--",   "\u2013", "\u2014", "#N/A"};
    for (size_t i = 0; i < TSTOP_COUNT(markers); i++)
        if (strcasecmp(cell, markers[i]) == 0) return true;
    /* A formula's error, in any language: #DIV/0!, #WERT!, #NAME? */
    return cell[0] == '#' && !strchr(cell, ' ') && strchr("!?", cell[strlen(cell) - 1]);
}

tstop_csv_excerpt tstop_csv_show(const char *cell) {
    tstop_csv_excerpt out = {0};
    size_t length = strnlen(cell, sizeof out.text - sizeof "...");
    while (length > 0 && tstop_utf8_continues(cell[length])) length--;
    memcpy(out.text, cell, length);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)cell[i] < ' ') out.text[i] = ' ';
    if (cell[length]) memcpy(out.text + length, "...", sizeof "...");
    return out;
}
