/* Where records go: a TFRecord file that appears whole or not at all, or JSON lines on standard output. */
#ifndef CLI_CONVERT_SINK_H
#define CLI_CONVERT_SINK_H

#include "convert/records.h"
#include "outfile.h"

typedef struct {
    const tstop_wordpiece *wordpiece;
    cli_outfile file;
    tstop_tfrecord_writer *writer;
    tstop_example *example;
    tstop_text line;
} cli_sink;

/* A NULL path stands for standard output. Release the sink after a failure too. */
TSTOP_MUST_USE tstop_status cli_sink_open(cli_sink *sink, const char *path, const tstop_wordpiece *wordpiece,
                                          tstop_error *err);
/* `state` is the sink. */
cli_record_fn cli_sink_take;
TSTOP_MUST_USE tstop_status cli_sink_keep(cli_sink *sink, tstop_error *err);
void cli_sink_release(cli_sink *sink);

#endif
