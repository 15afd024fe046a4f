/* Datasets are numbered as they are made, so that a new one can be told from one that was made before. */
#ifndef ENGINE_INPUT_SERIAL_H
#define ENGINE_INPUT_SERIAL_H

#include <trainstop/dataset.h>

/* The least number that a dataset made from now on can have. */
uint64_t tstop_dataset_next_serial(void);
uint64_t tstop_dataset_serial(const tstop_dataset *dataset);

#endif
