#include "base/nearest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "base/checked.h"

enum { LONGEST = 255, MOST_EDITS = 4 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace = above[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            row[j] = tstop_size_min(replace, tstop_size_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = tstop_size_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* SIZE_MAX when the two are not close. Any typo ranks before a name that only holds the typed one. */
static size_t distance(const char *typed, const char *name) {
    size_t typed_length = strlen(typed), length = strlen(name);
    if (typed_length > LONGEST || length > LONGEST) return SIZE_MAX;
    size_t allowed = tstop_size_min((typed_length + 2) / 3, MOST_EDITS);
    if (length <= typed_length + allowed && typed_length <= length + allowed) {
        size_t edits = count_edits(typed, typed_length, name, length);
        if (edits <= allowed && edits < tstop_size_max(typed_length, length)) return edits;
    }
    return typed_length >= 3 && strcasestr(name, typed) ? MOST_EDITS + length : SIZE_MAX;
}

void tstop_nearest_offer(tstop_nearest *nearest, const char *name) {
    size_t found = distance(nearest->typed, name);
    if (found == SIZE_MAX || (nearest->best && found >= nearest->distance)) return;
    nearest->best = name;
    nearest->distance = found;
}
