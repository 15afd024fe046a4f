/* The functions that formulas can call. One entry of a table holds all that is known of each, and
 * tstop_function_call checks and converts the arguments from it, so that a builder only adds nodes. */
#ifndef ENGINE_SPEC_FUNCTIONS_H
#define ENGINE_SPEC_FUNCTIONS_H

#include <trainstop/metrics.h>
#include <trainstop/optimizer.h>

#include "engine/spec/operand.h"

enum { TSTOP_MAX_PARAMETERS = 14 };

typedef enum {
    /* The tensors of these three kinds get one common dtype in a call. */
    TSTOP_TAKES_VALUES,
    TSTOP_TAKES_NUMBERS, /* not bool */
    TSTOP_TAKES_FLOATS,
    TSTOP_TAKES_TENSOR,    /* as it is */
    TSTOP_TAKES_CONDITION, /* a tensor of bool */
    TSTOP_TAKES_TENSORS,   /* a list of tensors, which the builder finds in `list` */
    TSTOP_TAKES_NUMBER,
    TSTOP_TAKES_INTEGER,
    TSTOP_TAKES_FLAG,
    TSTOP_TAKES_INTEGERS,    /* one, or a list; as the last parameter, also f(x, 2, 3) */
    TSTOP_TAKES_PAIRS,       /* a whole number, a pair of them, or a list of pairs, in `list` */
    TSTOP_TAKES_NUMBER_LIST, /* of plain numbers, in `list` */
    TSTOP_TAKES_STRINGS,     /* one, or a list, in `list` */
    TSTOP_TAKES_DTYPE,
    TSTOP_TAKES_ACTIVATION,
    TSTOP_TAKES_INITIALIZER,
    TSTOP_TAKES_WORD, /* one of the parameter's `words` */
} tstop_parameter_kind;

typedef struct {
    const char *name;
    tstop_parameter_kind kind;
    bool is_optional;
    const char *const *words; /* ends in NULL */
    bool is_implied;          /* never written, as an optimiser's loss */
} tstop_parameter;

/* Converted for its parameter. One that was left out, or given as None, is zeroed. */
typedef struct {
    bool is_given;
    tstop_value tensor;
    const tstop_operand *list;
    double number;
    int64_t integer; /* also a flag, a dtype, an activation, or a word's position */
    tstop_axes integers;
    bool is_batch[TSTOP_MAX_RANK]; /* None among the integers, as from `.shape`; it stands there as TSTOP_ANY
                                    */
    tstop_initializer initializer;
} tstop_argument;

typedef struct tstop_function tstop_function;

typedef struct {
    tstop_graph *g;
    tstop_source source;
    tstop_value learning_rate;
    int64_t max_steps; /* the setting, where a schedule ends by default */
    const tstop_function *function;
    const char *tag;      /* of the summary that is being declared */
    tstop_metric *metric; /* that is being filled in */
} tstop_call_site;

struct tstop_function {
    const char *name;
    tstop_parameter parameters[TSTOP_MAX_PARAMETERS];
    tstop_operator op; /* the operator that stands for it, if one does */
    /* Reports errors through the graph. NULL for a function that only names an initializer. */
    tstop_value (*build)(const tstop_call_site *site, const tstop_argument *arguments);
    union { /* for builders that several functions share */
        tstop_unary_builder *unary;
        tstop_binary_builder *binary;
        tstop_reduction_builder *reduction;
        tstop_initializer_kind initializer;
        tstop_metric_kind metric;
        tstop_optimizer optimizer;
    };
    bool makes_variables;
    /* In place of `build`, for a function that gives a list. Its items are the graph's. */
    tstop_operand (*build_list)(const tstop_call_site *site, const tstop_argument *arguments);
};

/* Tables that each end in an entry with no name, and then NULL. */
typedef const tstop_function *const tstop_library[];
extern tstop_library tstop_spec_functions, tstop_spec_optimizers, tstop_spec_schedules, tstop_spec_metrics,
    tstop_spec_summaries;

/* Two nested loops, so `break` does not end it. */
#define TSTOP_EACH_FUNCTION(function, library)                               \
    for (const tstop_function *const *table_ = (library); *table_; table_++) \
        for (const tstop_function *(function) = *table_; (function)->name; (function)++)

/* For the entries of those tables. */
#define NEEDS(name, kind) {name, TSTOP_TAKES_##kind, .is_optional = false}
#define MAY_HAVE(name, kind) {name, TSTOP_TAKES_##kind, .is_optional = true}
/* MAY_HAVE_WORD("padding", "valid", "same") gives 0 or 1, and 0 if it is left out. */
#define NEEDS_WORD(name, ...)                                           \
    {                                                                   \
        name, TSTOP_TAKES_WORD, false, .words = (const char *const[]) { \
            __VA_ARGS__, NULL                                           \
        }                                                               \
    }
#define MAY_HAVE_WORD(name, ...)                                       \
    {                                                                  \
        name, TSTOP_TAKES_WORD, true, .words = (const char *const[]) { \
            __VA_ARGS__, NULL                                          \
        }                                                              \
    }
#define FUNCTION(function, builder, ...) {.name = function, .parameters = {__VA_ARGS__}, .build = (builder)}

/* NULL if the library has none of that name. */
const tstop_function *tstop_function_named(tstop_library library, const char *name);

/* An argument as it was written. */
typedef struct {
    const char *keyword; /* NULL if it goes by position */
    tstop_operand value;
    size_t offset; /* in the formula */
} tstop_written;

/* A failure that one argument caused sets `*error_offset` to its offset. */
TSTOP_MUST_USE tstop_status tstop_function_call(const tstop_call_site *site, const tstop_written *written,
                                                size_t count, tstop_operand *out, size_t *error_offset,
                                                tstop_error *err);

/* The dtype in which the operands can be combined: a plain number takes that of the tensors beside it, and a
 * float beats an integer. `kind` says which dtypes will do. */
tstop_dtype tstop_common_dtype(const tstop_operand *const *operands, size_t count, tstop_parameter_kind kind,
                               tstop_dtype float_type);
/* Casts a tensor, or makes a constant of a number or a list of numbers. */
TSTOP_MUST_USE tstop_status tstop_operand_to_tensor(const tstop_call_site *site, const tstop_operand *operand,
                                                    tstop_dtype dtype, tstop_value *out, tstop_error *err);

#endif
