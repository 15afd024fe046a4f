/* A folder of PNG and JPEG files, as a format of the pipeline. A record is a picture, and its label is the
 * name of the subfolder that holds it. The file is read when it is decoded, which several threads may do. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/log.h"
#include "engine/input/images_list.h"
#include "engine/input/picture.h"

enum { SAMPLED_PICTURES = 64 };

typedef struct {
    const tstop_source_request *request;
    tstop_image_list list;
    tstop_picture size;
    const char **classes;
    size_t class_count, class_capacity;
    tstop_stored_feature features[2];
} reader;

static bool recognises(const char *path, const uint8_t *head, size_t length) {
    (void)path;
    return !head || tstop_picture_is_recognised(head, length);
}

static const char *name_of(const reader *r, size_t picture) {
    return r->list.paths[picture] + r->list.root_length;
}

/* It is empty for a picture that lies in no subfolder. */
static tstop_byte_string class_of(const reader *r, size_t picture) {
    const char *name = name_of(r, picture), *slash = r->list.root_length ? strchr(name, '/') : NULL;
    return (tstop_byte_string){name, slash ? (size_t)(slash - name) : 0};
}

static tstop_status list_classes(reader *r, tstop_error *err) {
    tstop_byte_string last = {"", 0};
    for (size_t i = 0; i < r->list.count; i++) {
        tstop_byte_string class = class_of(r, i);
        if (class.length == 0 ||
            (class.length == last.length && memcmp(class.bytes, last.bytes, last.length) == 0))
            continue;
        last = class;
        TSTOP_TRY(tstop_reserve(r->classes, r->class_capacity, r->class_count + 1, err));
        const char *name = tstop_arena_strndup(&r->list.arena, class.bytes, class.length);
        if (!name) return tstop_fail_no_memory(err);
        r->classes[r->class_count++] = name;
    }
    return TSTOP_OK;
}

/* Given ROOT/train/cat/1.png and ROOT/test/cat/2.png, a model would learn to tell "train" from "test". */
static tstop_status refuse_splits(const reader *r, tstop_error *err) {
    static const char *const splits[] = {"train", "training",   "test", "testing", "val",
                                         "valid", "validation", "eval", "dev"};
    size_t best = TSTOP_COUNT(splits);
    const char *part = NULL;
    for (size_t i = 0; i < r->class_count; i++) {
        size_t split = 0;
        while (split < TSTOP_COUNT(splits) && strcasecmp(r->classes[i], splits[split]) != 0) split++;
        if (split == TSTOP_COUNT(splits)) return TSTOP_OK;
        if (split < best) part = r->classes[i];
        best = tstop_size_min(best, split);
    }
    for (size_t i = 0; part && i < r->list.count; i++)
        if (strchr(name_of(r, i), '/') != strrchr(name_of(r, i), '/'))
            return tstop_fail(
                err, TSTOP_INVALID,
                "the subfolders of %s are parts of a data set, not classes. Name one of them, such as %.*s%s",
                r->request->path, (int)r->list.root_length, r->list.paths[0], part);
    return TSTOP_OK;
}

/* The commonest size among pictures from all over the folder, and colour if any of them has it. */
static tstop_status sample_size(const reader *r, tstop_picture *out, tstop_error *err) {
    tstop_picture sizes[SAMPLED_PICTURES];
    size_t count = tstop_size_min(r->list.count, SAMPLED_PICTURES), most = 0, channels = 1;
    for (size_t i = 0; i < count; i++) {
        const char *path = r->list.paths[i * r->list.count / count];
        TSTOP_TRY(tstop_context(err, tstop_picture_measure(path, &sizes[i], err), "%s", path));
        size_t same = 0;
        for (size_t j = 0; j <= i; j++)
            same += sizes[j].height == sizes[i].height && sizes[j].width == sizes[i].width;
        if (same > most) *out = sizes[i];
        most = tstop_size_max(most, same);
        channels = tstop_size_max(channels, sizes[i].channels);
    }
    out->channels = channels;
    return TSTOP_OK;
}

static tstop_status choose_size(reader *r, tstop_error *err) {
    if (r->request->first_features) {
        const int64_t *dims = r->request->first_features[0].type.shape.dims;
        r->size = (tstop_picture){(size_t)dims[0], (size_t)dims[1], (size_t)dims[2], NULL};
        return TSTOP_OK;
    }
    const tstop_format_options *options = r->request->options;
    int64_t height = options->images.height, width = options->images.width,
            channels = options->images.channels;
    if (height < 0 || width < 0 || (height == 0) != (width == 0))
        return tstop_fail(err, TSTOP_INVALID,
                          "pictures cannot have the height %" PRId64 " and the width %" PRId64
                          ". Give both, above 0, or neither",
                          height, width);
    if (channels < 0 || channels == 2 || channels > 4)
        return tstop_fail(
            err, TSTOP_INVALID,
            "pictures cannot have %" PRId64 " channels. Give 1 for grey, 3 for RGB or 4 for RGBA", channels);
    if (height == 0 || channels == 0) TSTOP_TRY(sample_size(r, &r->size, err));
    if (height) r->size.height = (size_t)height;
    if (width) r->size.width = (size_t)width;
    if (channels) r->size.channels = (size_t)channels;
    return tstop_picture_check_size(&r->size, err);
}

static tstop_status check_list(const reader *r, tstop_error *err) {
    const tstop_image_list *list = &r->list;
    if (list->count == 0 && list->other)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "%s is neither PNG nor JPEG, nor is any picture in %s. Convert them", list->other,
                          r->request->path);
    if (list->count == 0)
        return tstop_fail(
            err, TSTOP_NOT_FOUND,
            "the folder %s holds no .png, .jpg or .jpeg file. For data of another kind, name its files",
            r->request->path);
    if (list->other && !r->request->first_features)
        tstop_warn("left out %zu of %zu pictures, which are neither PNG nor JPEG, such as %s",
                   list->other_count, list->other_count + list->count, list->other);
    return TSTOP_OK;
}

static tstop_status open_reader(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                                tstop_error *err) {
    reader *r = *out = calloc(1, sizeof *r);
    if (!r) return tstop_fail_no_memory(err);
    r->request = request;
    TSTOP_TRY(tstop_image_list_fill(&r->list, request->path, err));
    TSTOP_TRY(check_list(r, err));
    TSTOP_TRY(list_classes(r, err));
    TSTOP_TRY(refuse_splits(r, err));
    TSTOP_TRY(choose_size(r, err));
    tstop_shape shape =
        TSTOP_SHAPE((int64_t)r->size.height, (int64_t)r->size.width, (int64_t)r->size.channels);
    r->features[0] = (tstop_stored_feature){.name = "image", .type = {TSTOP_U8, shape}};
    r->features[1] =
        (tstop_stored_feature){.name = "label", .is_text = true, .class_names = {r->classes, r->class_count}};
    layout->features = r->features;
    layout->feature_count = r->class_count > 0 ? 2 : 1;
    layout->record_count = (int64_t)r->list.count;
    layout->fingerprint = r->list.fingerprint;
    layout->record_paths = (tstop_strings){r->list.paths, r->list.count};
    return TSTOP_OK;
}

static tstop_status read_record(void *state, tstop_raw_record *record, tstop_error *err) {
    (void)err;
    record->origin.offset = -1;
    record->bytes = "";
    record->length = 0;
    record->is_end = (size_t)record->origin.record >= ((const reader *)state)->list.count;
    return TSTOP_OK;
}

/* A record's number is all that reading it takes. */
static tstop_status seek(void *state, const tstop_origin *origin, tstop_error *err) {
    (void)state;
    (void)origin;
    (void)err;
    return TSTOP_OK;
}

static tstop_status decode(const void *state, const tstop_raw_record *record, tstop_stored_value *values,
                           tstop_text *scratch, tstop_error *err) {
    const reader *r = state;
    size_t index = (size_t)record->origin.record, count = r->size.height * r->size.width * r->size.channels;
    tstop_byte_string *class = tstop_scratch_room(scratch, sizeof *class + count);
    if (!class) return tstop_fail_no_memory(err);
    *class = class_of(r, index);
    tstop_picture picture = r->size;
    for (size_t i = 0; i < r->request->wanted_count; i++) {
        const char *key = r->request->wanted[i].key;
        if (strcmp(key, "label") == 0 && r->class_count > 0) {
            if (class->length == 0)
                return tstop_fail(
                    err, TSTOP_INVALID,
                    "%s has no label. Move it into the subfolder of its class, or out of the folder",
                    name_of(r, index));
            values[i] = (tstop_stored_value){.is_text = true, .count = 1, .data = class};
        } else if (strcmp(key, "image") == 0) {
            if (!picture.pixels) {
                picture.pixels = (uint8_t *)(class + 1);
                TSTOP_TRY(tstop_context(err, tstop_picture_load(r->list.paths[index], &picture, err), "%s",
                                        name_of(r, index)));
            }
            values[i] = (tstop_stored_value){.dtype = TSTOP_U8, .count = count, .data = picture.pixels};
        }
    }
    return TSTOP_OK;
}

static void close_reader(void *state) {
    reader *r = state;
    tstop_image_list_release(&r->list);
    free(r->classes);
    free(r);
}

const tstop_data_format tstop_format_images = {
    .name = "images",
    .is_counted = true,
    .decodes_slowly = true,
    .recognises = recognises,
    .open = open_reader,
    .read = read_record,
    .seek = seek,
    .decode = decode,
    .close = close_reader,
};
