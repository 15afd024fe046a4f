/* libcurl, loaded on first use. It brings some thirty libraries with it, and every job is this same program,
 * so linking it would slow each job's start for nothing. Only the main thread may load it. */
#ifndef SERVER_LIBCURL_H
#define SERVER_LIBCURL_H

#include <curl/curl.h>

#include <trainstop/error.h>

/* clang-format off */
#define TSTOP_EACH_CURL_FUNCTION(X) \
    X(global_init) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) \
    X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
    X(multi_info_read) X(multi_cleanup)
/* clang-format on */

typedef struct {
#define TSTOP_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    TSTOP_EACH_CURL_FUNCTION(TSTOP_CURL_MEMBER)
#undef TSTOP_CURL_MEMBER
} tstop_libcurl;

/* Empty until it has been loaded. */
extern tstop_libcurl tstop_curl;

TSTOP_MUST_USE tstop_status tstop_curl_load(tstop_error *err);

#endif
