/* Where probes connect. docs/protocol.md tells what they may say. */
#ifndef SERVER_SESSIONS_ENDPOINT_H
#define SERVER_SESSIONS_ENDPOINT_H

#include "server/http/peer.h"

/* Its context is the tstop_registry. */
extern const tstop_peer_handlers tstop_probe_endpoint;

#endif
