/* A warm start's expressions, compiled: which variables it selects, and their names in the file. */
#ifndef ENGINE_CHECKPOINT_NAME_MAP_H
#define ENGINE_CHECKPOINT_NAME_MAP_H

#include <trainstop/warm_start.h>

#include "base/text.h"
#include "engine/pattern.h"

typedef struct {
    tstop_pattern *pattern;
    bool has_matched;
} tstop_name_matcher;

typedef struct {
    const tstop_warm_start *settings; /* borrowed */
    tstop_name_matcher *selectors, *rules;
} tstop_name_map;

/* Release the map even after a failure. */
TSTOP_MUST_USE tstop_status tstop_name_map_init(tstop_name_map *map, const tstop_warm_start *settings,
                                                tstop_error *err);
void tstop_name_map_release(tstop_name_map *map);

TSTOP_MUST_USE tstop_status tstop_name_map_selects(tstop_name_map *map, const char *variable,
                                                   bool *is_selected, tstop_error *err);
/* Appends the variable's name in the file to `source`. */
TSTOP_MUST_USE tstop_status tstop_name_map_apply(tstop_name_map *map, const char *variable,
                                                 tstop_text *source, bool *is_transposed, tstop_error *err);
/* An expression that has matched nothing is likely a mistake, though a graph for one mode may lack a part. */
void tstop_name_map_warn_of_unused(const tstop_name_map *map);

#endif
