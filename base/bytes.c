#include "base/bytes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char prefixes[] = "KMGTPE";

tstop_bytes_text tstop_bytes_format(uint64_t bytes) {
    tstop_bytes_text out;
    double scaled = (double)bytes / 1024;
    const char *prefix = prefixes;
    for (; scaled >= 1024; prefix++) scaled /= 1024;
    if (bytes < 1024)
        (void)snprintf(out.text, sizeof out.text, "%u B", (unsigned)bytes);
    else
        (void)snprintf(out.text, sizeof out.text, "%.1f %ciB", scaled, *prefix);
    return out;
}

bool tstop_bytes_parse(const char *text, uint64_t *bytes) {
    char *end;
    double number = strtod(text, &end);
    if (end == text || strspn(text, "0123456789.") != (size_t)(end - text)) return false;
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        number *= (double)(UINT64_C(1) << 10 * (prefix - prefixes + 1));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    if ((*end && strcasecmp(end, "B") != 0) || number >= 0x1p63 || (number > 0 && number < 1)) return false;
    *bytes = (uint64_t)number;
    return true;
}
