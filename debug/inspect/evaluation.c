#include "debug/inspect/evaluation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/eval/array.h"

/* Cuts a final `open` NUMBER `close` off the name, if it has one. */
static bool cut_number(char *name, char open, const char *close, int64_t *number) {
    char *start = strrchr(name, open), *end = NULL;
    if (!start) return false;
    errno = 0;
    *number = strtoll(start + 1, &end, 10);
    if (errno != 0 || end == start + 1 || strcmp(end, close) != 0) return false;
    *start = '\0';
    return true;
}

/* A device, such as /job:worker/replica:0/task:1/device:GPU:0, ends at the first number that a colon follows.
 */
static char *skip_device(char *name) {
    if (strncmp(name, "/job:", strlen("/job:")) != 0 && strncmp(name, "/device:", strlen("/device:")) != 0)
        return name;
    for (char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits > 0 && colon[1 + digits] == ':') return colon + digits + 2;
    }
    return name;
}

static tstop_status find_in(const tstop_view *view, char *name, const tstop_view_tensor **out,
                            tstop_error *err) {
    if (tstop_names_get(&view->by_name, name, NULL)) return tstop_view_find(view, name, out, err);
    int64_t dump;
    if (cut_number(name, '[', "]", &dump) && dump != 0)
        return tstop_fail(
            err, TSTOP_RANGE,
            "%s was made once, so its only dump is [0]. To index it, put the brackets after the backtick",
            name);
    char *last = strrchr(name, ':');
    if (last && strncmp(last, ":Debug", strlen(":Debug")) == 0) *last = '\0';
    return tstop_view_find(view, skip_device(name), out, err);
}

static tstop_status find_tensor(void *context, const char *typed, tstop_eval_value *out, tstop_error *err) {
    tstop_evaluation *evaluation = context;
    char *name = tstop_arena_strdup(&evaluation->arena, typed);
    tstop_unread_tensor *unread = tstop_arena_new(&evaluation->arena, tstop_unread_tensor, 1);
    if (!name || !unread) return tstop_fail_no_memory(err);
    const tstop_view_tensor *tensor;
    int64_t stop;
    unread->view = evaluation->view;
    if (cut_number(name, '@', "", &stop) && stop != 0)
        TSTOP_TRY(evaluation->stops.find(evaluation->stops.state, stop, &unread->view, err));
    TSTOP_TRY(find_in(unread->view, name, &tensor, err));
    unread->selection = (tstop_selection){.tensor = tensor,
                                          .indexes = "",
                                          .slice = tstop_slice_all(&tensor->type.shape),
                                          .shape = tensor->type.shape};
    *out = TSTOP_EVAL_OF(ARRAY, .array = {.type = tensor->type}, .unread = unread);
    return TSTOP_OK;
}

/* In pieces, so that a slow link cannot hold an evaluation long past its time. */
static tstop_status read_tensor(void *context, const void *handle, const tstop_slice *slice, void *out,
                                tstop_error *err) {
    enum { PIECE = 1 << 22 };
    tstop_evaluation *evaluation = context;
    const tstop_unread_tensor *unread = handle;
    const tstop_view_tensor *tensor = unread->selection.tensor;
    size_t total = tstop_slice_count(slice), size = tstop_dtype_size(tensor->type.dtype);
    for (size_t first = 0; first < total; first += PIECE) {
        size_t count = tstop_size_min(PIECE, total - first);
        TSTOP_TRY(
            tstop_view_read(unread->view, tensor, slice, first, count, (char *)out + first * size, err));
        TSTOP_TRY(tstop_eval_tick(&evaluation->eval, count));
    }
    return TSTOP_OK;
}

tstop_status tstop_evaluate(const tstop_view *view, tstop_stop_finder stops, const char *text,
                            tstop_evaluation *out, tstop_error *err) {
    *out = (tstop_evaluation){
        .scope = {.find = find_tensor,
                  .read = read_tensor,
                  .context = out,
                  .max_seconds = TSTOP_EVALUATION_SECONDS,
                  .max_bytes = TSTOP_EVALUATION_BYTES},
        .view = view,
        .stops = stops,
    };
    out->eval = tstop_eval_begin(&out->scope, err);
    const tstop_expr *tree;
    size_t at;
    if (tstop_expr_parse(text, &out->arena, &tree, &at, err) != TSTOP_OK)
        return tstop_expr_point(text, at, err);
    if (tstop_eval_check(&out->eval, tree) != TSTOP_OK ||
        tstop_eval_tree(&out->eval, tree, &out->value) != TSTOP_OK)
        return tstop_expr_point(text, out->eval.at, err);
    return TSTOP_OK;
}

void tstop_evaluation_release(tstop_evaluation *evaluation) {
    tstop_eval_end(&evaluation->eval);
    tstop_arena_release(&evaluation->arena);
}
