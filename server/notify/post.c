#include "server/notify/post.h"

#include <math.h>
#include <stdbool.h>

#include "server/libcurl.h"

enum { HTTP_TIMEOUT = 408, HTTP_TOO_MANY = 429 };

static size_t discard(const char *bytes, size_t size, size_t count, void *state) {
    (void)bytes, (void)state;
    return size * count;
}

static int check_cancelled(void *state, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return atomic_load(((const tstop_post *)state)->is_cancelled);
}

/* Redirections are not followed, which is libcurl's default. */
static CURLcode perform(CURL *transfer, const tstop_post *post, struct curl_slist *headers) {
    CURLcode code = CURLE_OK;
#define SET(option, value) \
    code = code != CURLE_OK ? code : tstop_curl.easy_setopt(transfer, CURLOPT_##option, value)
    SET(URL, post->url);
    SET(POSTFIELDS, post->body);
    SET(HTTPHEADER, headers);
    SET(USERAGENT, "trainstop");
    SET(NOSIGNAL, 1L);
    SET(TIMEOUT_MS, (long)ceil(post->timeout * 1000));
    SET(WRITEFUNCTION, discard);
    SET(XFERINFOFUNCTION, check_cancelled);
    SET(XFERINFODATA, post);
    SET(NOPROGRESS, 0L);
#undef SET
    return code == CURLE_OK ? tstop_curl.easy_perform(transfer) : code;
}

static tstop_status judge(CURL *transfer, CURLcode code, double *retry_after, tstop_error *err) {
    long status = 0;
    curl_off_t seconds = 0;
    if (code == CURLE_OK) code = tstop_curl.easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK) code = tstop_curl.easy_getinfo(transfer, CURLINFO_RETRY_AFTER, &seconds);
    *retry_after = (double)seconds;
    if (code != CURLE_OK) return tstop_fail(err, TSTOP_UNAVAILABLE, "%s", tstop_curl.easy_strerror(code));
    if (status / 100 == 2) return TSTOP_OK;
    bool may_pass = status / 100 == 5 || status == HTTP_TIMEOUT || status == HTTP_TOO_MANY;
    return tstop_fail(err, may_pass ? TSTOP_UNAVAILABLE : TSTOP_INVALID,
                      "it answered with the HTTP status %ld", status);
}

tstop_status tstop_post_json(const tstop_post *post, double *retry_after, tstop_error *err) {
    CURL *transfer = tstop_curl.easy_init();
    struct curl_slist *headers = tstop_curl.slist_append(NULL, "Content-Type: application/json");
    tstop_status status = transfer && headers && tstop_curl.slist_append(headers, "Expect:")
                              ? judge(transfer, perform(transfer, post, headers), retry_after, err)
                              : tstop_fail_no_memory(err);
    tstop_curl.easy_cleanup(transfer);
    tstop_curl.slist_free_all(headers);
    return status;
}
