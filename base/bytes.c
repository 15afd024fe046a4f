#include "base/bytes.h"

#include <stdio.h>

tstop_bytes_text tstop_bytes_format(uint64_t bytes) {
    tstop_bytes_text out;
    double scaled = (double)bytes / 1024;
    const char *prefix = "KMGTPE";
    for (; scaled >= 1024; prefix++) scaled /= 1024;
    if (bytes < 1024)
        (void)snprintf(out.text, sizeof out.text, "%u B", (unsigned)bytes);
    else
        (void)snprintf(out.text, sizeof out.text, "%.1f %ciB", scaled, *prefix);
    return out;
}
