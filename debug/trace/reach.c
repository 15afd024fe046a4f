#include "debug/trace/reach.h"

#include <stdlib.h>

#include "debug/trace/reach_rules.h"

enum { MAX_ATTRIBUTES = 12 };

typedef struct {
    tstop_node node;
    tstop_attr items[MAX_ATTRIBUTES];
    int64_t lists[MAX_ATTRIBUTES][TSTOP_MAX_RANK];
} attributes;

/* The rules need only whole numbers, and lists of them: "2", "[0, -1]". */
static void read_attributes(const Tstop__Node *node, attributes *out) {
    out->node = (tstop_node){.name = node->name, .op = tstop_view_op(node), .attrs = out->items};
    for (size_t i = 0; i < node->n_attributes && i < MAX_ATTRIBUTES; i++) {
        const char *text = node->attributes[i]->value;
        tstop_attr *attr = &out->items[out->node.attr_count++];
        *attr = (tstop_attr){.name = node->attributes[i]->key, .integers = out->lists[i]};
        attr->kind = *text == '[' ? TSTOP_ATTR_INTS : TSTOP_ATTR_INT;
        if (attr->kind == TSTOP_ATTR_INT) attr->integer = strtoll(text, NULL, 10);
        for (char *end; (*text == '[' || *text == ',') && attr->count < TSTOP_MAX_RANK; text = end) {
            out->lists[i][attr->count] = strtoll(text + 1, &end, 10);
            attr->count += end > text + 1;
        }
    }
}

static tstop_reach begin(const tstop_view *view, const tstop_element *element, const attributes *known,
                         const tstop_view_tensor *input, size_t which) {
    tstop_reach reach = {.view = view,
                         .node = element->tensor->node,
                         .attributes = &known->node,
                         .output = &element->tensor->type.shape,
                         .input = &input->type.shape,
                         .position = element->position,
                         .which = which,
                         .slice = tstop_slice_all(&input->type.shape)};
    tstop_unravel(reach.output, reach.position, reach.index);
    return reach;
}

static bool apply(tstop_reach_rule *rule, tstop_reach *reach) {
    tstop_error unfit;
    return tstop_shape_count(reach->input) > 0 && rule(reach) &&
           (reach->is_unread || tstop_slice_check(&reach->slice, reach->input, &unfit) == TSTOP_OK);
}

static tstop_region row_or_all(const tstop_element *element, const attributes *known,
                               const tstop_view_tensor *input) {
    const tstop_shape *from = &input->type.shape, *to = &element->tensor->type.shape;
    tstop_region region = {input, tstop_slice_all(from)};
    const tstop_attr *axis = tstop_node_attr(&known->node, "axis");
    bool mixes_rows = axis && (axis->integer == 0 || axis->integer == -to->rank);
    if (!mixes_rows && input->node->per_sample && element->tensor->node->per_sample && from->rank > 0 &&
        to->rank > 0 && from->dims[0] == to->dims[0])
        region.slice.axes[0] = (tstop_range){(int64_t)element->position / tstop_shape_stride(to, 0), 1, 1};
    return region;
}

static tstop_status find_region(const tstop_view *view, const tstop_element *element,
                                const tstop_view_tensor *input, size_t which, tstop_region *out,
                                tstop_error *err) {
    const Tstop__Node *node = element->tensor->node;
    const tstop_reach_family *family = tstop_reach_family_of(node);
    attributes known;
    read_attributes(node, &known);
    *out = row_or_all(element, &known, input);
    if (!family) return TSTOP_OK;
    tstop_reach reach = begin(view, element, &known, input, which);
    tstop_reach_rule *rule = family->narrow;
    if (family->locate_selector && which == family->selector) {
        rule = family->locate_selector;
    } else if (family->locate_selector) {
        const tstop_view_tensor *selector =
            family->selector < node->n_inputs ? tstop_view_input(view, node, family->selector) : NULL;
        if (!selector) return TSTOP_OK;
        tstop_reach located = begin(view, element, &known, selector, family->selector);
        if (!apply(family->locate_selector, &located)) return TSTOP_OK;
        tstop_survey found;
        TSTOP_TRY(tstop_region_survey(view, &(tstop_region){selector, located.slice}, &found, err));
        reach.selector = found.largest.value;
    }
    if (apply(rule, &reach)) *out = (tstop_region){reach.is_unread ? NULL : input, reach.slice};
    return TSTOP_OK;
}

tstop_status tstop_element_operand(const tstop_view *view, const tstop_element *element, size_t input,
                                   tstop_operand *out, tstop_error *err) {
    const Tstop__Node *node = element->tensor->node;
    const tstop_view_tensor *tensor = input < node->n_inputs ? tstop_view_input(view, node, input) : NULL;
    *out = (tstop_operand){0};
    if (tensor) TSTOP_TRY(find_region(view, element, tensor, input, &out->region, err));
    return tstop_region_survey(view, &out->region, &out->holds, err);
}

tstop_status tstop_is_masked_row(const tstop_view *view, const tstop_element *element, bool *out,
                                 tstop_error *err) {
    tstop_operand logits = {0};
    if (tstop_op_is(element->tensor->node, "Softmax LogSoftmax SoftmaxCrossEntropy"))
        TSTOP_TRY(tstop_element_operand(view, element, 0, &logits, err));
    *out = logits.holds.count > 0 && logits.holds.negative_inf == logits.holds.count;
    return TSTOP_OK;
}
