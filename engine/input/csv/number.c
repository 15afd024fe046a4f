/* Numbers as spreadsheets show them: 1,234.5   1.234,5   1 234,5   -$12   (12.00)   12 €   7%   3 kg */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/decimal.h"
#include "engine/input/csv/cell.h"

enum { MOST_DIGITS = 19, MOST_GROUPS = 12, LARGEST_EXPONENT = 9999 };

/* One that begins with another comes before it. */
static const char *const currencies[] = {"$",   "£",   "€",   "¥",   "￥",  "₹",   "₩",   "₽",
                                         "₺",   "₪",   "R$",  "US$", "A$",  "C$",  "USD", "EUR",
                                         "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK",
                                         "NOK", "DKK", "PLN", "kr.", "kr",  "zł",  "Kč",  "Ft"};
/* These only end a cell. */
static const char *const measures[] = {"%",  "mg",   "g",      "kg",    "t",   "oz", "lb", "lbs", "mm",
                                       "cm", "m",    "km",     "in",    "ft",  "mi", "m²", "m2",  "m³",
                                       "ha", "sqft", "sq ft",  "ml",    "l",   "L",  "ms", "s",   "min",
                                       "h",  "days", "months", "years", "°",   "°C", "°F", "V",   "W",
                                       "kW", "kWh",  "Hz",     "km/h",  "mph", "MB", "GB"};

/* Runs of digits, and the marks between them. */
typedef struct {
    tstop_decimal number; /* as if there were no marks */
    size_t groups;
    int lengths[MOST_GROUPS];
    char
        marks[MOST_GROUPS]; /* before each group but the first: a point, a comma, or a space for all others */
    bool starts_with_zero;
} figures;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool take(const char **at, const char *text) {
    if (**at != *text || strncmp(*at, text, strlen(text)) != 0) return false;
    *at += strlen(text);
    return true;
}

static bool take_minus(const char **at) {
    return take(at, "-") || take(at, "\u2212");
}

static void skip_spaces(const char **at) {
    for (size_t length; (length = tstop_space_length(*at));) *at += length;
}

static const char *take_currency(const char **at) {
    skip_spaces(at);
    for (size_t i = 0; **at && !is_digit(**at) && i < TSTOP_COUNT(currencies); i++)
        if (take(at, currencies[i])) {
            skip_spaces(at);
            return currencies[i];
        }
    return NULL;
}

static const char *find_measure(const char *text) {
    for (size_t i = 0; i < TSTOP_COUNT(measures); i++)
        if (strcmp(text, measures[i]) == 0) return measures[i];
    return NULL;
}

/* Returns 0 if no mark follows. */
static char take_mark(const char **at) {
    if (**at == '.' || **at == ',') return *(*at)++;
    const char *after = *at;
    if (!*after) return 0;
    if (!take(&after, "'") && !take(&after, "\u2019") && *after != '\n') after += tstop_space_length(after);
    if (after == *at || !is_digit(*after)) return 0;
    *at = after;
    return ' ';
}

static bool take_figures(const char **at, figures *f) {
    f->starts_with_zero = **at == '0';
    int kept = 0, all = 0;
    for (char mark = ' '; mark; mark = take_mark(at)) {
        if (f->groups == MOST_GROUPS) return false;
        const char *start = *at;
        for (; is_digit(**at); ++*at) {
            if (kept == MOST_DIGITS) {
                f->number.places--;
                continue;
            }
            f->number.digits = f->number.digits * 10 + (uint64_t)(**at - '0');
            kept += f->number.digits > 0;
        }
        f->marks[f->groups] = mark;
        all += f->lengths[f->groups++] = (int)(*at - start);
    }
    return all > 0;
}

static void take_exponent(const char **at, figures *f) {
    const char *digits = *at;
    if (!take(&digits, "e") && !take(&digits, "E")) return;
    bool is_negative = !take(&digits, "+") && take_minus(&digits);
    int exponent = 0;
    for (; is_digit(*digits) && exponent <= LARGEST_EXPONENT; *at = ++digits)
        exponent = exponent * 10 + (*digits - '0');
    f->number.places += is_negative ? exponent : -exponent;
}

/* Whether the first `count` groups are a whole number. In India all but the last have two digits. */
static bool is_whole(const figures *f, size_t count, char decimal_mark) {
    if (count == 1) return true;
    if (f->starts_with_zero || f->lengths[0] < 1 || f->lengths[0] > 3 || f->lengths[count - 1] != 3)
        return false;
    for (size_t i = 1; i < count; i++) {
        bool is_indian = f->marks[i] == ',' && f->lengths[i] == 2;
        if (f->marks[i] == decimal_mark || f->marks[i] != f->marks[1] || (f->lengths[i] != 3 && !is_indian))
            return false;
    }
    return true;
}

/* NaN if the figures make no sense with that mark. */
static double value_with(const figures *f, char decimal_mark) {
    size_t last = f->groups - 1;
    bool has_fraction = last > 0 && f->marks[last] == decimal_mark;
    if (!is_whole(f, f->groups - has_fraction, decimal_mark)) return NAN;
    if (has_fraction && f->lengths[last] == 0 && decimal_mark == ',') return NAN;
    tstop_decimal number = f->number;
    if (has_fraction) number.places += f->lengths[last];
    return tstop_decimal_as_double(number);
}

bool tstop_csv_number(const char *cell, tstop_csv_quantity *out) {
    const char *at = cell, *unit = take_currency(&at);
    figures f = {0};
    bool in_brackets = take(&at, "(");
    f.number.is_negative = in_brackets || (!take(&at, "+") && take_minus(&at));
    if (!unit) unit = take_currency(&at);
    if (!take_figures(&at, &f)) return false;
    const char *figures_end = at;
    take_exponent(&at, &f);
    bool has_exponent = at != figures_end;
    if (!f.number.is_negative) f.number.is_negative = take_minus(&at);
    if (!unit) unit = take_currency(&at);
    if (in_brackets && !take(&at, ")")) return false;
    if (!unit) unit = take_currency(&at);
    bool is_money = unit != NULL;
    if (*at && (is_money || !(unit = find_measure(at)))) return false;

    *out = (tstop_csv_quantity){.question = TSTOP_CSV_DECIMAL_MARK, .unit = unit, .is_money = is_money};
    double with_point = value_with(&f, '.'), with_comma = f.groups == 1 ? with_point : value_with(&f, ',');
    /* Nobody groups the digits before an exponent. */
    if (has_exponent && f.groups == 2) *(f.marks[1] == '.' ? &with_comma : &with_point) = NAN;
    out->value = isnan(with_point) ? with_comma : with_point;
    out->other_value = with_comma;
    if (isnan(with_point) || isnan(with_comma))
        out->shows = isnan(with_point) ? TSTOP_CSV_COMMA : TSTOP_CSV_POINT;
    else
        out->depends = with_point != with_comma;
    /* Money has no thousandths, where it is written with these signs. */
    if (out->depends && f.marks[1] == ',' && unit && (strcmp(unit, "$") == 0 || strcmp(unit, "£") == 0))
        out->suggests = TSTOP_CSV_POINT;
    return isfinite(out->value);
}
