/* The bundles that a job writes by itself, with or without a server. For the job's thread. */
#ifndef DEBUG_PROBE_BUNDLE_BUNDLE_H
#define DEBUG_PROBE_BUNDLE_BUNDLE_H

#include "debug/probe/probe.h"

/* A folder keeps its first bundle and the latest others, so many in all. */
enum { TSTOP_KEPT_BUNDLES = 10 };

/* Writes the capture as the next bundle-NNNNNN.tsbundle of `folder`, which is made if it is missing, and logs
 * how to open it. Returns the path, which lives as long as the capture. Any trouble, such as a full disk, is
 * logged as a warning: the result is then a bundle that lacks some values, or NULL. */
const char *tstop_probe_bundle(tstop_probe *probe, tstop_run_capture *capture, const char *folder,
                               bool with_weights);

#endif
