/* Python's own numbers, which need no memory. They use NumPy's kernels, but refuse to divide by zero, and
 * an integer that outgrows 64 bits is an error, where Python's would grow. */
#include <math.h>

#include "engine/eval/interpreter.h"

static double real_of(const tstop_eval_value *number) {
    return number->kind == TSTOP_EVAL_FLOAT ? number->real : (double)number->integer;
}

static bool power_overflows(int64_t base, int64_t exponent) {
    int64_t power = 1;
    if (base >= -1 && base <= 1) return false;
    for (; exponent > 0; exponent--)
        if (__builtin_mul_overflow(power, base, &power)) return true;
    return false;
}

static bool overflows(tstop_operator op, int64_t x, int64_t y) {
    int64_t result = 0;
    switch (op) {
    case TSTOP_OPERATOR_ADD: return __builtin_add_overflow(x, y, &result);
    case TSTOP_OPERATOR_SUBTRACT: return __builtin_sub_overflow(x, y, &result);
    case TSTOP_OPERATOR_MULTIPLY: return __builtin_mul_overflow(x, y, &result);
    case TSTOP_OPERATOR_NEGATIVE: return x == INT64_MIN;
    case TSTOP_OPERATOR_FLOOR_DIVIDE: return x == INT64_MIN && y == -1;
    case TSTOP_OPERATOR_POWER: return power_overflows(x, y);
    case TSTOP_OPERATOR_SHIFT_LEFT:
        return x != 0 && (y > 63 || __builtin_mul_overflow(x, UINT64_C(1) << y, &result));
    default: return false;
    }
}

/* Why Python would raise an exception, or NULL. */
static const char *objection(tstop_operator op, double x, double y) {
    bool divides =
        op == TSTOP_OPERATOR_DIVIDE || op == TSTOP_OPERATOR_FLOOR_DIVIDE || op == TSTOP_OPERATOR_MODULO;
    if (divides ? y == 0 : op == TSTOP_OPERATOR_POWER && x == 0 && y < 0)
        return "a plain number cannot be divided by zero. For infinity, write np.inf";
    if (op == TSTOP_OPERATOR_POWER && x < 0 && isfinite(x) && y > floor(y))
        return "a negative number to a fractional power is not a real number";
    if ((op == TSTOP_OPERATOR_SHIFT_LEFT || op == TSTOP_OPERATOR_SHIFT_RIGHT) && y < 0)
        return "a shift cannot be negative";
    return NULL;
}

tstop_status tstop_eval_on_numbers(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                                   const tstop_eval_value *b, tstop_eval_value *out) {
    const tstop_ufunc *ufunc = tstop_eval_operator_ufunc(op);
    double x = real_of(a), y = real_of(b);
    bool is_real = a->kind == TSTOP_EVAL_FLOAT || b->kind == TSTOP_EVAL_FLOAT ||
                   op == TSTOP_OPERATOR_DIVIDE || (op == TSTOP_OPERATOR_POWER && y < 0);
    tstop_ufunc_kernel *kernel = !ufunc ? NULL : is_real ? ufunc->real : ufunc->integer;
    if (!kernel)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s does not take %s", tstop_operator_spelling(op),
                               tstop_eval_describe(a->kind == TSTOP_EVAL_FLOAT ? a : b));
    const char *refusal = objection(op, x, y);
    if (refusal) return tstop_eval_fail(eval, TSTOP_INVALID, "%s", refusal);
    if (!is_real && overflows(op, a->integer, b->integer))
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "the result does not fit in 64 bits. Use a float, such as 2.0");

    const void *reals[] = {&x, &y}, *integers[] = {&a->integer, &b->integer};
    tstop_eval_value result = {.kind = is_real ? TSTOP_EVAL_FLOAT : TSTOP_EVAL_INTEGER};
    if (tstop_eval_is_comparison(op)) {
        uint8_t holds = 0;
        kernel(&holds, is_real ? reals : integers, 1);
        result = TSTOP_EVAL_OF(BOOL, .integer = holds);
    } else if (is_real) {
        kernel(&result.real, reals, 1);
    } else {
        kernel(&result.integer, integers, 1);
    }
    bool is_logic = op >= TSTOP_OPERATOR_BIT_OR && op <= TSTOP_OPERATOR_BIT_AND;
    if (is_logic && a->kind == TSTOP_EVAL_BOOL && b->kind == TSTOP_EVAL_BOOL) result.kind = TSTOP_EVAL_BOOL;
    *out = result;
    return TSTOP_OK;
}
