#include "engine/events/declared.h"

#include <string.h>

#include "engine/graph/builder.h"

const tstop_declared_summary *tstop_graph_summaries(const tstop_graph *g) {
    return g->summaries;
}

const tstop_declared_summary *tstop_graph_summary_tagged(const tstop_graph *g, const char *tag) {
    const tstop_declared_summary *summary = g->summaries;
    while (summary && strcmp(summary->tag, tag) != 0) summary = summary->next;
    return summary;
}

static tstop_status check(const tstop_graph *g, const tstop_declared_summary *summary, tstop_error *err) {
    const tstop_shape *shape = &tstop_value_type(summary->value)->shape;
    if (tstop_graph_summary_tagged(g, summary->tag))
        return tstop_fail(err, TSTOP_INVALID, "another summary has this tag. Rename one");
    if (summary->limit < 0)
        return tstop_fail(err, TSTOP_RANGE, "it cannot show %d images. Give a number from 1", summary->limit);
    if (summary->kind == TSTOP_SUMMARY_IMAGES) return tstop_events_check_images(shape, err);
    for (int i = 0; summary->kind == TSTOP_SUMMARY_SCALAR && i < shape->rank; i++)
        if (shape->dims[i] != 1)
            return tstop_fail(
                err, TSTOP_INVALID,
                "a scalar is one number, but %s has the shape %s. Take its mean, or make a histogram",
                tstop_value_name(summary->value), tstop_shape_format(shape).text);
    return TSTOP_OK;
}

static void declare(tstop_graph *g, tstop_source source, tstop_declared_summary summary) {
    if (!summary.tag || !*summary.tag) {
        tstop_graph_fail(g, source, TSTOP_INVALID, "a summary needs a tag, which names it in TensorBoard");
        return;
    }
    if (!tstop_graph_require_tensor(g, source, summary.value, "the value of a summary")) return;
    tstop_error err;
    if (check(g, &summary, &err) != TSTOP_OK) {
        tstop_graph_fail(g, source, err.status, "summary \"%s\": %s", summary.tag, err.message);
        return;
    }
    size_t tag_size = strlen(summary.tag) + 1;
    char *tag = tstop_graph_alloc(g, tag_size, 1);
    tstop_declared_summary *copy = tstop_graph_alloc(g, 1, sizeof *copy);
    if (!tag || !copy) return;
    *copy = summary;
    copy->tag = memcpy(tag, summary.tag, tag_size);
    tstop_declared_summary **end = &g->summaries;
    while (*end) end = &(*end)->next;
    *end = copy;
}

void tstop_summary_scalar_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value) {
    declare(g, source, (tstop_declared_summary){TSTOP_SUMMARY_SCALAR, tag, .value = value});
}

void tstop_summary_histogram_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value) {
    declare(g, source, (tstop_declared_summary){TSTOP_SUMMARY_HISTOGRAM, tag, .value = value});
}

void tstop_summary_images_at(tstop_graph *g, tstop_source source, const char *tag, tstop_value value,
                             int limit) {
    declare(g, source, (tstop_declared_summary){TSTOP_SUMMARY_IMAGES, tag, value, .limit = limit});
}
