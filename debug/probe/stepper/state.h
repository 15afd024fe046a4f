/* What the stepper's files share. stepper.c moves through the run, requests.c takes the server's orders while
 * it is held, and report.c says where it stands. For the job's thread. */
#ifndef DEBUG_PROBE_STEPPER_STATE_H
#define DEBUG_PROBE_STEPPER_STATE_H

#include "debug/probe/probe.h"
#include "engine/node.h"
#include "engine/stepping.h"

/* What the Resume that ended the last stop asked for, beside its mode. */
typedef struct {
    int64_t position;
    const char *who, *expression; /* in `arena` */
    tstop_arena arena;
} tstop_stepper_order;

/* What came of it. */
typedef struct {
    uint64_t began; /* on the engine's clock */
    tstop_value injected;
    uint32_t withdrawn;
    tstop_error problem; /* its status is TSTOP_OK if there was none */
} tstop_stepper_move;

struct tstop_stepper {
    tstop_probe *probe;
    tstop_run *run;
    Tstop__Incident *incident; /* the run's, until an injection may have repaired it */
    tstop_upload upload;
    tstop_stepper_order order;
    tstop_stepper_move move;
};

/* The message lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_stepper_describe(const tstop_stepper *stepper, tstop_arena *arena,
                                                   Tstop__Stepper **out, tstop_error *err);

#endif
