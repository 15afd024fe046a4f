/* <trainstop/lists.h>: borrowed lists, as options take them: .files = TSTOP_STRINGS("a.csv", "b.csv"). */
#ifndef TRAINSTOP_LISTS_H
#define TRAINSTOP_LISTS_H

#include <stddef.h>

typedef struct {
    const char *const *items;
    size_t count;
} tstop_strings;

typedef struct {
    const double *items;
    size_t count;
} tstop_numbers;

#define TSTOP_STRINGS(...)                               \
    ((tstop_strings){(const char *const[]){__VA_ARGS__}, \
                     sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})
#define TSTOP_NUMBERS(...) \
    ((tstop_numbers){(const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)})

#endif
