#include "debug/inspect/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_among(const tstop_view_tensor *tensor, tstop_catalog_subset only) {
    const Tstop__Node *node = tensor->node;
    bool is_computed = node->role == TSTOP__ROLE__ROLE_COMPUTED;
    switch (only) {
    case TSTOP_ONLY_NON_FINITE: return !tstop_summary_is_finite(&tensor->summary);
    case TSTOP_ONLY_MATCHED: return tensor->matched;
    case TSTOP_ONLY_INPUTS: return node->role == TSTOP__ROLE__ROLE_FEED;
    case TSTOP_ONLY_VARIABLES: return node->role == TSTOP__ROLE__ROLE_VARIABLE;
    case TSTOP_ONLY_FORWARD: return is_computed && node->phase == TSTOP__PHASE__PHASE_FORWARD;
    case TSTOP_ONLY_BACKWARD: return is_computed && node->phase == TSTOP__PHASE__PHASE_BACKWARD;
    default: return true;
    }
}

/* A list that ends with NULL, or NULL when memory runs out. */
static char **split_words(const char *search, tstop_arena *arena) {
    char *text = tstop_arena_strdup(arena, search), *rest = NULL;
    char **words = tstop_arena_new(arena, char *, strlen(search) + 1);
    if (!text || !words) return NULL;
    for (size_t i = 0; (words[i] = strtok_r(i == 0 ? text : NULL, " \t", &rest)); i++) {
    }
    return words;
}

static bool has_words(const tstop_view_tensor *tensor, char *const *words) {
    for (; *words; words++)
        if (!strcasestr(tensor->name, *words) && !strcasestr(tensor->node->op, *words)) return false;
    return true;
}

static double severity(const tstop_summary *summary) {
    double count = (double)summary->count, infinite = (double)(summary->positive_inf + summary->negative_inf);
    if (summary->count == 0) return 0;
    if (summary->nan > 0) return 4 + (double)summary->nan / count;
    return infinite > 0 ? 2 + infinite / count : (double)summary->zero / count;
}

static double measure(const tstop_view_tensor *tensor, tstop_catalog_order order) {
    switch (order) {
    case TSTOP_SORT_HEALTH: return -severity(&tensor->summary);
    case TSTOP_SORT_MIN: return tensor->summary.min;
    case TSTOP_SORT_MAX: return tensor->summary.max;
    default: return (double)tensor->summary.count;
    }
}

static int compare_keys(const tstop_view_tensor *a, const tstop_view_tensor *b,
                        const tstop_catalog_query *query) {
    int sign = query->is_descending ? -1 : 1;
    if (query->order == TSTOP_SORT_EXECUTION) return sign * ((a > b) - (a < b));
    if (query->order == TSTOP_SORT_NAME) return sign * strverscmp(a->name, b->name);
    if (query->order == TSTOP_SORT_OP) return sign * strverscmp(a->node->op, b->node->op);
    if (query->order == TSTOP_SORT_DTYPE)
        return sign * strverscmp(tstop_dtype_name(a->type.dtype), tstop_dtype_name(b->type.dtype));
    double x = measure(a, query->order), y = measure(b, query->order);
    if (isnan(x) || isnan(y)) return (isnan(x) != 0) - (isnan(y) != 0);
    return sign * ((x > y) - (x < y));
}

static int compare(const void *left, const void *right, void *query) {
    const tstop_view_tensor *a = *(const tstop_view_tensor *const *)left,
                            *b = *(const tstop_view_tensor *const *)right;
    int result = compare_keys(a, b, query);
    return result != 0 ? result : (a > b) - (a < b);
}

tstop_status tstop_catalog_make(const tstop_view *view, const tstop_catalog_query *query, tstop_arena *arena,
                                tstop_catalog *out, tstop_error *err) {
    tstop_listing all;
    TSTOP_TRY(tstop_listing_make(view, &(tstop_tensor_query){0}, arena, &all, err));
    char **words = split_words(query->search ? query->search : "", arena);
    if (!words) return tstop_fail_no_memory(err);
    *out = (tstop_catalog){.listing.tensors = all.tensors, .total = all.count};
    for (size_t i = 0; i < all.count; i++) {
        const tstop_view_tensor *tensor = all.tensors[i];
        out->non_finite += is_among(tensor, TSTOP_ONLY_NON_FINITE);
        out->matched += tensor->matched;
        if (is_among(tensor, query->only) && has_words(tensor, words))
            out->listing.tensors[out->listing.count++] = tensor;
    }
    qsort_r(out->listing.tensors, out->listing.count, sizeof(const tstop_view_tensor *), compare,
            (void *)query);
    return TSTOP_OK;
}
