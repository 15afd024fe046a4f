/* float16 and bfloat16, which are only stored: arithmetic is done in a wider float. */
#ifndef ENGINE_VECTOR_HALF_H
#define ENGINE_VECTOR_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    TSTOP_HALF_SIGN = 0x8000,
    TSTOP_HALF_INFINITY = 0x7C00,
    TSTOP_HALF_NAN = 0x7E00,
    TSTOP_HALF_LEAST_NORMAL = 0x0400,
    TSTOP_HALF_DROPPED_BITS = 52 - 10,       /* of a double's fraction */
    TSTOP_HALF_BIAS_GAP = (1023 - 15) << 10, /* between the two exponents, at a half's place for it */
};

static inline double tstop_half_to_double(uint16_t half) {
    int magnitude = half & ~TSTOP_HALF_SIGN;
    uint64_t bits = (uint64_t)(magnitude + TSTOP_HALF_BIAS_GAP) << TSTOP_HALF_DROPPED_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    if (magnitude < TSTOP_HALF_LEAST_NORMAL) value = magnitude * 0x1p-24;
    if (magnitude >= TSTOP_HALF_INFINITY) value = magnitude == TSTOP_HALF_INFINITY ? INFINITY : NAN;
    return half & TSTOP_HALF_SIGN ? -value : value;
}

/* Rounds to the nearest, and a tie to the even one. */
static inline uint16_t tstop_half_from_double(double value) {
    unsigned sign = signbit(value) ? TSTOP_HALF_SIGN : 0;
    double size = fabs(value);
    if (isnan(value)) return (uint16_t)(sign | TSTOP_HALF_NAN);
    if (size >= 0x1p16) return (uint16_t)(sign | TSTOP_HALF_INFINITY);
    if (size < 0x1p-14) return (uint16_t)(sign | (unsigned)rint(size * 0x1p24));
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits += (UINT64_C(1) << (TSTOP_HALF_DROPPED_BITS - 1)) - 1 + (bits >> TSTOP_HALF_DROPPED_BITS & 1);
    return (uint16_t)(sign | ((bits >> TSTOP_HALF_DROPPED_BITS) - TSTOP_HALF_BIAS_GAP));
}

static inline double tstop_bfloat_to_double(uint16_t bfloat) {
    uint32_t bits = (uint32_t)bfloat << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds as tstop_half_from_double does. Going through float32 would round twice. */
static inline uint16_t tstop_bfloat_from_double(double value) {
    enum { INFINITE = 0x7F80, NOT_A_NUMBER = 0x7FC0, DROPPED_BITS = 52 - 7, BIAS_GAP = (1023 - 127) << 7 };
    unsigned sign = signbit(value) ? TSTOP_HALF_SIGN : 0;
    double size = fabs(value);
    if (isnan(value)) return (uint16_t)(sign | NOT_A_NUMBER);
    if (size >= 0x1p128) return (uint16_t)(sign | INFINITE);
    if (size < 0x1p-126) return (uint16_t)(sign | (unsigned)rint(size * 0x1p133));
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits += (UINT64_C(1) << (DROPPED_BITS - 1)) - 1 + (bits >> DROPPED_BITS & 1);
    return (uint16_t)(sign | ((bits >> DROPPED_BITS) - BIAS_GAP));
}

#endif
