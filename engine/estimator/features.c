#include "engine/estimator/features.h"

#include <string.h>

#include "base/nearest.h"

#define NO_LABELS_TO_PREDICT "TSTOP_PREDICT has no labels, so return the predictions before asking for one"

/* `count` if there is none. */
static size_t position_of(const tstop_feature_info *infos, size_t count, const char *name) {
    size_t i = 0;
    while (i < count && strcmp(infos[i].name, name) != 0) i++;
    return i;
}

static tstop_status fail_absent(const tstop_feature_info *infos, size_t count, const char *name,
                                tstop_error *err) {
    enum { MAX_LISTED = 12 };
    tstop_nearest nearest = {.typed = name};
    tstop_error_set(err, TSTOP_NOT_FOUND, "the input has no feature \"%s\", only", name);
    for (size_t i = 0; i < count; i++) {
        tstop_nearest_offer(&nearest, infos[i].name);
        if (i < MAX_LISTED) tstop_error_append(err, "%s \"%s\"", i ? "," : "", infos[i].name);
    }
    if (count > MAX_LISTED) tstop_error_append(err, " and %zu more", count - MAX_LISTED);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status find(const tstop_features *features, const char *name, size_t *out, tstop_error *err) {
    if (!features)
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "args->labels is NULL, so there is no label \"%s\". " NO_LABELS_TO_PREDICT
                          ". In the other modes, input_fn must mark it with .is_label",
                          name);
    *out = position_of(features->infos, features->count, name);
    if (*out == features->count) {
        tstop_status status = fail_absent(features->infos, features->count, name, err);
        if (features->mode == TSTOP_PREDICT)
            tstop_error_append(err, " (if it is a label: " NO_LABELS_TO_PREDICT ")");
        return status;
    }
    if (features->infos[*out].is_label == features->are_labels) return TSTOP_OK;
    if (features->are_labels)
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "\"%s\" is not marked as a label. Take it from args->features", name);
    return tstop_fail(err, TSTOP_NOT_FOUND, "\"%s\" is marked as a label. %s", name,
                      features->mode == TSTOP_PREDICT ? NO_LABELS_TO_PREDICT : "Take it from args->labels");
}

tstop_value tstop_feature_at(tstop_graph *g, tstop_source source, tstop_features *features,
                             const char *name) {
    tstop_error err;
    size_t i = 0;
    if (find(features, name, &i, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, err.status, "%s", err.message);
    if (!features->placeholders[i].node) {
        const tstop_type *type = &features->infos[i].type;
        tstop_scope_begin(g, "/input");
        features->placeholders[i] = tstop_placeholder_at(g, source, name, type->dtype, type->shape);
        tstop_scope_end(g);
    }
    return features->placeholders[i];
}

bool tstop_has_feature(const tstop_features *features, const char *name) {
    if (!features) return false;
    size_t i = position_of(features->infos, features->count, name);
    return i < features->count && features->infos[i].is_label == features->are_labels;
}

bool tstop_features_have_labels(const tstop_features *features) {
    for (size_t i = 0; i < features->count; i++)
        if (features->infos[i].is_label) return true;
    return false;
}

tstop_status tstop_features_feed(const tstop_features *features, const tstop_dataset *input,
                                 const tstop_batch *batch, tstop_feed *feeds, size_t *feed_count,
                                 tstop_error *err) {
    size_t offered_count;
    const tstop_feature_info *offered = tstop_dataset_features(input, &offered_count);
    *feed_count = 0;
    for (size_t i = 0; i < features->count; i++) {
        if (!features->placeholders[i].node) continue;
        const char *name = features->infos[i].name;
        size_t position = offered == features->infos ? i : position_of(offered, offered_count, name);
        if (position == offered_count) return fail_absent(offered, offered_count, name, err);
        feeds[(*feed_count)++] = (tstop_feed){features->placeholders[i], batch->tensors[position]};
    }
    return TSTOP_OK;
}
