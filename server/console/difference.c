#include "server/console/difference.h"

#include "server/rpc/json.h"

static json_t *describe_difference(const tstop_difference *difference) {
    static const char *const kinds[] = {[TSTOP_DIFFERS_IN_TYPE] = "type",
                                        [TSTOP_DIFFERS_IN_VALUES] = "values",
                                        [TSTOP_DIFFERS_IN_SUMMARY] = "summary"};
    const tstop_view_tensor *tensor = difference->tensors[0];
    json_t *object = json_pack("{so so ss}", "name", tstop_json_text(tensor->name), "op",
                               tstop_json_text(tensor->node->op), "kind", kinds[difference->kind]);
    if (difference->kind != TSTOP_DIFFERS_IN_VALUES) return object;
    int64_t index[TSTOP_MAX_RANK];
    tstop_difference_index(difference, index);
    json_t *axes = json_array();
    for (int axis = 0; axis < tensor->type.shape.rank; axis++)
        tstop_json_push(&axes, json_integer(index[axis]));
    tstop_json_put(&object, "elements", json_integer((json_int_t)difference->count));
    tstop_json_put(&object, "largest", tstop_json_number(difference->largest));
    tstop_json_put(&object, "index", axes);
    tstop_json_put(&object, "values",
                   json_pack("[oo]", tstop_json_number(difference->values[0]),
                             tstop_json_number(difference->values[1])));
    return object;
}

json_t *tstop_describe_diff(const tstop_diff *diff) {
    json_t *tensors = json_array();
    for (size_t i = 0; i < diff->listed_count; i++)
        tstop_json_push(&tensors, describe_difference(&diff->listed[i]));
    return json_pack("{sI sI sI s[II] so so}", "compared", (json_int_t)diff->compared, "differing",
                     (json_int_t)diff->differing, "by_summary", (json_int_t)diff->by_summary, "unmatched",
                     (json_int_t)diff->unmatched[0], (json_int_t)diff->unmatched[1], "first",
                     tstop_json_text(diff->listed_count > 0 ? diff->listed[0].tensors[0]->name : NULL),
                     "tensors", tensors);
}
