/* Dates and times: 2024-01-31T09:30:00Z   31.01.2024   1/31/24 9:30 AM   31 Jan 2024   Jan 31, 2024   9:30 */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "engine/input/csv/cell.h"

enum { FIRST_SHORT_YEAR = 1930 };
static const double serial_of_1970 = 25569, seconds_a_day = 86400;

typedef struct {
    int value;
    int digits; /* 0 for the name of a month */
} part;

static bool take_digits(const char **at, part *out) {
    *out = (part){0};
    for (; **at >= '0' && **at <= '9' && out->digits < 4; ++*at, out->digits++)
        out->value = out->value * 10 + (**at - '0');
    return out->digits > 0;
}

static bool take_part(const char **at, part *out) {
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    if (take_digits(at, out)) return true;
    size_t length = 0;
    while (isalpha((unsigned char)(*at)[length])) length++;
    for (int month = 0; length >= 3 && month < 12; month++)
        if (strncasecmp(*at, months[month], length) == 0) {
            *at += length;
            out->value = month + 1;
            return true;
        }
    return false;
}

/* A colon and two digits, below 60. */
static bool take_sixtieths(const char **at, int *out) {
    const char *after = *at + 1;
    part p;
    if (**at != ':' || !take_digits(&after, &p) || p.digits != 2 || p.value >= 60) return false;
    *at = after;
    *out = p.value;
    return true;
}

/* The seconds by which the zone at `text` is ahead of UTC, or NaN if anything else is there. */
static double zone_seconds(const char *text) {
    if (!*text || strcmp(text, "Z") == 0 || strcmp(text, "UTC") == 0) return 0;
    const char *at = text + 1;
    part hours;
    if ((*text != '+' && *text != '-') || !take_digits(&at, &hours) || hours.digits % 2) return NAN;
    int minutes = hours.digits == 4 ? hours.value % 100 : 0;
    if (hours.digits == 4) hours.value /= 100;
    if (*at && (!take_sixtieths(&at, &minutes) || *at)) return NAN;
    return (*text == '-' ? -60.0 : 60.0) * (hours.value * 60 + minutes);
}

/* In days, or NaN unless the whole text is a time. */
static double time_of(const char *at) {
    part hour;
    int minute, second = 0;
    if (!take_digits(&at, &hour) || !take_sixtieths(&at, &minute)) return NAN;
    double fraction = 0, scale = 1;
    if (take_sixtieths(&at, &second) && (*at == '.' || *at == ','))
        for (at++; *at >= '0' && *at <= '9'; at++) fraction += (*at - '0') * (scale /= 10);
    at += tstop_space_length(at);
    bool is_afternoon = strncasecmp(at, "PM", 2) == 0;
    if (is_afternoon || strncasecmp(at, "AM", 2) == 0) {
        if (hour.value > 12) return NAN;
        hour.value = hour.value % 12 + 12 * is_afternoon;
        at += 2 + tstop_space_length(at + 2);
    }
    return (hour.value * 3600.0 + minute * 60 + second + fraction - zone_seconds(at)) / seconds_a_day;
}

/* NaN if the calendar has no such day. */
static double serial_of(part year, part month, part day) {
    if (year.digits == 0 || year.digits % 2 || month.digits > 2 || day.digits == 0 || day.digits > 2)
        return NAN;
    if (year.digits == 2) year.value += 1900 + year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    struct tm date = {.tm_year = year.value - 1900, .tm_mon = month.value - 1, .tm_mday = day.value};
    time_t seconds = timegm(&date);
    if (date.tm_mon != month.value - 1 || date.tm_mday != day.value) return NAN;
    return (double)seconds / seconds_a_day + serial_of_1970;
}

bool tstop_csv_date(const char *cell, tstop_csv_quantity *out) {
    *out = (tstop_csv_quantity){.question = TSTOP_CSV_DATE_ORDER, .value = time_of(cell)};
    if (!isnan(out->value)) return true;

    part parts[3];
    char marks[2];
    const char *at = cell;
    for (size_t i = 0; i < 3; i++) {
        if (!take_part(&at, &parts[i])) return false;
        if (i == 2) break;
        if (!*at || !strchr("-/., ", *at)) return false;
        marks[i] = *at++;
        at += *at == ' ';
    }
    bool is_named = parts[0].digits == 0 || parts[1].digits == 0;
    if (!is_named && (marks[0] != marks[1] || !strchr("-/.", marks[0]))) return false;
    if (*at && !strchr("T, ", *at)) return false;
    double time = *at ? time_of(at + 1 + (at[1] == ' ')) : 0;
    if (parts[0].digits == 4) {
        out->value = serial_of(parts[0], parts[1], parts[2]) + time;
        return !isnan(out->value);
    }

    double month_first = serial_of(parts[2], parts[0], parts[1]) + time;
    double day_first = serial_of(parts[2], parts[1], parts[0]) + time;
    out->value = isnan(month_first) ? day_first : month_first;
    out->other_value = day_first;
    if (!isnan(month_first) && !isnan(day_first))
        out->depends = month_first != day_first;
    else if (!is_named)
        out->shows = isnan(month_first) ? TSTOP_CSV_DAY_FIRST : TSTOP_CSV_MONTH_FIRST;
    if (out->depends && marks[0] == '.') out->suggests = TSTOP_CSV_DAY_FIRST;
    return !isnan(out->value);
}
