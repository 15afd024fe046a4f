#include "engine/input/schema.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "base/nearest.h"
#include "engine/input/spelling.h"

enum { LISTED_NAMES = 12 };

/* Holds each stored feature by its name, and by that name folded. Of several, the first wins. */
static tstop_status index_stored(tstop_input_schema *schema, const tstop_file_set *set, tstop_names *names,
                                 tstop_error *err) {
    for (size_t i = set->stored_count; i-- > 0 && !set->format->is_schemaless;) {
        const char *folded = tstop_fold_name(&schema->arena, set->stored[i].name);
        TSTOP_TRY(folded ? tstop_names_put(names, folded, i, err) : tstop_fail_no_memory(err));
    }
    for (size_t i = set->stored_count; i-- > 0;)
        TSTOP_TRY(tstop_names_put(names, set->stored[i].name, i, err));
    return TSTOP_OK;
}

static const tstop_stored_feature *find_stored(tstop_input_schema *schema, const tstop_file_set *set,
                                               const tstop_names *names, const char *key) {
    size_t index;
    if (tstop_names_get(names, key, &index)) return &set->stored[index];
    const char *folded = set->format->is_schemaless ? NULL : tstop_fold_name(&schema->arena, key);
    return folded && tstop_names_get(names, folded, &index) ? &set->stored[index] : NULL;
}

static tstop_status fail_no_key(const tstop_file_set *set, const char *key, tstop_error *err) {
    tstop_nearest nearest = {.typed = key};
    tstop_error_set(err, TSTOP_NOT_FOUND, "the data has no \"%s\". It has ", key);
    for (size_t i = 0; i < set->stored_count; i++) {
        tstop_nearest_offer(&nearest, set->stored[i].name);
        if (i < LISTED_NAMES) tstop_error_append(err, "%s\"%s\"", i ? ", " : "", set->stored[i].name);
    }
    if (set->stored_count == 0) tstop_error_append(err, "no features");
    if (set->stored_count > LISTED_NAMES)
        tstop_error_append(err, " and %zu more", set->stored_count - LISTED_NAMES);
    return tstop_nearest_suggest(&nearest, err);
}

/* `is_alone` means that no other feature reads the set. */
static tstop_status find_columns(tstop_input_schema *schema, tstop_converter *converter,
                                 const tstop_input_feature *feature, const tstop_file_set *set,
                                 const tstop_names *names, bool is_alone, tstop_error *err) {
    if (feature->key && feature->columns.count)
        return tstop_fail(err, TSTOP_INVALID, "it has both key and columns. Keep one");
    const char *own = feature->key ? feature->key : feature->name;
    tstop_strings keys = feature->columns.count ? feature->columns : (tstop_strings){&own, 1};
    converter->columns = tstop_arena_new(&schema->arena, tstop_column, keys.count);
    if (!converter->columns) return tstop_fail_no_memory(err);
    converter->column_count = keys.count;
    bool takes_any = is_alone && set->stored_count == 1 && set->format->is_counted && !feature->key &&
                     !feature->columns.count;
    bool may_lack = set->format->is_schemaless && (feature->as.defaults.count || feature->as.default_word);
    for (size_t i = 0; i < keys.count; i++) {
        const tstop_stored_feature *stored =
            takes_any ? set->stored : find_stored(schema, set, names, keys.items[i]);
        if (!stored && !may_lack) return fail_no_key(set, keys.items[i], err);
        const char *key = stored ? stored->name : tstop_arena_strdup(&schema->arena, keys.items[i]);
        if (!key) return tstop_fail_no_memory(err);
        converter->columns[i] = (tstop_column){.key = key, .stored = stored};
    }
    return TSTOP_OK;
}

static tstop_status bind(tstop_input_schema *schema, size_t index, const tstop_input_feature *feature,
                         const tstop_names *names, bool is_alone, tstop_error *err) {
    tstop_converter *converter = &schema->bindings[index].converter;
    const tstop_file_set *set = &schema->sets[schema->bindings[index].set];
    TSTOP_TRY(find_columns(schema, converter, feature, set, names, is_alone, err));
    TSTOP_TRY(tstop_converter_init(converter, &feature->as, feature->columns.count > 0, set->format,
                                   &schema->arena, err));
    schema->features[index] =
        (tstop_feature_info){tstop_arena_strdup(&schema->arena, feature->name), set->files.items[0],
                             converter->fed, feature->is_label, converter->class_names};
    return schema->features[index].name ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status check_beside_first(const tstop_input_schema *schema, const tstop_file_set *set,
                                       tstop_error *err) {
    int64_t count = tstop_file_set_count(set), first_count = tstop_file_set_count(&schema->sets[0]);
    if (set != schema->sets && (count < 0 || first_count < 0))
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "%s files do not state their count, so they cannot be read beside others. Put all "
                          "the features in one file",
                          (count < 0 ? set : schema->sets)->format->name);
    if (count != first_count)
        return tstop_fail(err, TSTOP_INVALID,
                          "it holds %" PRId64 " records, but \"%s\" holds %" PRId64
                          ". Take both from the same set",
                          count, schema->features[0].name, first_count);
    return TSTOP_OK;
}

/* Binds the features of one set, and tells its format what they want. */
static tstop_status bind_set(tstop_input_schema *schema, size_t index, const tstop_input_feature *features,
                             tstop_names *names, tstop_error *err) {
    tstop_file_set *set = &schema->sets[index];
    const char *path = set->files.items[0], *name = "";
    size_t readers = 0, first = schema->value_count;
    TSTOP_TRY(index_stored(schema, set, names, err));
    for (size_t i = 0; i < schema->feature_count; i++) readers += schema->bindings[i].set == index;
    for (size_t i = 0; i < schema->feature_count; i++) {
        if (schema->bindings[i].set != index) continue;
        TSTOP_TRY(tstop_context(err, bind(schema, i, &features[i], names, readers == 1, err),
                                "feature \"%s\"%s%s", features[i].name, path ? " in " : "",
                                path ? path : ""));
        name = features[i].name;
        schema->bindings[i].first_value = schema->value_count;
        schema->value_count += schema->bindings[i].converter.column_count;
    }
    tstop_wanted *wanted = tstop_arena_new(&schema->arena, tstop_wanted, schema->value_count - first);
    if (!wanted) return tstop_fail_no_memory(err);
    set->request.landmarks = &schema->landmarks;
    set->request.wanted = wanted;
    set->request.wanted_count = schema->value_count - first;
    for (size_t i = 0; i < schema->feature_count; i++) {
        const tstop_converter *converter = &schema->bindings[i].converter;
        for (size_t c = 0; c < converter->column_count && schema->bindings[i].set == index; c++)
            *wanted++ = (tstop_wanted){converter->columns[c].key, converter->has_words || converter->as.raw,
                                       converter->packed};
    }
    TSTOP_TRY(tstop_file_set_take_count(set, &schema->arena, err));
    return tstop_context(err, check_beside_first(schema, set, err), "feature \"%s\"%s%s", name,
                         path ? " in " : "", path ? path : "");
}

static tstop_status bind_all(tstop_input_schema *schema, const tstop_input_feature *features,
                             tstop_error *err) {
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < schema->set_count && status == TSTOP_OK; i++) {
        tstop_names names = {0};
        status = bind_set(schema, i, features, &names, err);
        tstop_names_release(&names);
    }
    return status;
}

static tstop_status check_names(const tstop_input_feature *features, size_t count, tstop_names *seen,
                                tstop_error *err) {
    for (size_t i = 0; i < count; i++) {
        const char *name = features[i].name;
        if (!name) return tstop_fail(err, TSTOP_INVALID, "feature %zu has no name", i);
        if (tstop_names_get(seen, name, NULL))
            return tstop_fail(err, TSTOP_INVALID, "two features have the name \"%s\"", name);
        TSTOP_TRY(tstop_names_put(seen, name, i, err));
    }
    return TSTOP_OK;
}

static tstop_status begin(tstop_input_schema *schema, const tstop_input_feature *features, size_t count,
                          tstop_error *err) {
    if (count == 0) return tstop_fail(err, TSTOP_INVALID, "a dataset needs at least one feature");
    schema->sets = tstop_arena_new(&schema->arena, tstop_file_set, count);
    schema->features = tstop_arena_new(&schema->arena, tstop_feature_info, count);
    schema->bindings = tstop_arena_new(&schema->arena, tstop_input_binding, count);
    if (!schema->sets || !schema->features || !schema->bindings) return tstop_fail_no_memory(err);
    schema->feature_count = count;
    tstop_names seen = {0};
    tstop_status status = check_names(features, count, &seen, err);
    tstop_names_release(&seen);
    return status;
}

static tstop_status open_as_stored(tstop_input_schema *schema, const tstop_data *data, tstop_error *err) {
    tstop_file_set set;
    TSTOP_TRY(tstop_file_set_open(&set, data->format, data->files,
                                  &(tstop_source_request){.options = &data->options}, &schema->arena, err));
    tstop_input_feature *features = tstop_arena_new(&schema->arena, tstop_input_feature, set.stored_count);
    if (!features) return tstop_fail_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < set.stored_count; i++)
        if (!set.stored[i].is_text || set.stored[i].class_names.count)
            features[count++].name = set.stored[i].name;
    if (count == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "%s holds no numbers. Name its features, with a vocabulary for text",
                          set.files.items[0]);
    TSTOP_TRY(begin(schema, features, count, err));
    schema->sets[schema->set_count++] = set;
    return bind_all(schema, features, err);
}

tstop_status tstop_input_schema_open(tstop_input_schema *schema, const tstop_data *data, tstop_error *err) {
    if (data->feature_count == 0) return open_as_stored(schema, data, err);
    TSTOP_TRY(begin(schema, data->features, data->feature_count, err));
    size_t shared = SIZE_MAX;
    for (size_t i = 0; i < data->feature_count; i++) {
        tstop_strings own = data->features[i].files;
        if (own.count == 0 && shared == SIZE_MAX) shared = schema->set_count;
        size_t set = schema->bindings[i].set = own.count ? schema->set_count : shared;
        if (set < schema->set_count) continue;
        TSTOP_TRY(tstop_file_set_open(
            &schema->sets[schema->set_count++], data->format, own.count ? own : data->files,
            &(tstop_source_request){.options = &data->options}, &schema->arena, err));
    }
    return bind_all(schema, data->features, err);
}

tstop_status tstop_input_schema_of_memory(tstop_input_schema *schema, const tstop_memory_feature *features,
                                          size_t count, tstop_error *err) {
    tstop_input_feature *named = tstop_arena_new(&schema->arena, tstop_input_feature, count);
    if (!named) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        named[i] = (tstop_input_feature){
            .name = features[i].name, .as = features[i].as, .is_label = features[i].is_label};
    TSTOP_TRY(begin(schema, named, count, err));
    for (size_t i = 0; i < count; i++) {
        schema->bindings[i].set = schema->set_count++;
        TSTOP_TRY(tstop_context(
            err, tstop_file_set_of_memory(&schema->sets[i], &features[i].values, &schema->arena, err),
            "feature \"%s\"", features[i].name));
    }
    return bind_all(schema, named, err);
}

void tstop_input_schema_release(tstop_input_schema *schema) {
    for (size_t i = 0; i < schema->feature_count; i++)
        tstop_converter_release(&schema->bindings[i].converter);
    tstop_landmarks_release(&schema->landmarks);
    tstop_arena_release(&schema->arena);
}

size_t tstop_input_schema_row_bytes(const tstop_input_schema *schema) {
    size_t bytes = sizeof(tstop_origin);
    for (size_t i = 0; i < schema->feature_count; i++) {
        const tstop_converter *converter = &schema->bindings[i].converter;
        if (converter->varies) return 0;
        if (!tstop_size_add(
                bytes, tstop_row_part_size(converter->length * tstop_dtype_size(converter->packed)), &bytes))
            return SIZE_MAX;
    }
    return bytes;
}
