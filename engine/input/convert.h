/* From stored values to the rows of a batch, in two stages. Packing checks a record and keeps it in its
 * smallest form. Feeding cannot meet a bad value, and does what makes it larger: widening, scaling, one-hot,
 * padding to the longest. */
#ifndef ENGINE_INPUT_CONVERT_H
#define ENGINE_INPUT_CONVERT_H

#include "engine/input/rows.h"
#include "engine/input/vocabulary.h"

typedef struct {
    const char *key;
    const tstop_stored_feature *stored; /* NULL if a format without a schema did not show it */
    size_t length;                      /* its share of a record's elements */
} tstop_column;

/* The caller sets `columns` and `column_count`, and tstop_converter_init the rest. */
typedef struct {
    tstop_column *columns;
    size_t column_count;
    tstop_conversion as; /* its lists are in the arena, with `mean` and `std` at full length */
    tstop_vocabulary vocabulary;
    tstop_strings class_names;
    bool has_words;
    bool varies;    /* a row has its own number of elements, which is packed before them */
    size_t length;  /* a record's elements; if it varies, those of one step of its first dimension */
    size_t classes; /* 0 unless it is one-hot */
    tstop_dtype packed;
    uint64_t pad;   /* one packed element */
    tstop_type fed; /* of a batch */
} tstop_converter;

/* `is_vector` is for a feature with `columns`. The caller releases the converter, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_converter_init(tstop_converter *converter, const tstop_conversion *as,
                                                 bool is_vector, const tstop_data_format *format,
                                                 tstop_arena *arena, tstop_error *err);
void tstop_converter_release(tstop_converter *converter);

/* The last step of tstop_converter_init: packs the pad value. */
TSTOP_MUST_USE tstop_status tstop_convert_plan_pad(tstop_converter *converter, tstop_error *err);

/* Adds the feature to the row that is being made, from a value for each column. After a failure `*column` is
 * the one at fault. Any thread may call it. */
TSTOP_MUST_USE tstop_status tstop_convert_pack(const tstop_converter *converter,
                                               const tstop_stored_value *values, tstop_rows *rows,
                                               tstop_text *scratch, size_t *column, tstop_error *err);

/* Fills a batch's tensor from `count` rows. `parts` points at this feature in each, and is moved past it. The
 * tensor owns `*capacity` bytes, and grows as needed. */
TSTOP_MUST_USE tstop_status tstop_convert_feed(const tstop_converter *converter, const uint8_t **parts,
                                               size_t count, tstop_tensor *tensor, size_t *capacity,
                                               tstop_error *err);

#endif
