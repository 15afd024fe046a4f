#include <trainstop/version.h>

const char *tstop_version(void) {
    return TSTOP_VERSION_TEXT;
}

const char *tstop_build(void) {
    return "trainstop " TSTOP_VERSION_TEXT " (" __VERSION__ ")";
}
