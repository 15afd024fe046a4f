#include "engine/input/csv/cell.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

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

size_t tstop_csv_space(const char *text) {
    static const char *const wide[] = {"\u00A0", "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"};
    unsigned char first = (unsigned char)*text;
    if (first < 0x80) return first != '\0' && first <= ' ';
    for (size_t i = 0; i < TSTOP_COUNT(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) return strlen(wide[i]);
    return 0;
}

void tstop_csv_fold(tstop_text *out, const char *name) {
    /* Without this locale only ASCII is folded. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(unicode);
    for (const char *end = name + strlen(name); name < end;) {
        size_t skipped = *name == '_' || *name == '-' ? 1 : tstop_csv_space(name);
        name += skipped;
        if (skipped) continue;
        wchar_t letter;
        char lower[8];
        size_t length = mbrtowc(&letter, name, (size_t)(end - name), &(mbstate_t){0}),
               lower_length = SIZE_MAX;
        if (length <= 4) lower_length = wcrtomb(lower, (wchar_t)towlower((wint_t)letter), &(mbstate_t){0});
        if (lower_length == SIZE_MAX) {
            lower[0] = *name;
            length = lower_length = 1;
        }
        tstop_text_append_bytes(out, lower, lower_length);
        name += length;
    }
    uselocale(before);
    if (unicode) freelocale(unicode);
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
