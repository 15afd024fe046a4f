#include "server/sessions/explanation.h"

#include "debug/trace/explanation.h"
#include "server/rpc/json.h"

json_t *tstop_describe_records(const Tstop__Incident *incident) {
    json_t *array = json_array();
    for (size_t i = 0; i < incident->n_records; i++) {
        const Tstop__Origin *origin = incident->records[i];
        tstop_json_push(&array,
                        json_pack("{sI so sI so sI}", "row", (json_int_t)origin->row, "file",
                                  tstop_json_text_or_null(origin->file), "record", (json_int_t)origin->record,
                                  "line", origin->line ? json_integer(origin->line) : json_null(), "number",
                                  (json_int_t)origin->number));
    }
    return array;
}

static json_t *describe_element(const Tstop__Element *element) {
    if (!element) return json_null();
    json_t *index = json_array();
    for (size_t i = 0; i < element->n_index; i++) tstop_json_push(&index, json_integer(element->index[i]));
    return json_pack("{so so so so}", "tensor", tstop_json_text(element->tensor), "index", index, "value",
                     tstop_json_number(element->value), "remark", tstop_json_text_or_null(element->remark));
}

static json_t *describe_elements(Tstop__Element *const *elements, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) tstop_json_push(&array, describe_element(elements[i]));
    return array;
}

static json_t *describe_trend(const Tstop__Trend *trend) {
    return json_pack("{so sI so sI so}", "name", tstop_json_text(trend->name), "first_step",
                     (json_int_t)trend->first_step, "first", tstop_json_number(trend->first), "last_step",
                     (json_int_t)trend->last_step, "last", tstop_json_number(trend->last));
}

json_t *tstop_describe_explanation(const Tstop__Incident *incident) {
    const Tstop__Explanation *explanation = incident->explanation;
    json_t *object = json_object(), *outline = json_array(), *trends = json_array();
    for (size_t i = 0; i < explanation->n_outline; i++)
        if (explanation->outline[i] < incident->n_chain)
            tstop_json_push(&outline, json_integer(explanation->outline[i]));
    for (size_t i = 0; i < explanation->n_trends; i++)
        tstop_json_push(&trends, describe_trend(explanation->trends[i]));
    tstop_text text = {0};
    tstop_explanation_write(incident, &text);
    tstop_json_put(&object, "text", text.failed ? NULL : tstop_json_text(tstop_text_string(&text)));
    tstop_text_release(&text);
    tstop_json_put(&object, "kind", tstop_json_text(explanation->kind));
    tstop_json_put(&object, "cause", tstop_json_text(explanation->cause));
    tstop_json_put(&object, "last_op", tstop_json_text_or_null(explanation->last_op));
    tstop_json_put(&object, "fix", tstop_json_text(explanation->fix));
    tstop_json_put(&object, "source", tstop_json_text_or_null(explanation->source));
    tstop_json_put(&object, "element", describe_element(explanation->element));
    tstop_json_put(&object, "inputs", describe_elements(explanation->inputs, explanation->n_inputs));
    tstop_json_put(&object, "leads", describe_elements(explanation->leads, explanation->n_leads));
    tstop_json_put(&object, "outline", outline);
    tstop_json_put(&object, "trends", trends);
    return object;
}
