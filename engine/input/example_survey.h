/* Finds out which features a TFRecord file holds, by reading it: a tf.Example has no schema. */
#ifndef ENGINE_INPUT_EXAMPLE_SURVEY_H
#define ENGINE_INPUT_EXAMPLE_SURVEY_H

#include "engine/input/source.h"
#include "engine/input/stream.h"

/* Sets the layout's features, sorted by name, in `arena`. Records of another kind, such as events, have none.
 * Unless it `is_thorough`, it looks only at the first records, and leaves a bad one after the first to
 * whoever reads it. It leaves the stream anywhere. */
TSTOP_MUST_USE tstop_status tstop_example_survey(tstop_stream *stream, bool is_thorough, tstop_arena *arena,
                                                 tstop_source_layout *layout, tstop_error *err);

#endif
