/* Reads a schema's files side by side, and packs their records into rows. */
#ifndef ENGINE_INPUT_ROW_READER_H
#define ENGINE_INPUT_ROW_READER_H

#include "engine/input/schema.h"

typedef struct tstop_row_reader tstop_row_reader;

/* It stands at the start, and borrows the schema. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_row_reader_new(const tstop_input_schema *schema, tstop_row_reader **out,
                                                 tstop_error *err);
void tstop_row_reader_free(tstop_row_reader *reader); /* Accepts NULL. */

/* The number of the next record. After a failure it is -1, until a seek. */
int64_t tstop_row_reader_position(const tstop_row_reader *reader);
void tstop_row_reader_seek(tstop_row_reader *reader, const tstop_origin *origin);
bool tstop_row_reader_has_met_compression(const tstop_row_reader *reader);

/* Moves past one record, and shows it as the first set stores it. With `rows` it decodes the record and adds
 * it there: at once or, where several threads share the work, by the next flush. */
TSTOP_MUST_USE tstop_status tstop_row_reader_next(tstop_row_reader *reader, tstop_rows *rows,
                                                  tstop_raw_record *out, tstop_error *err);
/* After a failure, `rows` has those before the bad record. */
TSTOP_MUST_USE tstop_status tstop_row_reader_flush(tstop_row_reader *reader, tstop_error *err);

#endif
