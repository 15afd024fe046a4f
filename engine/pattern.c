#include "engine/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum { STEPS_PER_NAME = 100000, HEAP_KIB = 1024 };
static const double seconds_in_all = 5;

struct tstop_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    double seconds_spent;
};

static tstop_status refuse(const char *text, int code, size_t offset, tstop_error *err) {
    PCRE2_UCHAR reason[256] = "";
    (void)pcre2_get_error_message(code, reason, sizeof reason);
    return tstop_fail(err, TSTOP_INVALID, "\"%.200s\" is not a regular expression: %s, at character %zu%s",
                      text, (const char *)reason, offset + 1,
                      text[0] == '*' ? ". Write .* for any text" : "");
}

static tstop_status prepare(tstop_pattern *pattern, const char *text, uint32_t anchors, tstop_error *err) {
    int code = 0;
    size_t offset = 0;
    pattern->code = pcre2_compile((PCRE2_SPTR)text, strlen(text),
                                  anchors | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (!pattern->code) return refuse(text, code, offset, err);
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits) return tstop_fail_no_memory(err);
    (void)pcre2_set_match_limit(pattern->limits, STEPS_PER_NAME); /* both always return 0 */
    (void)pcre2_set_heap_limit(pattern->limits, HEAP_KIB);
    return TSTOP_OK;
}

static tstop_status compile(const char *text, uint32_t anchors, tstop_pattern **out, tstop_error *err) {
    *out = NULL;
    if (!text) return TSTOP_OK;
    tstop_pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern) return tstop_fail_no_memory(err);
    tstop_status status = prepare(pattern, text, anchors, err);
    if (status == TSTOP_OK)
        *out = pattern;
    else
        tstop_pattern_free(pattern);
    return status;
}

tstop_status tstop_pattern_compile(const char *text, tstop_pattern **out, tstop_error *err) {
    return compile(text, PCRE2_ANCHORED, out, err);
}

tstop_status tstop_pattern_compile_whole(const char *text, tstop_pattern **out, tstop_error *err) {
    return compile(text, PCRE2_ANCHORED | PCRE2_ENDANCHORED, out, err);
}

tstop_status tstop_pattern_match(tstop_pattern *pattern, const char *name, bool *matches, tstop_error *err) {
    *matches = true;
    if (!pattern) return TSTOP_OK;
    double start = tstop_clock_now();
    int result =
        pcre2_match(pattern->code, (PCRE2_SPTR)name, strlen(name), 0, 0, pattern->match, pattern->limits);
    pattern->seconds_spent += tstop_clock_now() - start;
    *matches = result >= 0;
    if ((*matches || result == PCRE2_ERROR_NOMATCH) && pattern->seconds_spent < seconds_in_all)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT,
                      "the regular expression takes too long on \"%.200s\". Avoid repeats inside repeats",
                      name);
}

size_t tstop_pattern_group_count(const tstop_pattern *pattern) {
    return pcre2_get_ovector_count(pattern->match) - 1;
}

const char *tstop_pattern_group(const tstop_pattern *pattern, const char *name, size_t group,
                                size_t *length) {
    const PCRE2_SIZE *place = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    bool has_text = place[0] < place[1]; /* both are PCRE2_UNSET for a group that took no part */
    *length = has_text ? place[1] - place[0] : 0;
    return has_text ? name + place[0] : name;
}

void tstop_pattern_free(tstop_pattern *pattern) {
    if (!pattern) return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}
