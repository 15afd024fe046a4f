#include "webui/assets.h"

#include <string.h>

#include "webui/asset_table.h"

const tstop_asset *tstop_asset_find(const char *path) {
    for (size_t i = 0; i < tstop_asset_count; i++) {
        if (strcmp(tstop_assets[i].path, path) == 0) return &tstop_assets[i];
    }
    return NULL;
}
