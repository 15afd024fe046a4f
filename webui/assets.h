/* The web UI's files, built into the program. They are constants: any thread may read them, and nobody frees
 * them. */
#ifndef TSTOP_WEBUI_ASSETS_H
#define TSTOP_WEBUI_ASSETS_H

#include <stddef.h>

typedef struct {
    /* With no leading slash: "index.html". Those under "assets/" have a hash of their bytes in the name. */
    const char *path;
    const char *content_type;
    const unsigned char *bytes;
    size_t size;
    /* The same, as gzip. */
    const unsigned char *gzipped;
    size_t gzipped_size;
} tstop_asset;

/* Returns NULL if there is no such file. */
const tstop_asset *tstop_asset_find(const char *path);

#endif
