#include "convert/sink.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

tstop_status cli_sink_open(cli_sink *sink, const char *path, const tstop_wordpiece *wordpiece,
                           tstop_error *err) {
    *sink = (cli_sink){.wordpiece = wordpiece};
    TSTOP_TRY(cli_outfile_open(&sink->file, path, err));
    if (!path) return TSTOP_OK;
    const char *ending = strrchr(path, '.');
    tstop_compression compression =
        ending && strcasecmp(ending, ".gz") == 0 ? TSTOP_GZIP : TSTOP_UNCOMPRESSED;
    const tstop_text *written = sink->file.part.length ? &sink->file.part : &sink->file.path;
    TSTOP_TRY(tstop_tfrecord_create(written->bytes, compression, &sink->writer, err));
    return tstop_example_new(&sink->example, err);
}

static void append_token(cli_sink *sink, int64_t id) {
    json_t *piece = json_string(tstop_wordpiece_piece(sink->wordpiece, id));
    char *quoted = json_dumps(piece, JSON_ENCODE_ANY);
    sink->line.failed |= !quoted;
    if (quoted) tstop_text_append(&sink->line, quoted);
    free(quoted);
    json_decref(piece);
}

static tstop_status print_record(cli_sink *sink, const cli_record *record, tstop_error *err) {
    tstop_text *line = &sink->line;
    tstop_text_truncate(line, 0);
    tstop_text_append(line, "{\"tokens\": [");
    for (size_t i = 0; i < record->used; i++) {
        if (i > 0) tstop_text_append(line, ", ");
        append_token(sink, record->features[0].values[i]);
    }
    for (size_t i = 0; i < record->count; i++) {
        const cli_feature *feature = &record->features[i];
        tstop_text_format(line, "], \"%s\": [", feature->name);
        for (size_t k = 0; k < feature->count && k < record->used; k++)
            tstop_text_format(line, "%s%" PRId64, k ? ", " : "", feature->values[k]);
    }
    tstop_text_append(line, "]}\n");
    TSTOP_TRY(tstop_text_status(line, err));
    return cli_outfile_write(&sink->file, line->bytes, line->length, err);
}

tstop_status cli_sink_take(void *state, const cli_record *record, tstop_error *err) {
    cli_sink *sink = state;
    if (!sink->writer) return print_record(sink, record, err);
    tstop_example_clear(sink->example);
    for (size_t i = 0; i < record->count; i++) {
        const cli_feature *feature = &record->features[i];
        tstop_example_add_ints(sink->example, feature->name, feature->values, feature->count);
    }
    return tstop_tfrecord_write_example(sink->writer, sink->example, err);
}

tstop_status cli_sink_keep(cli_sink *sink, tstop_error *err) {
    if (sink->writer) TSTOP_TRY(tstop_tfrecord_finish(sink->writer, err));
    return cli_outfile_keep(&sink->file, err);
}

void cli_sink_release(cli_sink *sink) {
    tstop_tfrecord_writer_free(sink->writer);
    tstop_example_free(sink->example);
    tstop_text_release(&sink->line);
    cli_outfile_release(&sink->file);
}
