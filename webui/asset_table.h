/* The table that cmake/embed.cmake writes from the built page. Private to webui/. */
#ifndef TSTOP_WEBUI_ASSET_TABLE_H
#define TSTOP_WEBUI_ASSET_TABLE_H

#include "webui/assets.h"

extern const tstop_asset tstop_assets[];
extern const size_t tstop_asset_count;

#endif
