#include "debug/trace/incident.h"

#include "debug/trace/convert.h"
#include "debug/trace/evidence.h"
#include "debug/trace/sentence.h"
#include "debug/trace/trend.h"

static Tstop__Phase phase_of(const Tstop__Node *origin) {
    switch (origin->role) {
    case TSTOP__ROLE__ROLE_FEED: return TSTOP__PHASE__PHASE_INPUT;
    case TSTOP__ROLE__ROLE_VARIABLE:
    case TSTOP__ROLE__ROLE_SLOT:
    case TSTOP__ROLE__ROLE_HYPERPARAMETER: return TSTOP__PHASE__PHASE_PARAMETER;
    default: return origin->phase;
    }
}

static const Tstop__Node *first_use(const tstop_view *view, const tstop_view_tensor *tensor) {
    size_t count;
    const tstop_recipient *recipients =
        tstop_graph_index_recipients(view->graph, tensor->node_position, &count);
    for (size_t i = 0; i < count; i++) {
        const tstop_view_tensor *output = tstop_view_output(view, recipients[i].node, 0);
        if (output && output->in_run && !recipients[i].is_control) return output->node;
    }
    return tensor->node;
}

/* The node whose line stands for the tensor. */
static const Tstop__Node *place_of(const tstop_view *view, const tstop_view_tensor *tensor) {
    Tstop__Phase phase = phase_of(tensor->node);
    if (phase == TSTOP__PHASE__PHASE_INPUT || phase == TSTOP__PHASE__PHASE_PARAMETER)
        return first_use(view, tensor);
    size_t forward;
    if (tstop_names_get(&view->graph->by_name, tensor->node->forward, &forward))
        return view->graph->message->nodes[forward];
    return tensor->node;
}

static Tstop__Link *make_link(const tstop_view *view, const tstop_view_tensor *tensor, tstop_arena *arena) {
    const Tstop__Node *place = place_of(view, tensor);
    Tstop__Summary summary = tstop_summary_to_wire(&tensor->summary);
    Tstop__Link link = TSTOP__LINK__INIT;
    link.op = tstop_arena_strdup(arena, tensor->node->op);
    link.tensor = tstop_arena_strdup(arena, tensor->name);
    link.file = tstop_arena_strdup(arena, place->file);
    link.line = place->line;
    link.summary = tstop_arena_copy(arena, &summary, 1, sizeof summary);
    if (!link.op || !link.tensor || !link.file || !link.summary) return NULL;
    return tstop_arena_copy(arena, &link, 1, sizeof link);
}

static tstop_status add_chain(const tstop_view *view, const tstop_walk *walk, tstop_arena *arena,
                              Tstop__Incident *incident, tstop_error *err) {
    incident->chain = tstop_arena_new(arena, Tstop__Link *, walk->length);
    if (!incident->chain) return tstop_fail_no_memory(err);
    for (size_t i = walk->length; i-- > 0;) {
        Tstop__Link *link = make_link(view, walk->path[i], arena);
        if (!link) return tstop_fail_no_memory(err);
        incident->chain[incident->n_chain++] = link;
    }
    return TSTOP_OK;
}

/* A reshape may have folded other axes into the first, so its length must be a feed's too. */
static bool has_batch_rows(const tstop_view *view, const tstop_view_tensor *tensor) {
    if (!tensor->node->per_sample || tensor->type.shape.rank == 0) return false;
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *feed = &view->tensors[i];
        if (feed->node->role == TSTOP__ROLE__ROLE_FEED && feed->type.shape.rank > 0 &&
            feed->type.shape.dims[0] == tensor->type.shape.dims[0])
            return true;
    }
    return false;
}

static tstop_status add_samples(const tstop_view *view, const tstop_walk *walk, tstop_arena *arena,
                                Tstop__Incident *incident, tstop_error *err) {
    const tstop_view_tensor *origin = walk->origin.tensor;
    if (!has_batch_rows(view, origin)) return TSTOP_OK;
    size_t rows = (size_t)origin->type.shape.dims[0], count = tstop_shape_count(&origin->type.shape);
    size_t width = count / rows, found = 0;
    incident->samples = tstop_arena_new(arena, int64_t, rows);
    if (!incident->samples) return tstop_fail_no_memory(err);
    /* Beside a mask, healthy rows hold Inf too. */
    tstop_severity fault = walk->mask ? tstop_value_severity(walk->origin.value) : TSTOP_INF;
    for (size_t next = 0, position; next < count; next = (position / width + 1) * width) {
        TSTOP_TRY(tstop_element_find(view, origin, fault, next, count, &position, err));
        if (position < count) incident->samples[found++] = (int64_t)(position / width);
    }
    incident->explanation->batch_size = (int64_t)rows;
    incident->n_samples = found < rows ? found : 0;
    return TSTOP_OK;
}

/* NULL when memory runs out. */
static Tstop__Incident *new_incident(const tstop_view *view, tstop_arena *arena) {
    Tstop__Incident incident = TSTOP__INCIDENT__INIT;
    incident.explanation = tstop_arena_new(arena, Tstop__Explanation, 1);
    if (!incident.explanation) return NULL;
    tstop__explanation__init(incident.explanation);
    incident.step = view->stop->run->step;
    incident.weights_intact = true;
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &view->tensors[i];
        if (tensor->node->role == TSTOP__ROLE__ROLE_VARIABLE && !tstop_summary_is_finite(&tensor->summary) &&
            !tstop_is_mask(tensor) && !tensor->injected)
            incident.weights_intact = false;
    }
    return tstop_arena_copy(arena, &incident, 1, sizeof incident);
}

/* Fills in all but the trends and the sentences. */
static tstop_status add_facts(const tstop_view *view, const tstop_walk *walk, tstop_arena *arena,
                              tstop_cause *cause, Tstop__Incident *incident, tstop_error *err) {
    incident->phase = phase_of(walk->origin.tensor->node);
    TSTOP_TRY(add_chain(view, walk, arena, incident, err));
    TSTOP_TRY(add_samples(view, walk, arena, incident, err));
    TSTOP_TRY(tstop_find_cause(view, walk, arena, cause, err));
    return tstop_add_evidence(view, walk, cause, arena, incident, err);
}

tstop_status tstop_trace(const tstop_view *view, const tstop_view_tensor *damage, const tstop_vitals *vitals,
                         tstop_arena *arena, Tstop__Incident **out, tstop_error *err) {
    Tstop__Incident *incident = *out = new_incident(view, arena);
    if (!incident) return tstop_fail_no_memory(err);
    if (tstop_tensor_severity(damage) == TSTOP_FINITE) {
        incident->phase = phase_of(damage->node);
        return tstop_say_untraced(incident, damage->name, NULL, arena, err);
    }
    tstop_walk walk;
    tstop_cause cause;
    bool has_diverged;
    TSTOP_TRY(tstop_walk_back(view, damage, arena, &walk, err));
    TSTOP_TRY(add_facts(view, &walk, arena, &cause, incident, err));
    TSTOP_TRY(tstop_find_trends(vitals, incident->step, arena, incident->explanation, &has_diverged, err));
    tstop_verdict verdict = {.origin = walk.origin.tensor,
                             .cause = &cause,
                             .has_diverged = has_diverged && cause.may_be_divergence};
    if (verdict.has_diverged)
        incident->n_records = 0; /* They only came along when the weights were ruined. */
    return tstop_say_traced(incident, &verdict, arena, err);
}

tstop_status tstop_trace_element(const tstop_view *view, const tstop_view_tensor *tensor, size_t position,
                                 tstop_arena *arena, Tstop__Incident **out, tstop_error *err) {
    tstop_element asked;
    tstop_walk walk;
    tstop_cause cause;
    TSTOP_TRY(tstop_element_at(view, tensor, position, &asked, err));
    TSTOP_TRY(tstop_walk_from(view, tensor, position, arena, &walk, err));
    tstop_verdict verdict = {.origin = walk.origin.tensor,
                             .cause = &cause,
                             .asked = tstop_evidence_element(tensor, position, asked.value, arena)};
    *out = new_incident(view, arena);
    if (!*out || !verdict.asked) return tstop_fail_no_memory(err);
    TSTOP_TRY(add_facts(view, &walk, arena, &cause, *out, err));
    return tstop_say_traced(*out, &verdict, arena, err);
}

tstop_status tstop_trace_failed(const tstop_view *view, const char *damage, const char *obstacle,
                                const tstop_vitals *vitals, tstop_arena *arena, Tstop__Incident **out,
                                tstop_error *err) {
    Tstop__Incident *incident = *out = new_incident(view, arena);
    if (!incident) return tstop_fail_no_memory(err);
    bool has_diverged;
    TSTOP_TRY(tstop_find_trends(vitals, incident->step, arena, incident->explanation, &has_diverged, err));
    return tstop_say_untraced(incident, damage, obstacle, arena, err);
}
