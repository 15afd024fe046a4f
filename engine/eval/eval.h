/* Evaluates an expression's tree at once, as NumPy 2 would, within limits on time and memory.
 *
 *     tstop_eval eval = tstop_eval_begin(&scope, err);
 *     tstop_eval_value value;
 *     tstop_status status = tstop_eval_tree(&eval, tree, &value);
 *     if (status == TSTOP_OK) status = tstop_eval_truth(&eval, &value, &matches);
 *     if (status != TSTOP_OK) tstop_expr_point(text, eval.at, err);
 *     tstop_eval_end(&eval);
 *
 * Values never change, and live until tstop_eval_end. They may borrow from the tree and the scope. An
 * evaluation belongs to one thread, and several may share a tree. */
#ifndef ENGINE_EVAL_EVAL_H
#define ENGINE_EVAL_EVAL_H

#include "engine/expr/expr.h"
#include "engine/slice.h"

typedef enum {
    TSTOP_EVAL_ABSENT, /* an optional argument that was left out */
    TSTOP_EVAL_NONE,
    TSTOP_EVAL_BOOL,    /* `integer`. These three are Python's numbers, which give way in promotion */
    TSTOP_EVAL_INTEGER, /* `integer` */
    TSTOP_EVAL_FLOAT,   /* `real` */
    TSTOP_EVAL_STRING,  /* `text` */
    TSTOP_EVAL_TUPLE,   /* `count` and `items` */
    TSTOP_EVAL_LIST,    /* `count` and `items` */
    TSTOP_EVAL_DTYPE,   /* `dtype` */
    TSTOP_EVAL_ARRAY,   /* `array`. NumPy's own scalars are arrays without axes */
    TSTOP_EVAL_ELLIPSIS,
    TSTOP_EVAL_SLICE, /* three `items`, only among indexes */
} tstop_eval_kind;

typedef struct tstop_eval_value tstop_eval_value;
struct tstop_eval_value {
    tstop_eval_kind kind;
    union {
        int64_t integer;
        double real;
        const char *text;
        tstop_dtype dtype;
        struct {
            size_t count;
            const tstop_eval_value *items;
        };
        struct {
            tstop_tensor array;
            const void *unread; /* unless NULL, `array` has no data yet, and the scope's `read` takes this */
        };
    };
};

#define TSTOP_EVAL_OF(KIND, ...) ((tstop_eval_value){.kind = TSTOP_EVAL_##KIND, __VA_ARGS__})

typedef struct {
    const char *name; /* it may have dots, as "datum.tensor_name" has */
    tstop_eval_value value;
} tstop_eval_name;

/* What an expression can see and spend. The arrays that it supplies are borrowed, never copied. */
typedef struct {
    const tstop_eval_name *names;
    size_t name_count;

    /* Finds a tensor in backticks, and sets the array's data or else its `unread`. NULL refuses backticks. */
    tstop_status (*find)(void *context, const char *name, tstop_eval_value *out, tstop_error *err);
    /* Writes the elements of a slice, which is valid and not empty, to `out`. */
    tstop_status (*read)(void *context, const void *unread, const tstop_slice *slice, void *out,
                         tstop_error *err);
    void *context;

    double max_seconds; /* reading counts */
    size_t max_bytes;   /* held at one time */
} tstop_eval_scope;

typedef struct {
    const tstop_eval_scope *scope;
    tstop_error *err;
    size_t at; /* after a failure, the byte of the text to blame */
    /* The rest is private. */
    double deadline;
    size_t work, bytes;
    struct tstop_eval_block *blocks;
} tstop_eval;

tstop_eval tstop_eval_begin(const tstop_eval_scope *scope, tstop_error *err);
/* Frees every value. */
void tstop_eval_end(tstop_eval *eval);

/* Fails with TSTOP_TIMEOUT or TSTOP_LIMIT past a limit. An array in the result may still be unread. */
TSTOP_MUST_USE tstop_status tstop_eval_tree(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out);
/* Computes nothing, but finds every unknown name, function, attribute and keyword, also on branches that an
 * evaluation might skip. It ignores the values of the scope's names, and does not call `find`. */
TSTOP_MUST_USE tstop_status tstop_eval_check(tstop_eval *eval, const tstop_expr *tree);

/* Python's bool(value), which refuses an array of other than one element. */
TSTOP_MUST_USE tstop_status tstop_eval_truth(tstop_eval *eval, const tstop_eval_value *value, bool *out);
/* np.asarray(value), with its data: of an array, a number, or nested lists of them. */
TSTOP_MUST_USE tstop_status tstop_eval_as_array(tstop_eval *eval, const tstop_eval_value *value,
                                                tstop_tensor *out);

#endif
