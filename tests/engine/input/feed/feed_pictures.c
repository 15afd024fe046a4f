/* feed_pictures PATH HEIGHT WIDTH CHANNELS: prints what a dataset feeds, for test_images.py to hold against
 * Pillow. Each feature is a line with its name and shape, and then its values as doubles. */
#include <stdio.h>
#include <stdlib.h>

#include <trainstop/dataset.h>

static tstop_status print_batch(tstop_dataset *dataset, tstop_error *err) {
    tstop_batch batch;
    TSTOP_TRY(tstop_dataset_next(dataset, &batch, err));
    size_t count;
    const tstop_feature_info *features = tstop_dataset_features(dataset, &count);
    for (size_t i = 0; i < count; i++) {
        const tstop_tensor *tensor = &batch.tensors[i];
        (void)printf("%s %s\n", features[i].name, tstop_shape_format(&tensor->type.shape).text);
        for (size_t k = 0; k < tstop_shape_count(&tensor->type.shape); k++)
            (void)fwrite(&(double){tstop_tensor_get(tensor, k)}, sizeof(double), 1, stdout);
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? TSTOP_OK : tstop_fail(err, TSTOP_IO, "cannot print");
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    tstop_data data = {
        .files = TSTOP_STRINGS(argv[1]),
        .options.images = {strtoll(argv[2], NULL, 10), strtoll(argv[3], NULL, 10),
                           strtoll(argv[4], NULL, 10)},
    };
    tstop_dataset *dataset;
    tstop_error err;
    tstop_status status = tstop_dataset_open(&data, &(tstop_batching){0}, &dataset, &err);
    if (status == TSTOP_OK) status = print_batch(dataset, &err);
    tstop_dataset_free(dataset);
    if (status != TSTOP_OK) (void)fprintf(stderr, "%s\n", err.message);
    return status != TSTOP_OK;
}
