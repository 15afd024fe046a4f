/* The inside of a spec, and the readers of its parts. Everything lies in the document's arena or points into
 * the document. A spec never changes once loaded, so any number of threads may use it. */
#ifndef ENGINE_SPEC_PARTS_H
#define ENGINE_SPEC_PARTS_H

#include <trainstop/spec.h>

#include "base/names.h"
#include "base/nearest.h"
#include "engine/spec/document.h"
#include "engine/spec/operand.h"

enum { TSTOP_SPEC_MAX_NAMES = 4096, TSTOP_SPEC_MAX_FEATURES = 64, TSTOP_SPEC_MAX_KEY_BYTES = 200 };

/* The params that the engine itself reads. They are the first symbols, in this order. */
typedef enum {
    TSTOP_SETTING_BATCH_SIZE,
    TSTOP_SETTING_DTYPE,
    TSTOP_SETTING_EPOCHS,
    TSTOP_SETTING_EVAL_BATCH_SIZE,
    TSTOP_SETTING_EVALUATE_EVERY,
    TSTOP_SETTING_LEARNING_RATE,
    TSTOP_SETTING_MAX_STEPS,
    TSTOP_SETTING_SEED,
    TSTOP_SETTING_SHUFFLE,
    TSTOP_SETTING_COUNT,
} tstop_setting;

typedef struct {
    const char *name;
    const char *paths[2]; /* absolute, by tstop_mode; NULL where there is no file */
    tstop_conversion as;
    int64_t classes; /* synthetic values are integers below it, or floats if it is 0 */
    tstop_type type; /* of a batch; zeroed if only the file can tell */
} tstop_spec_feature;

typedef struct {
    const tstop_json *json;
    const char *text;
    const tstop_expr *tree;
} tstop_formula;

typedef enum { TSTOP_SYMBOL_PARAM, TSTOP_SYMBOL_FEATURE, TSTOP_SYMBOL_FORMULA } tstop_symbol_kind;

/* A name that formulas can use. */
typedef struct {
    tstop_symbol_kind kind;
    const char *name;
    const tstop_json *json; /* NULL for a setting that the file leaves out */
    bool is_used;
    tstop_operand value;
    const tstop_spec_feature *feature;
    tstop_formula formula;
} tstop_symbol;

struct tstop_spec {
    tstop_document document;
    const char *name;
    tstop_dtype float_type;

    tstop_symbol *symbols;
    size_t symbol_count;
    tstop_names names; /* to indexes of symbols; a formula also goes by its whole key */

    const tstop_json *input;
    bool is_synthetic;
    int64_t records[2]; /* of synthetic input, by tstop_mode */
    tstop_spec_feature *features;
    size_t feature_count;
    const char **files;
    size_t file_count;

    size_t *order; /* the formulas' symbols, each after those that it uses */
    size_t formula_count;
    size_t loss, metrics[TSTOP_MAX_METRICS], metric_count; /* symbols */
    tstop_formula optimizer;
};

/* Each reads its own keys of the document, and needs those before it. */
TSTOP_MUST_USE tstop_status tstop_spec_read_params(tstop_spec *spec, const char *const *overrides,
                                                   size_t override_count, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_input(tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_read_model(tstop_spec *spec, tstop_error *err);
/* Finds what each formula uses, and from that the order. */
TSTOP_MUST_USE tstop_status tstop_spec_order_formulas(tstop_spec *spec, tstop_error *err);
/* Builds as much of the graph as is known without the data files, to find its errors. */
TSTOP_MUST_USE tstop_status tstop_spec_check_graph(const tstop_spec *spec, tstop_error *err);
/* These find misspelt keys that would pass for a name of the user's own. */
TSTOP_MUST_USE tstop_status tstop_spec_check_params_used(const tstop_spec *spec, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_spec_check_features_used(const tstop_spec *spec, tstop_error *err);

tstop_model_fn tstop_spec_model_fn;

/* Checks the name, and adds a copy of the symbol. */
TSTOP_MUST_USE tstop_status tstop_spec_declare(tstop_spec *spec, const tstop_symbol *symbol,
                                               tstop_error *err);
/* Fails with the nearest name, and says nothing of the place. */
TSTOP_MUST_USE tstop_status tstop_spec_find(const tstop_spec *spec, const char *name, size_t *symbol,
                                            tstop_error *err);
/* Whether the tree is the name `np` or `numpy`, and the spec has not taken that name. */
bool tstop_spec_is_numpy(const tstop_spec *spec, const tstop_expr *tree);
/* pi, inf, float32 and the like. */
TSTOP_MUST_USE bool tstop_spec_constant(const char *name, tstop_operand *out);
void tstop_spec_offer_constants(tstop_nearest *nearest);

bool tstop_spec_is_setting(const char *name);
static inline int64_t tstop_spec_setting(const tstop_spec *spec, tstop_setting setting) {
    return (int64_t)spec->symbols[setting].value.number;
}

/* Adds the place of a formula's byte to the message, and a caret. Returns the error's status. */
static inline tstop_status tstop_formula_blame(const tstop_spec *spec, const tstop_formula *formula,
                                               size_t offset, tstop_error *err) {
    const tstop_document *document = &spec->document;
    tstop_document_locate(document, tstop_document_string_offset(document, formula->json, offset), err);
    tstop_expr_point(formula->text, offset, err);
    return tstop_error_status(err);
}

#endif
