/* The inside of a spec, and the readers of its parts. Everything lies in the document's arena or points into
 * the document. A spec never changes once loaded, so any number of threads may use it. */
#ifndef ENGINE_SPEC_PARTS_H
#define ENGINE_SPEC_PARTS_H

#include <trainstop/hooks.h>
#include <trainstop/spec.h>

#include "base/names.h"
#include "base/nearest.h"
#include "engine/spec/operand.h"
#include "engine/spec/values.h"

enum { TSTOP_SPEC_MAX_NAMES = 4096, TSTOP_SPEC_MAX_FEATURES = 1024, TSTOP_SPEC_MAX_KEY_BYTES = 200 };

enum { TSTOP_MODE_COUNT = TSTOP_PREDICT + 1, TSTOP_ALL_MODES = (1 << TSTOP_MODE_COUNT) - 1 };

/* Sets of modes are masks of these bits. */
static inline unsigned tstop_mode_bit(tstop_mode mode) {
    return 1U << mode;
}

/* The params that the engine itself reads. They are the first symbols, in this order. */
typedef enum {
    TSTOP_SETTING_BATCH_SIZE,
    TSTOP_SETTING_DTYPE,
    TSTOP_SETTING_EPOCHS,
    TSTOP_SETTING_EVAL_BATCH_SIZE,
    TSTOP_SETTING_EVALUATE_EVERY,
    TSTOP_SETTING_LEARNING_RATE,
    TSTOP_SETTING_MAX_STEPS,
    TSTOP_SETTING_PREDICT_BATCH_SIZE,
    TSTOP_SETTING_SEED,
    TSTOP_SETTING_SHUFFLE,
    TSTOP_SETTING_COUNT,
} tstop_setting;

typedef struct {
    tstop_input_feature read;              /* but for its files */
    tstop_strings files[TSTOP_MODE_COUNT]; /* its own; absolute */
    size_t symbol;
    int64_t classes; /* synthetic values are integers below it, or floats if it is 0 */
    tstop_type type; /* of a batch; zeroed if only the file can tell */
} tstop_spec_feature;

typedef struct {
    const tstop_json *json;
    const char *folder;
    bool is_synthetic;
    int64_t records[TSTOP_MODE_COUNT];     /* of synthetic input */
    tstop_data data;                       /* its format and options */
    tstop_strings files[TSTOP_MODE_COUNT]; /* absolute */
    tstop_batching batching;               /* of training, but for what the settings say */
    bool is_replaced;                      /* the caller named the files to evaluate and predict on */
    tstop_spec_feature *features;
    size_t feature_count;
} tstop_spec_input;

typedef struct {
    const tstop_document *document;
    const tstop_json *json;
    const char *text;
    size_t lead; /* bytes at the start of `text` that the file does not hold */
    const tstop_expr *tree;
} tstop_formula;

typedef struct tstop_block tstop_block;

/* How far a search in depth has come with a vertex. */
typedef enum { TSTOP_VISIT_WAITING, TSTOP_VISIT_OPEN, TSTOP_VISIT_DONE } tstop_visit;

typedef enum { TSTOP_SYMBOL_PARAM, TSTOP_SYMBOL_FEATURE, TSTOP_SYMBOL_FORMULA } tstop_symbol_kind;

/* A name that formulas can use. */
typedef struct {
    tstop_symbol_kind kind;
    const char *name;
    const tstop_json *json; /* NULL for a setting that the file leaves out */
    bool is_used, is_overridden;
    unsigned modes; /* that need it */
    tstop_operand value;
    const tstop_spec_feature *feature;
    tstop_formula formula;
    const char *scope; /* that its key opens */
    const tstop_json *device;
} tstop_symbol;

/* What becomes of an output. */
typedef enum {
    TSTOP_ROLE_METRIC,
    TSTOP_ROLE_PREDICTION,
    TSTOP_ROLE_SUMMARY,
    TSTOP_ROLE_LOGGED,
    TSTOP_ROLE_COUNT,
} tstop_role;

/* A formula whose value leaves the graph. Other formulas cannot use it. */
typedef struct {
    const char *name;
    tstop_formula formula;
    tstop_strings vocabulary; /* of a prediction */
} tstop_output;

typedef struct {
    tstop_output *items;
    size_t count;
} tstop_outputs;

static inline unsigned tstop_role_modes(tstop_role role) {
    if (role == TSTOP_ROLE_PREDICTION) return tstop_mode_bit(TSTOP_PREDICT);
    return tstop_mode_bit(TSTOP_TRAIN) | (role == TSTOP_ROLE_METRIC ? tstop_mode_bit(TSTOP_EVAL) : 0);
}

/* Each training works on a copy. A hook is off while its settings are zeroed. */
typedef struct {
    tstop_logging logging;
    tstop_stop_at_step stop_at_step;
    tstop_early_stopping early_stopping;
} tstop_spec_hooks;

struct tstop_spec {
    tstop_document document;
    const char *name;
    tstop_dtype float_type;

    tstop_symbol *symbols;
    size_t symbol_count;
    tstop_names names; /* to indexes of symbols; a formula also goes by its whole key */

    tstop_document *imports;
    tstop_block *blocks;
    size_t import_count, block_count;
    tstop_names block_names; /* to indexes of blocks */

    const char *folder;     /* where relative paths start */
    tstop_spec_path *paths; /* on the heap */
    size_t path_count, path_capacity;

    tstop_run_config config;
    tstop_session_config session_config;
    tstop_warm_start warm_start;
    tstop_spec_input input;

    size_t *order; /* the formulas' symbols, each after those that it uses */
    size_t formula_count;
    tstop_outputs outputs[TSTOP_ROLE_COUNT];
    const tstop_json *train; /* NULL in a spec that only predicts, which lacks the rest too */
    size_t loss;             /* a symbol */
    tstop_formula optimizer;
    tstop_formula schedule; /* zeroed if there is none */
    int64_t steps;          /* the caller's */
    tstop_spec_hooks hooks;
    bool evaluates_while_training;
    tstop_train_and_evaluate_options evaluation; /* but for its `train` */
};

TSTOP_MUST_USE tstop_status tstop_spec_check_version(const tstop_document *document, tstop_error *err);
/* Patches the document with the options. The overrides that are left, in `*params`, are those of params. */
TSTOP_MUST_USE tstop_status tstop_spec_patch(tstop_spec *spec, const tstop_spec_options *options,
                                             tstop_strings *params, tstop_error *err);
/* Each ends in NULL. */
extern const char *const tstop_spec_config_keys[], *const tstop_spec_session_keys[];

/* Each reads its own keys of the document, and needs those before it. */
TSTOP_MUST_USE tstop_status tstop_spec_read_params(tstop_spec *spec, tstop_strings overrides,
                                                   tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_config(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_warm_start(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_input(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_replace_input(tstop_spec *spec, tstop_strings files, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_model(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_outputs(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_train(tstop_spec *spec, tstop_error *err);
/* Finds what each formula uses, and from that the order, and what each mode needs. */
TSTOP_MUST_USE tstop_status tstop_spec_order_formulas(tstop_spec *spec, tstop_error *err);
/* Each mode that has input must have it for every feature that it needs. */
TSTOP_MUST_USE tstop_status tstop_spec_check_files(const tstop_spec *spec, tstop_error *err);
/* Builds as much of the graph as is known without the data files, to find its errors. */
TSTOP_MUST_USE tstop_status tstop_spec_check_graph(const tstop_spec *spec, tstop_error *err);
/* These find misspelt keys that would pass for a name of the user's own. */
TSTOP_MUST_USE tstop_status tstop_spec_check_params_used(const tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_check_features_used(const tstop_spec *spec, tstop_error *err);

tstop_model_fn tstop_spec_model_fn;

/* Sets `folder`: to `given`, or else to the file's own. */
TSTOP_MUST_USE tstop_status tstop_spec_find_folder(tstop_spec *spec, const char *given, tstop_error *err);
/* Makes a path absolute, and lists it among the spec's. A NULL `folder` is the working directory. */
TSTOP_MUST_USE tstop_status tstop_spec_add_path(tstop_spec *spec, const char *folder, const char *path,
                                                tstop_spec_access access, const char **out, tstop_error *err);
/* The same for a value of the document, which may be NULL. */
TSTOP_MUST_USE tstop_status tstop_spec_read_path(tstop_spec *spec, const tstop_json *json,
                                                 tstop_spec_access access, const char **out,
                                                 tstop_error *err);
/* Sets the input's `folder`. */
TSTOP_MUST_USE tstop_status tstop_spec_read_folder(tstop_spec *spec, const tstop_json *json,
                                                   tstop_error *err);

/* Reads the keys "train", "eval" and "predict" of an object, or a lone path as the first. */
TSTOP_MUST_USE tstop_status tstop_spec_read_files(tstop_spec *spec, const tstop_json *json,
                                                  tstop_strings files[TSTOP_MODE_COUNT], tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_feature(tstop_spec *spec, const tstop_json *json,
                                                    tstop_spec_feature *feature, tstop_error *err);
/* The key that holds a mode's files. */
const char *tstop_mode_key(tstop_mode mode);
/* Each fails if data, or a built dataset, stands where the input should be described. */
TSTOP_MUST_USE tstop_status tstop_spec_check_input_described(const tstop_document *document,
                                                             tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_check_feature_described(const tstop_document *document,
                                                               const tstop_json *feature, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_check_files_described(const tstop_document *document,
                                                             const tstop_json *files, tstop_error *err);

TSTOP_MUST_USE tstop_status tstop_spec_read_record_counts(tstop_spec *spec, tstop_error *err);
/* Draws the features that `is_read` marks. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_spec_open_synthetic(const tstop_spec *spec, tstop_mode mode,
                                                      const bool *is_read, const tstop_batching *batching,
                                                      tstop_dataset **out, tstop_error *err);

TSTOP_MUST_USE tstop_status tstop_formula_read(const tstop_document *document, const tstop_json *json,
                                               tstop_arena *arena, tstop_formula *out, tstop_error *err);
/* The same for one of the spec's own file. */
TSTOP_MUST_USE tstop_status tstop_spec_read_formula(tstop_spec *spec, const tstop_json *json,
                                                    tstop_formula *out, tstop_error *err);
/* Finds the formula with that key. The error names `owner`, at `offset`. */
TSTOP_MUST_USE tstop_status tstop_spec_find_formula(const tstop_spec *spec, const char *key,
                                                    const char *owner, size_t offset, size_t *symbol,
                                                    tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_role(tstop_spec *spec, tstop_role role, const tstop_json *json,
                                                 tstop_error *err);
/* NULL if there is none. */
const tstop_output *tstop_spec_output(const tstop_spec *spec, tstop_role role, const char *name);

/* `offset` is where the key stands. */
TSTOP_MUST_USE tstop_status tstop_spec_check_key(const tstop_document *document, const char *key,
                                                 bool allows_slashes, size_t offset, tstop_error *err);
/* Whether a formula can write the name without backticks. */
bool tstop_spec_is_identifier(const char *name);
/* Checks the name, and adds a copy of the symbol. */
TSTOP_MUST_USE tstop_status tstop_spec_declare(tstop_spec *spec, const tstop_symbol *symbol,
                                               tstop_error *err);
/* Fails with the nearest name, and says nothing of the place. */
TSTOP_MUST_USE tstop_status tstop_spec_find(const tstop_spec *spec, const char *name, size_t *symbol,
                                            tstop_error *err);
/* Whether the tree is the name `np` or `numpy`, and the spec has not taken that name. */
bool tstop_spec_is_numpy(const tstop_spec *spec, const tstop_expr *tree);
/* The same for `training`. */
bool tstop_spec_is_training(const tstop_spec *spec, const tstop_expr *tree);
/* The modes in which an item of the tree is built, as far as `if training` decides that. */
unsigned tstop_spec_branch_modes(const tstop_spec *spec, const tstop_expr *tree, size_t item);
/* pi, inf, float32 and the like. */
TSTOP_MUST_USE bool tstop_spec_constant(const char *name, tstop_operand *out);
void tstop_spec_offer_constants(tstop_nearest *nearest);

bool tstop_spec_is_setting(const char *name);
static inline int64_t tstop_spec_setting(const tstop_spec *spec, tstop_setting setting) {
    return (int64_t)spec->symbols[setting].value.number;
}

/* Adds the place of a formula's byte to the message, and a caret. Returns the error's status. */
static inline tstop_status tstop_formula_blame(const tstop_formula *formula, size_t offset,
                                               tstop_error *err) {
    const tstop_document *document = formula->document;
    size_t index = offset > formula->lead ? offset - formula->lead : 0;
    tstop_document_locate(document, tstop_document_string_offset(document, formula->json, index), err);
    tstop_expr_point(formula->text, offset, err);
    return tstop_error_status(err);
}

#endif
