/* <trainstop/run_config.h>: how an estimator runs, saves and logs. The names are TensorFlow's, and a field
 * left out has TensorFlow's default. */
#ifndef TRAINSTOP_RUN_CONFIG_H
#define TRAINSTOP_RUN_CONFIG_H

#include <trainstop/tensor.h>

/* For an interval: never. For keep_checkpoint_max: never delete one. */
#define TSTOP_NEVER (-1)

typedef struct {
    /* One pool serves both, and has as many threads as the larger. Both 0: as many as the process may use. */
    int intra_op_parallelism_threads, inter_op_parallelism_threads;
    bool allow_soft_placement; /* a node pinned to an absent device runs on the CPU, and is not an error */
    bool log_device_placement;
} tstop_session_config;

typedef struct {
    const char *model_dir; /* NULL to keep the state in memory and write nothing */
    uint64_t tf_random_seed;
    int64_t save_summary_steps; /* 100 */
    /* Give one of the two; 600 seconds otherwise. TSTOP_NEVER turns checkpoints off, the last one too. */
    double save_checkpoints_secs;
    int64_t save_checkpoints_steps;
    int64_t keep_checkpoint_max;          /* 5 */
    double keep_checkpoint_every_n_hours; /* 10000 */
    int64_t log_step_count_steps;         /* 100 */
    /* NULL for allow_soft_placement alone. One that is given replaces that. */
    const tstop_session_config *session_config;
    /* These two are checked, and act only between several ranks. */
    double session_creation_timeout_secs;      /* 7200 */
    double experimental_max_worker_delay_secs; /* 60 */
    tstop_dtype float_type;                    /* float32 */
} tstop_run_config;

#endif
