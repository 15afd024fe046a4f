/* The pictures in a folder, in an order that is the same on every machine. */
#ifndef ENGINE_INPUT_IMAGES_LIST_H
#define ENGINE_INPUT_IMAGES_LIST_H

#include "engine/input/source.h"

/* A zeroed one is empty and ready. */
typedef struct {
    const char **paths; /* folder by folder, each sorted by bytes */
    size_t count, capacity;
    size_t root_length;   /* what all the paths begin with, with its slash; 0 for a lone file */
    uint64_t fingerprint; /* of the names below the root, and the sizes */
    size_t other_count;   /* pictures of kinds that cannot be read, such as GIF */
    const char *other;    /* the first of those */
    tstop_arena arena;
} tstop_image_list;

/* `path` is a folder, which is searched at every depth, or one picture. Hidden names are passed over. The
 * caller releases the list, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_image_list_fill(tstop_image_list *list, const char *path, tstop_error *err);
void tstop_image_list_release(tstop_image_list *list);

#endif
