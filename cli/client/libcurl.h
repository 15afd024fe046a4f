/* libcurl, loaded on first use. It brings some thirty libraries with it, and every job is this same program,
 * so linking it would slow each job's start for nothing. For the main thread only. */
#ifndef CLI_CLIENT_LIBCURL_H
#define CLI_CLIENT_LIBCURL_H

#include <curl/curl.h>

#include <trainstop/error.h>

/* clang-format off */
#define CLI_EACH_CURL_FUNCTION(X) \
    X(global_init) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) \
    X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
    X(multi_info_read) X(multi_cleanup)
/* clang-format on */

typedef struct {
#define CLI_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    CLI_EACH_CURL_FUNCTION(CLI_CURL_MEMBER)
#undef CLI_CURL_MEMBER
} cli_libcurl;

/* Empty until it has been loaded. */
extern cli_libcurl cli_curl;

TSTOP_MUST_USE tstop_status cli_curl_load(tstop_error *err);

#endif
