/* The model specs that a server can offer to start. */
#ifndef SERVER_SESSIONS_CATALOG_H
#define SERVER_SESSIONS_CATALOG_H

#include "server/sessions/registry.h"

/* Yields the `specs` of spec.list. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_catalog_list(const tstop_registry *registry, json_t **out,
                                               tstop_error *err);

#endif
