#include "server/libcurl.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

tstop_libcurl tstop_curl;

/* ISO C has no cast from dlsym's pointer to a function's. */
static bool find(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

tstop_status tstop_curl_load(tstop_error *err) {
    static bool is_loaded;
    if (is_loaded) return TSTOP_OK;
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define FIND(name) is_whole = is_whole && find(library, "curl_" #name, &tstop_curl.name);
    TSTOP_EACH_CURL_FUNCTION(FIND)
#undef FIND
    if (!is_whole)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "this needs libcurl 7.66 or later (on Debian: apt-get install libcurl4): %s",
                          dlerror());
    CURLcode code = tstop_curl.global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return tstop_fail(err, TSTOP_IO, "cannot start libcurl: %s", tstop_curl.easy_strerror(code));
    is_loaded = true;
    return TSTOP_OK;
}
