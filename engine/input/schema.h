/* Which stored values make which features: the files, and a converter for each feature. */
#ifndef ENGINE_INPUT_SCHEMA_H
#define ENGINE_INPUT_SCHEMA_H

#include "engine/input/convert.h"
#include "engine/input/file_set.h"

typedef struct {
    tstop_converter converter;
    size_t set, first_value; /* where its columns are among the sets, and among a record's values */
} tstop_input_binding;

/* Once it is open, it does not change, and any thread may read it. */
typedef struct {
    tstop_arena arena;
    tstop_landmarks landmarks; /* the one part that reading changes */
    tstop_file_set *sets;      /* read side by side. Several are all counted */
    size_t set_count;
    tstop_feature_info *features;
    tstop_input_binding *bindings;
    size_t feature_count, value_count;
} tstop_input_schema;

/* Each takes a zeroed schema, which the caller releases even after a failure. */
TSTOP_MUST_USE tstop_status tstop_input_schema_open(tstop_input_schema *schema, const tstop_data *data,
                                                    tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_input_schema_of_memory(tstop_input_schema *schema,
                                                         const tstop_memory_feature *features, size_t count,
                                                         tstop_error *err);
void tstop_input_schema_release(tstop_input_schema *schema);

/* The size of a packed row, or 0 if it varies. */
size_t tstop_input_schema_row_bytes(const tstop_input_schema *schema);

#endif
