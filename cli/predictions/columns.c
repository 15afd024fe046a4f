#include "predictions/columns.h"

#include <string.h>

static tstop_shape row_shape(const tstop_tensor *values) {
    const tstop_shape *whole = &values->type.shape;
    tstop_shape shape = {.rank = whole->rank - 1};
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = whole->dims[axis + 1];
    return shape;
}

static void add(cli_columns *columns, const char *name, tstop_tensor values, tstop_strings words) {
    cli_column *column = &columns->items[columns->count++];
    tstop_shape shape = columns->rows_before ? column->row_shape : row_shape(&values);
    *column = (cli_column){name, values, words, shape};
}

/* It makes way for a prediction of the same name. */
static void add_origin(cli_columns *columns, const tstop_predictor *predictor, const char *name,
                       int64_t *values, tstop_strings words) {
    size_t count;
    const tstop_prediction *keys = tstop_predictor_keys(predictor, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(keys[i].name, name) == 0) return;
    add(columns, name, (tstop_tensor){{TSTOP_I64, TSTOP_SHAPE((int64_t)columns->rows)}, values}, words);
}

static tstop_status add_origins(cli_columns *columns, const tstop_predictor *predictor,
                                const tstop_origin *origins, tstop_error *err) {
    const tstop_dataset *input = tstop_predictor_input(predictor);
    if (columns->rows_before == 0) {
        const char *first = tstop_dataset_file(input, origins[0].file),
                   *own = tstop_dataset_record_file(input, &origins[0]);
        /* Not strcmp: a lone picture is its own record, under the same path. */
        columns->records_are_files = own != first;
        columns->names_files = columns->records_are_files || tstop_dataset_file(input, 1);
        columns->names_lines = origins[0].line > 0;
    }
    size_t rows = columns->rows;
    int64_t *places = tstop_arena_new(&columns->arena, int64_t, rows);
    int64_t *positions = tstop_arena_new(&columns->arena, int64_t, rows);
    const char **files = tstop_arena_new(&columns->arena, const char *, rows);
    if (!places || !positions || !files) return tstop_fail_no_memory(err);
    for (size_t row = 0; row < rows; row++) {
        places[row] = columns->names_lines ? origins[row].line : origins[row].record;
        positions[row] = (int64_t)row;
        files[row] = tstop_dataset_record_file(input, &origins[row]);
    }
    if (columns->names_files) add_origin(columns, predictor, "file", positions, (tstop_strings){files, rows});
    if (!columns->records_are_files)
        add_origin(columns, predictor, columns->names_lines ? "line" : "record", places, (tstop_strings){0});
    return TSTOP_OK;
}

tstop_status cli_columns_fill(cli_columns *columns, const tstop_spec *spec, const tstop_predictor *predictor,
                              const tstop_predicted *batch, tstop_error *err) {
    tstop_arena_release(&columns->arena);
    columns->rows_before += columns->rows;
    columns->rows = batch->rows;
    columns->count = 0;
    TSTOP_TRY(add_origins(columns, predictor, batch->origins, err));
    columns->origin_count = columns->count;
    size_t count;
    const tstop_prediction *keys = tstop_predictor_keys(predictor, &count);
    for (size_t i = 0; i < count; i++) {
        tstop_strings words = {0};
        words.items = tstop_spec_vocabulary(spec, keys[i].name, &words.count);
        add(columns, keys[i].name, batch->tensors[i], words.items ? words : (tstop_strings){0});
    }
    return TSTOP_OK;
}

tstop_status cli_columns_check_shapes(const cli_columns *columns, tstop_error *err) {
    for (size_t i = 0; i < columns->count; i++) {
        const cli_column *column = &columns->items[i];
        tstop_shape now = row_shape(&column->values);
        if (!tstop_shape_equal(&now, &column->row_shape))
            return tstop_fail(
                err, TSTOP_INVALID,
                "the rows of %s have the shape %s in one batch and %s in another. Use --format jsonl",
                column->name, tstop_shape_format(&column->row_shape).text, tstop_shape_format(&now).text);
    }
    return TSTOP_OK;
}
