/* From stored records to the rows of a batch. */
#ifndef ENGINE_INPUT_CONVERT_H
#define ENGINE_INPUT_CONVERT_H

#include <trainstop/dataset.h>

typedef struct {
    tstop_tensor stored;  /* borrowed; the first dimension counts the records */
    size_t record_length; /* in stored elements */
    tstop_type fed;       /* of a batch */
    double divisor;
    size_t classes; /* 0 unless it is one-hot */
} tstop_converter;

/* Checks the conversion against every record, so that converting cannot fail. */
TSTOP_MUST_USE tstop_status tstop_converter_init(tstop_converter *converter, const tstop_tensor *stored,
                                                 const tstop_conversion *as, tstop_error *err);

void tstop_convert_record(const tstop_converter *converter, size_t record, const tstop_tensor *batch,
                          size_t row);

#endif
