/* <trainstop/events.h>: summaries, and the event files in which TensorBoard reads them.
 *
 *     tstop_summary_scalar(g, "accuracy", accuracy);      // in model_fn
 *     tstop_summary_histogram(g, "hidden/activations", hidden);
 *
 * The Estimator writes them to the model_dir, with the loss and the graph. */
#ifndef TRAINSTOP_EVENTS_H
#define TRAINSTOP_EVENTS_H

#include <trainstop/metrics.h>

/* Each declares a summary, which is computed only in the steps that save it. A tag can be used once. */

/* `value` has one element. */
#define tstop_summary_scalar(g, tag, value) tstop_summary_scalar_at((g), TSTOP_HERE, (tag), (value))
void tstop_summary_scalar_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value);

/* Of the finite elements. */
#define tstop_summary_histogram(g, tag, value) tstop_summary_histogram_at((g), TSTOP_HERE, (tag), (value))
void tstop_summary_histogram_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value);

/* The first `limit` images (0 for 3) of (images, height, width), or of (images, height, width, channels) with
 * 1 to 4 channels. uint8 is shown as it is, and other dtypes are scaled image by image. */
#define tstop_summary_images(g, tag, value, limit) \
    tstop_summary_images_at((g), TSTOP_HERE, (tag), (value), (limit))
void tstop_summary_images_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value,
                             int limit);

/* A new event file. One thread at a time may use it. Summaries must never cost a job its training, so the
 * first failure to write is logged as a warning, and later events are dropped. */
typedef struct tstop_events tstop_events;

/* Makes the folder if it is missing. The caller closes `*out`. */
TSTOP_MUST_USE tstop_status tstop_events_open(const char *folder, tstop_events **out, tstop_error *err);
void tstop_events_close(tstop_events *events); /* Accepts NULL. */

/* Each of these accepts NULL for `events`, and then does nothing. An event is in the file on return. */

/* Training starts at `step`: TensorBoard drops what earlier files of the folder hold from there on. */
void tstop_events_start(tstop_events *events, int64_t step);
void tstop_events_graph(tstop_events *events, const tstop_graph *g);
void tstop_events_scalar(tstop_events *events, int64_t step, const char *tag, double value);
void tstop_events_histogram(tstop_events *events, int64_t step, const char *tag, const tstop_tensor *tensor);
/* `tensor` and `limit` are as for tstop_summary_images. The tags are TAG/image/0, TAG/image/1, ... */
void tstop_events_images(tstop_events *events, int64_t step, const char *tag, const tstop_tensor *tensor,
                         int limit);
/* A scalar for each metric, at the evaluation's step. */
void tstop_events_evaluation(tstop_events *events, const tstop_evaluation *evaluation);

#endif
