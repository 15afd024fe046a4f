/* The binary version of CIFAR-10 and CIFAR-100. A record is its label, or its coarse and fine labels, and
 * then a red, a green and a blue plane. It is served with the channels last. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "engine/input/source.h"
#include "engine/input/stream.h"

enum {
    SIDE = 32,
    CHANNELS = 3,
    PLANE = SIDE * SIDE,
    IMAGE_BYTES = PLANE * CHANNELS,
    MAX_NAMES_BYTES = 65536
};

typedef struct {
    const char *name, *names_file;
    size_t classes, place;
} label_kind;

static const label_kind labels_of_10[] = {{"label", "batches.meta.txt", 10, 0}};
static const label_kind labels_of_100[] = {{"label", "fine_label_names.txt", 100, 1},
                                           {"coarse_label", "coarse_label_names.txt", 20, 0}};

typedef struct {
    const tstop_source_request *request;
    tstop_stream *stream;
    const label_kind *labels;
    size_t label_count; /* also the bytes before the image */
    tstop_stored_feature features[3];
    tstop_arena arena; /* owns the classes' names */
    uint8_t record[2 + IMAGE_BYTES];
} cifar_reader;

static bool cifar_recognises(const char *path, const uint8_t *head, size_t length) {
    const char *ending = strrchr(path, '.');
    struct stat about;
    if (!head || length < IMAGE_BYTES || !ending || strcasecmp(ending, ".bin") != 0 ||
        stat(path, &about) != 0)
        return false;
    return (about.st_size % (IMAGE_BYTES + 1) == 0 && head[0] < 10) ||
           (about.st_size % (IMAGE_BYTES + 2) == 0 && head[0] < 20);
}

/* The archive has a list of names beside its data. Without one the classes go by their numbers. */
static tstop_status read_class_names(cifar_reader *reader, const label_kind *label, tstop_strings *out,
                                     tstop_error *err) {
    const char *path = reader->request->path, *slash = strrchr(path, '/');
    const char *file = tstop_arena_format(&reader->arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path,
                                          label->names_file);
    const char **names = tstop_arena_new(&reader->arena, const char *, label->classes + 1);
    if (!file || !names) return tstop_fail_no_memory(err);
    struct stat about;
    if (lstat(file, &about) != 0 || !S_ISREG(about.st_mode)) return TSTOP_OK;
    tstop_text text = {0};
    tstop_status status = tstop_file_read(file, MAX_NAMES_BYTES, &text, err);
    char *rest = status == TSTOP_OK ? tstop_arena_strdup(&reader->arena, tstop_text_string(&text)) : NULL;
    tstop_text_release(&text);
    if (!rest) return status == TSTOP_OK ? tstop_fail_no_memory(err) : status;
    size_t count = 0;
    while (count <= label->classes && (names[count] = strtok_r(rest, "\r\n", &rest)) != NULL) count++;
    if (count == label->classes) *out = (tstop_strings){names, count};
    return TSTOP_OK;
}

static tstop_status choose_variant(cifar_reader *reader, tstop_error *err) {
    uint64_t size = tstop_stream_stored_size(reader->stream);
    int64_t classes = reader->request->options->cifar.classes;
    if (classes != 0 && classes != 10 && classes != 100)
        return tstop_fail(err, TSTOP_INVALID, "CIFAR has 10 or 100 classes, not %" PRId64, classes);
    if (tstop_stream_is_compressed(reader->stream))
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "it is compressed. Unpack the archive, and give its .bin files");
    bool fits_10 = classes != 100 && size % (IMAGE_BYTES + 1) == 0,
         fits_100 = classes != 10 && size % (IMAGE_BYTES + 2) == 0;
    if (fits_10 && fits_100 && size > 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "its size fits both CIFAR-10 and CIFAR-100. Set the option \"classes\"");
    if (!fits_10 && !fits_100)
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "its %" PRIu64
            " bytes are not whole records, which take 3,073 in CIFAR-10 and 3,074 in CIFAR-100. "
            "Fetch the binary version, not the Python one",
            size);
    reader->labels = fits_10 ? labels_of_10 : labels_of_100;
    reader->label_count = fits_10 ? 1 : 2;
    return TSTOP_OK;
}

static tstop_status cifar_open(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                               tstop_error *err) {
    cifar_reader *reader = *out = calloc(1, sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    reader->request = request;
    TSTOP_TRY(tstop_stream_open(request->path, &reader->stream, err));
    tstop_stream_use_landmarks(reader->stream, request->landmarks);
    TSTOP_TRY(choose_variant(reader, err));
    reader->features[0] =
        (tstop_stored_feature){.name = "image", .type = {TSTOP_U8, TSTOP_SHAPE(SIDE, SIDE, CHANNELS)}};
    for (size_t i = 0; i < reader->label_count; i++) {
        reader->features[1 + i] =
            (tstop_stored_feature){.name = reader->labels[i].name, .type.dtype = TSTOP_U8};
        TSTOP_TRY(read_class_names(reader, &reader->labels[i], &reader->features[1 + i].class_names, err));
    }
    uint64_t count = tstop_stream_stored_size(reader->stream) / (reader->label_count + IMAGE_BYTES);
    *layout = (tstop_source_layout){.features = reader->features,
                                    .feature_count = 1 + reader->label_count,
                                    .record_count = (int64_t)count};
    return TSTOP_OK;
}

static tstop_status cifar_read(void *state, tstop_raw_record *record, tstop_error *err) {
    cifar_reader *reader = state;
    record->origin.offset = (int64_t)tstop_stream_offset(reader->stream);
    record->is_end = tstop_stream_offset(reader->stream) == tstop_stream_stored_size(reader->stream);
    record->bytes = reader->record;
    record->length = record->is_end ? 0 : reader->label_count + IMAGE_BYTES;
    return tstop_stream_read(reader->stream, reader->record, record->length, err);
}

static tstop_status cifar_seek(void *state, const tstop_origin *origin, tstop_error *err) {
    cifar_reader *reader = state;
    return tstop_stream_seek(reader->stream, (uint64_t)origin->record * (reader->label_count + IMAGE_BYTES),
                             err);
}

static tstop_status cifar_decode(const void *state, const tstop_raw_record *record,
                                 tstop_stored_value *values, tstop_text *scratch, tstop_error *err) {
    const cifar_reader *reader = state;
    const uint8_t *bytes = record->bytes, *planes = bytes + reader->label_count;
    uint8_t *image = tstop_scratch_room(scratch, IMAGE_BYTES);
    if (!image) return tstop_fail_no_memory(err);
    for (size_t pixel = 0; pixel < PLANE; pixel++)
        for (size_t channel = 0; channel < CHANNELS; channel++)
            image[pixel * CHANNELS + channel] = planes[channel * PLANE + pixel];
    for (size_t i = 0; i < reader->request->wanted_count; i++) {
        const char *key = reader->request->wanted[i].key;
        if (strcmp(key, "image") == 0)
            values[i] = (tstop_stored_value){.dtype = TSTOP_U8, .count = IMAGE_BYTES, .data = image};
        for (const label_kind *label = reader->labels; label < reader->labels + reader->label_count;
             label++) {
            if (strcmp(key, label->name) != 0) continue;
            if (bytes[label->place] >= label->classes)
                return tstop_fail(
                    err, TSTOP_CORRUPT,
                    "its %s is %d, and there are %zu classes. The file is damaged, or not CIFAR", key,
                    bytes[label->place], label->classes);
            values[i] = (tstop_stored_value){.dtype = TSTOP_U8, .count = 1, .data = bytes + label->place};
        }
    }
    return TSTOP_OK;
}

static void cifar_close(void *state) {
    cifar_reader *reader = state;
    tstop_stream_close(reader->stream);
    tstop_arena_release(&reader->arena);
    free(reader);
}

const tstop_data_format tstop_format_cifar = {.name = "cifar",
                                              .is_counted = true,
                                              .recognises = cifar_recognises,
                                              .open = cifar_open,
                                              .read = cifar_read,
                                              .seek = cifar_seek,
                                              .decode = cifar_decode,
                                              .close = cifar_close};
