#include <inttypes.h>
#include <string.h>

#include <trainstop/dataset.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "cli.h"
#include "server/rpc/json.h"

enum { WIDEST_NAME = 40, CLASSES_SHOWN = 10 };

typedef struct {
    const char *file, *format;
    bool json;
} data_flags;

static const char *dtype_name(const tstop_stored_feature *feature) {
    return feature->is_text ? "bytes" : tstop_dtype_name(feature->type.dtype);
}

/* Names come from the file, so they may be anything. */
static void append_name(tstop_text *text, const char *name) {
    size_t start = text->length;
    tstop_text_append_printable(text, name, strlen(name));
    for (size_t i = start; i < text->length; i++)
        if (text->bytes[i] == '\n' || text->bytes[i] == '\t') text->bytes[i] = ' ';
}

static void append_classes(tstop_text *text, tstop_strings classes) {
    tstop_text_format(text, "  %zu %s: ", classes.count, classes.count == 1 ? "class" : "classes");
    for (size_t i = 0; i < tstop_size_min(classes.count, CLASSES_SHOWN); i++) {
        if (i > 0) tstop_text_append(text, ", ");
        append_name(text, classes.items[i]);
    }
    if (classes.count > CLASSES_SHOWN) tstop_text_append(text, ", ...");
}

static size_t name_width(const tstop_stored_feature *feature) {
    return tstop_size_min(tstop_utf8_count(feature->name, strlen(feature->name)), WIDEST_NAME);
}

static void describe_in_words(const tstop_data_description *data, tstop_text *text) {
    tstop_text_format(text, "%" PRId64 " %s", data->record_count,
                      data->record_count == 1 ? "record" : "records");
    if (data->files.count > 1) tstop_text_format(text, " in %zu files", data->files.count);
    tstop_text_format(text, " (%s)%s", data->format, data->feature_count ? "" : ", with no features");
    size_t width = 0;
    for (size_t i = 0; i < data->feature_count; i++)
        width = tstop_size_max(width, name_width(&data->features[i]));
    for (size_t i = 0; i < data->feature_count; i++) {
        const tstop_stored_feature *feature = &data->features[i];
        tstop_text_append(text, "\n  ");
        append_name(text, feature->name);
        tstop_text_repeat(text, ' ', width - name_width(feature));
        tstop_text_format(text, "  %-7s  %s", dtype_name(feature),
                          tstop_shape_format(&feature->type.shape).text);
        if (feature->class_names.count > 0) append_classes(text, feature->class_names);
    }
}

static json_t *feature_json(const tstop_stored_feature *feature) {
    const tstop_shape *shape = &feature->type.shape;
    json_t *dims = json_array();
    for (int i = 0; i < shape->rank; i++)
        tstop_json_push(&dims, shape->dims[i] == TSTOP_ANY ? json_null() : json_integer(shape->dims[i]));
    json_t *object = json_pack("{ss so}", "dtype", dtype_name(feature), "shape", dims);
    tstop_strings classes = feature->class_names;
    if (classes.count > 0) tstop_json_put(&object, "classes", tstop_json_texts(classes.items, classes.count));
    return object;
}

static void describe_as_json(const tstop_data_description *data, tstop_text *text) {
    json_t *features = json_object();
    for (size_t i = 0; i < data->feature_count; i++)
        tstop_json_put(&features, data->features[i].name, feature_json(&data->features[i]));
    json_t *object = json_pack("{sI so}", "records", (json_int_t)data->record_count, "features", features);
    if (object) tstop_json_write(text, object);
    text->failed |= !object;
    json_decref(object);
}

static int run(const void *options) {
    const data_flags *flags = options;
    tstop_error err;
    tstop_data_description *description;
    tstop_data data = {.format = flags->format, .files = TSTOP_STRINGS(flags->file)};
    if (tstop_data_describe(&data, &description, &err) != TSTOP_OK) return cli_fail(&err);
    tstop_text text = {0};
    (flags->json ? describe_as_json : describe_in_words)(description, &text);
    tstop_status status = tstop_text_status(&text, &err);
    if (status == TSTOP_OK) cli_print("%s\n", tstop_text_string(&text));
    tstop_text_release(&text);
    tstop_data_description_free(description);
    return status == TSTOP_OK ? CLI_DONE : cli_fail(&err);
}

#define FIELD(name) .offset = offsetof(data_flags, name)

static const cli_option options[] = {
    {.value = "FILE",
     .kind = CLI_TEXT,
     FIELD(file),
     .required = true,
     .help = "a data file, a folder of pictures, or a glob in quotes"},
    {"format", .value = "NAME", .kind = CLI_TEXT, FIELD(format),
     .help = "such as csv or tfrecord; by default the content tells"},
    {"json", .kind = CLI_SWITCH, FIELD(json), .help = "print one line of JSON"},
};

const cli_subcommand cli_data = {
    .name = "data",
    .summary = "Count the records of a data file, and list its features.",
    .details = "A shape is that of one record as it is stored, and ? is a length that varies.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(data_flags),
    .run = run,
};
