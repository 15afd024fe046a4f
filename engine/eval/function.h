/* What an expression can call. One entry serves np.f(x), x.f() and f(x). The entries come in groups, each an
 * array that ends in a zeroed entry, and functions.def lists the groups. */
#ifndef ENGINE_EVAL_FUNCTION_H
#define ENGINE_EVAL_FUNCTION_H

#include "engine/eval/array.h"

enum { TSTOP_EVAL_MAX_PARAMETERS = 8 };

enum {
    TSTOP_CALL_NUMPY = 1,   /* as np.NAME(...) */
    TSTOP_CALL_METHOD = 2,  /* as x.NAME(...), where x is the first argument, of any kind */
    TSTOP_CALL_BUILTIN = 4, /* as NAME(...) */
};

typedef struct tstop_eval_function tstop_eval_function;

/* There is an argument for each parameter, which is TSTOP_EVAL_ABSENT if it was left out. An array among them
 * may be unread, so only its type can be used before tstop_eval_as_array. The caller puts the function's name
 * before the message of a failure. */
typedef tstop_status tstop_eval_body(tstop_eval *eval, const tstop_eval_function *function,
                                     const tstop_eval_value *arguments, tstop_eval_value *out);

struct tstop_eval_function {
    /* Without "np.": "sum", "linalg.norm". Entries that are called in different ways may share one. */
    const char *name;
    unsigned ways;
    int required; /* how many of the first parameters */
    /* "*name" takes the remaining positional arguments, as a tuple. A lone "*" ends the positional ones. */
    const char *parameters[TSTOP_EVAL_MAX_PARAMETERS];
    tstop_eval_body *body;
    const void *detail; /* for a body that serves several entries */
};

#define TSTOP_EVAL_GROUP(name) extern const tstop_eval_function tstop_eval_##name##_functions[];
#include "engine/eval/functions.def"
#undef TSTOP_EVAL_GROUP

#endif
