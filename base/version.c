#include <trainstop/version.h>

const char *tstop_version(void) {
    return TSTOP_VERSION_TEXT;
}
