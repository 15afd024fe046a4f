#include "debug/inspect/intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/vector/convert.h"

/* Each `take` moves past what it names, and the spaces before it, if that comes next. */
static bool take(const char **at, const char *token) {
    *at += strspn(*at, " ");
    if (strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

static bool is_at_end(const char *at) {
    return !at[strspn(at, " ")];
}

static bool take_number(const char **at, double *out) {
    char *end = NULL;
    *out = strtod(*at, &end);
    bool found = end != *at && !isnan(*out);
    *at = end;
    return found;
}

static bool take_pair(const char **at, tstop_intervals *out) {
    if (out->count == TSTOP_MOST_INTERVALS) return false;
    size_t last = out->count++;
    return take_number(at, &out->items[last].low) && take(at, ",") && take_number(at, &out->items[last].high);
}

static bool take_ranges(const char **at, tstop_intervals *out) {
    if (!take(at, "[")) return take_pair(at, out);
    if (!take(at, "[")) return take_pair(at, out) && take(at, "]");
    while (take_pair(at, out) && take(at, "]")) {
        if (!take(at, ",")) return take(at, "]");
        if (!take(at, "[")) return false;
    }
    return false;
}

static tstop_status check_order(const char *text, const tstop_intervals *intervals, tstop_error *err) {
    for (size_t i = 0; i < intervals->count; i++)
        if (intervals->items[i].low > intervals->items[i].high)
            return tstop_fail(err, TSTOP_RANGE, "nothing lies in %.200s. Put the lower bound first", text);
    return TSTOP_OK;
}

static double round_bound(double bound, tstop_dtype dtype) {
    double rounded = tstop_round_to(dtype, bound);
    return isinf(rounded) ? bound : rounded;
}

tstop_status tstop_intervals_parse(const char *text, tstop_dtype dtype, tstop_intervals *out,
                                   tstop_error *err) {
    const char *at = text;
    *out = (tstop_intervals){0};
    if (!take_ranges(&at, out) || !is_at_end(at))
        return tstop_fail(
            err, TSTOP_INVALID,
            "\"%.200s\" is not a range. Write one as [-0.1,0.1], or up to %d as [[-inf,-1],[1,inf]]", text,
            TSTOP_MOST_INTERVALS);
    for (size_t i = 0; i < out->count; i++) {
        out->items[i].low = round_bound(out->items[i].low, dtype);
        out->items[i].high = round_bound(out->items[i].high, dtype);
    }
    return check_order(text, out, err);
}

static bool take_time(const char **at, double *microseconds) {
    if (!take_number(at, microseconds)) return false;
    if (take(at, "ms"))
        *microseconds *= 1e3;
    else if (take(at, "s"))
        *microseconds *= 1e6;
    else
        (void)take(at, "us");
    return true;
}

/* An open end is the closed one at the next double. */
static bool take_bound(const char **at, bool is_closed, double inwards, double *bound) {
    if (!take_time(at, bound)) return false;
    if (!is_closed) *bound = nextafter(*bound, inwards);
    return true;
}

static bool take_span(const char **at, double *low, double *high) {
    if (take(at, ">")) return take_bound(at, take(at, "="), INFINITY, low);
    if (take(at, "<")) return take_bound(at, take(at, "="), -INFINITY, high);
    bool is_closed = take(at, "[");
    if (!is_closed && !take(at, "(")) return false;
    return take_bound(at, is_closed, INFINITY, low) && take(at, ",") &&
           take_bound(at, strchr(*at, ']') != NULL, -INFINITY, high) && (take(at, "]") || take(at, ")"));
}

tstop_status tstop_intervals_parse_times(const char *text, tstop_intervals *out, tstop_error *err) {
    *out = (tstop_intervals){.items = {{-INFINITY, INFINITY}}, .count = 1};
    if (!text) return TSTOP_OK;
    const char *at = text;
    if (!take_span(&at, &out->items[0].low, &out->items[0].high) || !is_at_end(at))
        return tstop_fail(err, TSTOP_INVALID,
                          "\"%.200s\" is not a span of time. Write one as >100us, <=2ms, [100us,1s] or (1,5)",
                          text);
    return check_order(text, out, err);
}

bool tstop_intervals_hold(const tstop_intervals *intervals, double value) {
    for (size_t i = 0; i < intervals->count; i++)
        if (value >= intervals->items[i].low && value <= intervals->items[i].high) return true;
    return false;
}
