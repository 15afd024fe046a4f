#include "engine/input/spelling.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/checked.h"
#include "base/text.h"

size_t tstop_space_length(const char *text) {
    static const char *const wide[] = {"\u00A0", "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"};
    unsigned char first = (unsigned char)*text;
    if (first < 0x80) return first != '\0' && first <= ' ';
    for (size_t i = 0; i < TSTOP_COUNT(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) return strlen(wide[i]);
    return 0;
}

static void fold(tstop_text *out, const char *name) {
    /* Without this locale only ASCII is folded. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(unicode);
    for (const char *end = name + strlen(name); name < end;) {
        size_t skipped = *name == '_' || *name == '-' ? 1 : tstop_space_length(name);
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

const char *tstop_fold_name(tstop_arena *arena, const char *name) {
    tstop_text folded = {0};
    fold(&folded, name);
    const char *copy = folded.failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(&folded));
    tstop_text_release(&folded);
    return copy;
}
