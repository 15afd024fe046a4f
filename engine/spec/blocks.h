/* A block is a named group of formulas with arguments. Like the rest of a spec, it lies in the spec's arena
 * and never changes once loaded. */
#ifndef ENGINE_SPEC_BLOCKS_H
#define ENGINE_SPEC_BLOCKS_H

#include "engine/spec/bind.h"
#include "engine/spec/parts.h"

enum { TSTOP_SPEC_MAX_BLOCK_DEPTH = 16 };

#define TSTOP_REPEAT "repeat"

struct tstop_block {
    const tstop_document *document;
    const tstop_json *json; /* its key is the block's name */
    const char *shared;     /* the scope of the variables that all calls share, or NULL */

    /* Its locals are the arguments, then the formulas. An argument's formula is its default, if it has one.
     */
    tstop_parameter *parameters;
    tstop_formula *locals;
    size_t argument_count, local_count;
    tstop_names names;    /* to indexes of locals */
    tstop_formula result; /* without a tree, the last local is the result */

    /* Known once it is checked. */
    tstop_visit visit;
    size_t *order;         /* the formulas' indexes, each after those that it uses */
    bool makes_variables;  /* anew for each call */
    bool shares_variables; /* it is shared, and has some */
    int depth;             /* 1 if it calls no block */
};

/* Reads "import" and "blocks". */
TSTOP_MUST_USE tstop_status tstop_spec_read_blocks(tstop_spec *spec, const tstop_spec_options *options,
                                                   tstop_error *err);
void tstop_spec_release_blocks(tstop_spec *spec);
/* Fills `spec->imports` with the files that the spec imports, and those that they import. */
TSTOP_MUST_USE tstop_status tstop_spec_read_imports(tstop_spec *spec, const tstop_spec_options *options,
                                                    tstop_error *err);

/* The block that the name means in a formula of `caller`, which is NULL outside blocks; or NULL. */
tstop_block *tstop_block_named(const tstop_spec *spec, const tstop_block *caller, const char *name);
void tstop_block_offer_names(const tstop_spec *spec, tstop_nearest *nearest);

typedef struct {
    tstop_block *block; /* NULL if it calls a function */
    bool is_repeat;
} tstop_block_use;

/* What a tree of the kind TSTOP_EXPR_CALL calls. A malformed repeat sets `*error_offset`. */
TSTOP_MUST_USE tstop_status tstop_block_of_call(const tstop_spec *spec, const tstop_block *caller,
                                                const tstop_expr *call, tstop_block_use *out,
                                                size_t *error_offset, tstop_error *err);

/* A call in a formula, and the modes in which its branch is taken. */
typedef struct {
    const tstop_block *caller; /* NULL outside blocks */
    int depth;                 /* of the blocks around it */
    const tstop_formula *formula;
    unsigned modes;
} tstop_call_place;

typedef struct {
    bool makes_variables;
    int depth;                  /* of the block that it calls, or 0 */
    const tstop_expr *callee;   /* the item that names a function or a block, and no value */
    const tstop_expr *repeated; /* the same for the block of a repeat */
} tstop_call_facts;

/* Checks the call, and the block that it calls, but not its arguments. */
TSTOP_MUST_USE tstop_status tstop_spec_check_call(tstop_spec *spec, const tstop_call_place *place,
                                                  const tstop_expr *call, tstop_call_facts *out,
                                                  tstop_error *err);
/* Checks the spec's own blocks that nothing calls. An imported one may need params that this spec lacks. */
TSTOP_MUST_USE tstop_status tstop_spec_check_idle_blocks(tstop_spec *spec, tstop_error *err);

#endif
