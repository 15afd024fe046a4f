#include "debug/trace/evidence.h"

#include <string.h>

enum { MOST_SOURCE_BYTES = 160, MOST_RECORDS = 4096 };

Tstop__Element *tstop_evidence_element(const tstop_view_tensor *tensor, size_t position, double value,
                                       tstop_arena *arena) {
    const tstop_shape *shape = &tensor->type.shape;
    Tstop__Element element = TSTOP__ELEMENT__INIT;
    element.tensor = tstop_arena_strdup(arena, tensor->name);
    element.value = value;
    element.n_index = (size_t)shape->rank;
    element.index = tstop_arena_new(arena, int64_t, element.n_index);
    if (!element.tensor || !element.index) return NULL;
    /* A lead may be a tensor with no elements, as under a mean over nothing. */
    if (tstop_shape_count(shape) == 0) element.n_index = 0;
    for (size_t axis = element.n_index; axis-- > 0;) {
        element.index[axis] = (int64_t)(position % (size_t)shape->dims[axis]);
        position /= (size_t)shape->dims[axis];
    }
    return tstop_arena_copy(arena, &element, 1, sizeof element);
}

/* Each add_ function returns false when memory runs out. */

static bool add_element(const tstop_view *view, const tstop_element *origin, tstop_arena *arena,
                        Tstop__Explanation *out) {
    out->element = tstop_evidence_element(origin->tensor, origin->position, origin->value, arena);
    out->inputs = tstop_arena_new(arena, Tstop__Element *, origin->input_count);
    if (!out->element || !out->inputs) return false;
    for (size_t i = 0; i < origin->input_count && !origin->tensor->injected; i++) {
        const tstop_view_tensor *input = tstop_view_input(view, origin->tensor->node, i);
        out->inputs[i] = tstop_evidence_element(input, origin->input_positions[i], origin->inputs[i], arena);
        if (!out->inputs[out->n_inputs++]) return false;
    }
    return true;
}

static bool add_leads(const tstop_cause *cause, tstop_arena *arena, Tstop__Explanation *out) {
    out->leads = tstop_arena_new(arena, Tstop__Element *, cause->lead_count);
    if (!out->leads) return false;
    for (size_t i = 0; i < cause->lead_count; i++) {
        const tstop_lead *lead = &cause->leads[i];
        Tstop__Element *element = tstop_evidence_element(lead->tensor, lead->position, lead->value, arena);
        if (!element) return false;
        element->remark = tstop_arena_strdup(arena, lead->clause);
        if (!element->remark) return false;
        out->leads[out->n_leads++] = element;
    }
    return true;
}

/* A file that has changed is not quoted, since the line could be another. */
static const char *find_line(const Tstop__Graph *graph, const Tstop__Link *link) {
    const char *text = NULL;
    for (size_t i = 0; i < graph->n_sources; i++)
        if (strcmp(graph->sources[i]->path, link->file) == 0 && !*graph->sources[i]->problem)
            text = graph->sources[i]->text;
    for (uint32_t line = 1; text && line < link->line; line++) {
        text = strchr(text, '\n');
        if (text) text++;
    }
    return text && link->line ? text + strspn(text, " \t") : "";
}

static bool add_source(const char *line, tstop_arena *arena, Tstop__Explanation *out) {
    size_t whole = strcspn(line, "\r\n"), length = whole < MOST_SOURCE_BYTES ? whole : MOST_SOURCE_BYTES;
    while (length > 0 && ((unsigned char)line[length] & 0xC0U) == 0x80U) length--;
    out->source = tstop_arena_format(arena, "%.*s%s", (int)length, line, length < whole ? "..." : "");
    return out->source != NULL;
}

static bool add_outline(const tstop_walk *walk, tstop_arena *arena, Tstop__Explanation *out) {
    out->outline = tstop_arena_new(arena, uint32_t, walk->length);
    if (!out->outline) return false;
    for (size_t i = 0; i < walk->length; i++) {
        const tstop_op *op = tstop_view_op(walk->path[walk->length - 1 - i]->node);
        bool is_copy = op && (op->is_view || op->may_be_view);
        if (!is_copy || i == 0 || i + 1 == walk->length) out->outline[out->n_outline++] = (uint32_t)i;
    }
    return true;
}

static bool add_record(const Tstop__Origins *origins, int64_t row, tstop_arena *arena, Tstop__Incident *out) {
    Tstop__Origin origin = TSTOP__ORIGIN__INIT;
    origin.row = row;
    origin.file = tstop_arena_strdup(arena, origins->files[origins->file[row]]);
    origin.record = origins->record[row];
    origin.line = origins->line[row];
    origin.number = origins->number[row];
    out->records[out->n_records] = origin.file ? tstop_arena_copy(arena, &origin, 1, sizeof origin) : NULL;
    return out->records[out->n_records++] != NULL;
}

/* A stop may come from outside. */
static bool describes_batch(const Tstop__Origins *origins, size_t rows) {
    if (!origins || origins->n_file != rows || origins->n_record != rows || origins->n_line != rows ||
        origins->n_number != rows)
        return false;
    for (size_t i = 0; i < rows; i++)
        if (origins->file[i] >= origins->n_files) return false;
    return true;
}

/* An origin with no rows, such as a weight's gradient, may still go back to one value of the batch. */
static const Tstop__Element *lead_in_batch(const tstop_cause *cause, const Tstop__Explanation *explanation) {
    if (cause->lead_count == 0) return NULL;
    const Tstop__Element *last = explanation->leads[cause->lead_count - 1];
    const Tstop__Node *node = cause->leads[cause->lead_count - 1].tensor->node;
    return node->role == TSTOP__ROLE__ROLE_FEED && node->per_sample && last->n_index > 0 ? last : NULL;
}

static bool add_records(const Tstop__Origins *origins, const tstop_cause *cause, tstop_arena *arena,
                        Tstop__Incident *out) {
    size_t rows = (size_t)out->explanation->batch_size;
    const Tstop__Element *lead = rows == 0 ? lead_in_batch(cause, out->explanation) : NULL;
    if (lead) rows = (size_t)cause->leads[cause->lead_count - 1].tensor->type.shape.dims[0];
    if (!describes_batch(origins, rows)) return true;
    out->records = tstop_arena_new(arena, Tstop__Origin *, out->n_samples + 1);
    if (!out->records) return false;
    if (lead || rows == 1) return add_record(origins, lead ? lead->index[0] : 0, arena, out);
    for (size_t i = 0; i < out->n_samples && i < MOST_RECORDS; i++)
        if (!add_record(origins, out->samples[i], arena, out)) return false;
    return true;
}

tstop_status tstop_add_evidence(const tstop_view *view, const tstop_walk *walk, const tstop_cause *cause,
                                tstop_arena *arena, Tstop__Incident *incident, tstop_error *err) {
    Tstop__Explanation *explanation = incident->explanation;
    explanation->kind = tstop_arena_strdup(arena, cause->kind);
    bool is_whole = explanation->kind && add_element(view, &walk->origin, arena, explanation) &&
                    add_leads(cause, arena, explanation) &&
                    add_source(find_line(view->graph->message, incident->chain[0]), arena, explanation) &&
                    add_outline(walk, arena, explanation) &&
                    add_records(view->stop->origins, cause, arena, incident);
    return is_whole ? TSTOP_OK : tstop_fail_no_memory(err);
}
