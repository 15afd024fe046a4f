#include "debug/trace/sentence.h"

#include "debug/trace/words.h"
#include "protocol/sentences.h"

enum { DIGITS = 6, LEADS_IN_SUMMARY = 2 };

typedef struct {
    tstop_text text; /* the sentence so far */
    tstop_arena *arena;
    bool has_failed;
} speaker;

/* Ends the sentence. Running out of memory sticks to the speaker. */
static char *take(speaker *s) {
    char *copy = s->text.failed ? NULL : tstop_arena_strdup(s->arena, tstop_text_string(&s->text));
    tstop_text_truncate(&s->text, 0);
    s->has_failed |= !copy;
    return copy ? copy : (char *)protobuf_c_empty_string;
}

static void say_heading(const Tstop__Incident *incident, const Tstop__Element *asked, tstop_text *out) {
    tstop_phrase step = tstop_phrase_integer(incident->step);
    if (asked)
        TSTOP_SAY(out, element_is, .element = tstop_phrase_element(asked).text,
                  .value = tstop_phrase_number(asked->value, DIGITS).text, .step = step.text);
    else if (incident->weights_intact)
        TSTOP_SAY(out, held_intact, .step = step.text);
    else
        TSTOP_SAY(out, held_damaged, .step = step.text);
}

static tstop_phrase aside_of_place(const Tstop__Link *link, bool is_first_use) {
    tstop_text text = {0};
    tstop_phrase place = tstop_phrase_place(link);
    if (*place.text && is_first_use) TSTOP_SAY(&text, first_use, .place = place.text);
    if (*place.text && !is_first_use) TSTOP_SAY(&text, place, .place = place.text);
    return tstop_phrase_from(&text);
}

/* A lone input is what the op stumbled on. With several, their values say more than their names. The inputs
 * of a gradient's own op would mean nothing to the user. */
static tstop_phrase whereabouts(const Tstop__Explanation *explanation, bool is_gradient) {
    tstop_text text = {0}, values = {0};
    if (explanation->n_inputs == 1 && !is_gradient) {
        TSTOP_SAY(&text, at_input, .element = tstop_phrase_element(explanation->inputs[0]).text);
        return tstop_phrase_from(&text);
    }
    if (explanation->element->n_index)
        TSTOP_SAY(&text, at_own_element, .index = tstop_phrase_index(explanation->element).text);
    for (size_t i = 0; i < explanation->n_inputs && !is_gradient; i++)
        tstop_text_format(&values, "%s%s", i ? " and " : "",
                          tstop_phrase_number(explanation->inputs[i]->value, DIGITS).text);
    if (values.length) TSTOP_SAY(&text, given, .values = tstop_text_string(&values));
    tstop_text_release(&values);
    return tstop_phrase_from(&text);
}

/* For an origin that no op computed. */
static void say_given(const Tstop__Incident *incident, const tstop_view_tensor *origin, tstop_text *out) {
    tstop_phrase element = tstop_phrase_element(incident->explanation->element),
                 value = tstop_phrase_number(incident->explanation->element->value, DIGITS),
                 place = aside_of_place(incident->chain[0], origin->node->role != TSTOP__ROLE__ROLE_CONSTANT);
    if (origin->injected)
        TSTOP_SAY(out, injected, .value = value.text, .element = element.text);
    else if (incident->phase == TSTOP__PHASE__PHASE_INPUT)
        TSTOP_SAY(out, bad_input, .value = value.text, .element = element.text, .place = place.text);
    else
        TSTOP_SAY(out, bad_parameter, .value = value.text, .element = element.text, .place = place.text);
}

static void say_origin(const Tstop__Incident *incident, const tstop_verdict *verdict, tstop_text *out) {
    const Tstop__Node *node = verdict->origin->node;
    const char *what = verdict->cause->what;
    if (!what) {
        say_given(incident, verdict->origin, out);
        return;
    }
    bool is_gradient = incident->phase == TSTOP__PHASE__PHASE_BACKWARD && *node->forward;
    tstop_phrase place = aside_of_place(incident->chain[0], false),
                 where = whereabouts(incident->explanation, is_gradient);
    if (is_gradient)
        TSTOP_SAY(out, gradient, .node = node->forward, .place = place.text, .what = what,
                  .where = where.text);
    else
        TSTOP_SAY(out, computed, .node = node->name, .place = place.text, .what = what, .where = where.text);
}

/* The op is then only the first that the numbers outgrew, and how they came to it tells nothing more. */
static void blame_trend(speaker *s, Tstop__Explanation *explanation) {
    const Tstop__Trend *trend = explanation->trends[0];
    explanation->last_op = explanation->cause;
    explanation->n_leads = 0;
    tstop_text_append(&s->text, "divergence");
    explanation->kind = take(s);
    TSTOP_SAY(&s->text, diverged, .trend = tstop_phrase_trend(trend).text);
    explanation->cause = take(s);
    TSTOP_SAY(&s->text, diverged_fix, .step = tstop_phrase_integer(trend->first_step).text);
    explanation->fix = take(s);
}

/* Releases the speaker. */
static tstop_status sum_up(speaker *s, Tstop__Incident *incident, tstop_error *err) {
    const Tstop__Explanation *explanation = incident->explanation;
    tstop_text *out = &s->text;
    tstop_text_format(out, "%s %s ", explanation->heading, explanation->cause);
    for (size_t i = 0; i < explanation->n_leads && i < LEADS_IN_SUMMARY; i++) {
        const Tstop__Element *lead = explanation->leads[i];
        TSTOP_SAY(out, lead, .element = tstop_phrase_element(lead).text, .remark = lead->remark);
        tstop_text_append(out, " ");
    }
    if (incident->n_records == 1) {
        TSTOP_SAY(out, from_record, .row = tstop_phrase_integer(incident->records[0]->row).text,
                  .record = tstop_phrase_record(incident->records[0], true).text);
        tstop_text_append(out, " ");
    }
    tstop_text_append(out, explanation->fix);
    incident->summary = take(s);
    tstop_text_release(out);
    return s->has_failed ? tstop_fail_no_memory(err) : TSTOP_OK;
}

tstop_status tstop_say_traced(Tstop__Incident *incident, const tstop_verdict *verdict, tstop_arena *arena,
                              tstop_error *err) {
    Tstop__Explanation *explanation = incident->explanation;
    speaker s = {.arena = arena};
    say_heading(incident, verdict->asked, &s.text);
    explanation->heading = take(&s);
    say_origin(incident, verdict, &s.text);
    explanation->cause = take(&s);
    tstop_text_format(&s.text, "%s.", verdict->cause->fix);
    explanation->fix = take(&s);
    if (verdict->has_diverged) blame_trend(&s, explanation);
    return sum_up(&s, incident, err);
}

tstop_status tstop_say_untraced(Tstop__Incident *incident, const char *damage, const char *obstacle,
                                tstop_arena *arena, tstop_error *err) {
    Tstop__Explanation *explanation = incident->explanation;
    speaker s = {.arena = arena};
    say_heading(incident, NULL, &s.text);
    explanation->heading = take(&s);
    tstop_text_append(&s.text, obstacle ? "untraced" : "not_reproduced");
    explanation->kind = take(&s);
    if (obstacle) {
        TSTOP_SAY(&s.text, untraced, .damage = damage, .obstacle = obstacle);
        explanation->cause = take(&s);
        TSTOP_SAY(&s.text, untraced_fix, 0);
    } else {
        TSTOP_SAY(&s.text, not_reproduced, .damage = damage);
        explanation->cause = take(&s);
        TSTOP_SAY(&s.text, not_reproduced_fix, 0);
    }
    explanation->fix = take(&s);
    return sum_up(&s, incident, err);
}
