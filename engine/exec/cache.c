/* Keeps the plans that were used last, so that a steady step makes none. */
#include "engine/exec/plan.h"

static bool serves(const tstop_plan *plan, const tstop_plan_request *request) {
    const tstop_plan_request *own = &plan->request;
    if (own->is_observed != request->is_observed || own->fetch_count != request->fetch_count) return false;
    for (size_t i = 0; i < own->fetch_count; i++)
        if (!tstop_value_equal(own->fetches[i], request->fetches[i])) return false;
    for (size_t i = 0; i < plan->placeholder_count; i++) {
        const tstop_plan_node *placeholder = plan->placeholders[i];
        const tstop_tensor *feed = request->feeds[placeholder->node->id];
        if (!feed || !tstop_shape_equal(&feed->type.shape, &placeholder->outputs[0].tensor->type.shape))
            return false;
    }
    return true;
}

/* One run is computed at a time, so a short last batch, or an evaluation, can work in the memory of training.
 * Observed plans keep theirs apart, since their tensors are looked at after a run. */
static const tstop_plan *peer_for(const tstop_plan_cache *cache, const tstop_plan_request *request) {
    const tstop_plan *largest = NULL;
    for (size_t i = 0; !request->is_observed && i < TSTOP_CACHED_PLANS && cache->plans[i]; i++) {
        const tstop_plan *plan = cache->plans[i];
        if (!plan->request.is_observed && (!largest || plan->bytes > largest->bytes)) largest = plan;
    }
    return largest;
}

tstop_status tstop_plan_cache_get(tstop_plan_cache *cache, tstop_state *state,
                                  const tstop_plan_request *request, tstop_plan **out, tstop_error *err) {
    size_t at = 0;
    while (at < TSTOP_CACHED_PLANS && cache->plans[at] && !serves(cache->plans[at], request)) at++;
    if (at == TSTOP_CACHED_PLANS) {
        tstop_plan_free(cache->plans[--at]);
        cache->plans[at] = NULL;
    }
    if (!cache->plans[at])
        TSTOP_TRY(tstop_plan_new(state, request, peer_for(cache, request), &cache->plans[at], err));
    *out = cache->plans[at];
    for (; at > 0; at--) cache->plans[at] = cache->plans[at - 1];
    cache->plans[0] = *out;
    return TSTOP_OK;
}

void tstop_plan_cache_release(tstop_plan_cache *cache) {
    for (size_t i = 0; i < TSTOP_CACHED_PLANS; i++) tstop_plan_free(cache->plans[i]);
    *cache = (tstop_plan_cache){0};
}
