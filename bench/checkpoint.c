/* On variables shaped as BERT-base's: how long a save stalls training, against one plain copy, and the time
 * and memory of a warm start. An argument names a Hugging Face BERT-base file to warm-start from. Without one
 * it starts from its own checkpoint. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/checkpoint.h>
#include <trainstop/ops.h>
#include <trainstop/warm_start.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/file.h"
#include "engine/exec/operation.h"
#include "engine/exec/state.h"
#include "median.h"

enum { ROUNDS = 7, LAYERS = 12, HIDDEN = 768, INNER = 3072, WORDS = 28996, POSITIONS = 512, MIB = 1 << 20 };

static const tstop_name_rule hugging_face[] = {
    {"bert/encoder/layer_(\\d+)/(.*)/kernel", "bert/encoder/layer/$1/$2/weight", .transpose = true},
    {"bert/encoder/layer_(\\d+)/(.*)", "bert/encoder/layer/$1/$2", .transpose = false},
    {"(.*)/kernel", "$1/weight", .transpose = true},
    {".*_embeddings", "$0/weight", .transpose = false},
};

static void add_variable(tstop_graph *g, const char *scope, const char *name, tstop_shape shape) {
    tstop_scope_begin(g, scope);
    tstop_variable_at(g, TSTOP_HERE, tstop_fill(g, TSTOP_F32, shape, 0.5),
                      &(tstop_variable_options){.name = name});
    tstop_scope_end(g);
}

static void add_dense(tstop_graph *g, const char *scope, int64_t in, int64_t out) {
    add_variable(g, scope, "kernel", TSTOP_SHAPE(in, out));
    add_variable(g, scope, "bias", TSTOP_SHAPE(out));
}

static void add_norm(tstop_graph *g, const char *scope) {
    add_variable(g, scope, "gamma", TSTOP_SHAPE(HIDDEN));
    add_variable(g, scope, "beta", TSTOP_SHAPE(HIDDEN));
}

static void add_bert(tstop_graph *g) {
    add_variable(g, "bert/embeddings", "word_embeddings", TSTOP_SHAPE(WORDS, HIDDEN));
    add_variable(g, "bert/embeddings", "position_embeddings", TSTOP_SHAPE(POSITIONS, HIDDEN));
    add_variable(g, "bert/embeddings", "token_type_embeddings", TSTOP_SHAPE(2, HIDDEN));
    add_norm(g, "bert/embeddings/LayerNorm");
    for (int layer = 0; layer < LAYERS; layer++) {
        char scope[48];
        (void)snprintf(scope, sizeof scope, "bert/encoder/layer_%d", layer);
        tstop_scope_begin(g, scope);
        add_dense(g, "attention/self/query", HIDDEN, HIDDEN);
        add_dense(g, "attention/self/key", HIDDEN, HIDDEN);
        add_dense(g, "attention/self/value", HIDDEN, HIDDEN);
        add_dense(g, "attention/output/dense", HIDDEN, HIDDEN);
        add_norm(g, "attention/output/LayerNorm");
        add_dense(g, "intermediate/dense", HIDDEN, INNER);
        add_dense(g, "output/dense", INNER, HIDDEN);
        add_norm(g, "output/LayerNorm");
        tstop_scope_end(g);
    }
    add_dense(g, "bert/pooler/dense", HIDDEN, HIDDEN);
}

/* Returns the bytes. With no `out` it only counts them. */
static size_t copy_plainly(const tstop_state *state, char *out) {
    size_t total = 0;
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_tensor *tensor = &state->by_node[id].tensor;
        if (!tensor->data) continue;
        if (out) memcpy(out + total, tensor->data, tstop_tensor_bytes(tensor));
        total += tstop_tensor_bytes(tensor);
    }
    return total;
}

static tstop_status time_saves(tstop_model_dir *dir, const tstop_runner *runner, const tstop_tensor *room,
                               tstop_error *err) {
    double copies[ROUNDS + 1], stalls[ROUNDS + 1], writes[ROUNDS + 1], ratios[ROUNDS + 1];
    for (size_t round = 0; round <= ROUNDS; round++) { /* the first gets its memory from the system */
        double start = tstop_clock_now();
        copy_plainly(tstop_runner_state(runner), room->data);
        double copied = tstop_clock_now();
        TSTOP_TRY(tstop_model_dir_save(dir, runner, NULL, err));
        double saved = tstop_clock_now();
        TSTOP_TRY(tstop_model_dir_wait(dir, err));
        writes[round] = tstop_clock_now() - saved;
        copies[round] = copied - start;
        stalls[round] = saved - copied;
        ratios[round] = stalls[round] / copies[round];
    }
    (void)printf(
        "%zu MiB of variables, medians of %d rounds: a plain copy %.1f ms, a save's stall %.1f ms, ratio "
        "%.2f; the write behind it %.0f ms\nInto fresh memory, once: a plain copy %.1f ms, the stall "
        "%.1f ms\n",
        tstop_tensor_bytes(room) / MIB, ROUNDS, 1e3 * median(copies + 1, ROUNDS),
        1e3 * median(stalls + 1, ROUNDS), median(ratios + 1, ROUNDS), 1e3 * median(writes + 1, ROUNDS),
        1e3 * copies[0], 1e3 * stalls[0]);
    return TSTOP_OK;
}

static tstop_status measure_saves(const char *folder, const tstop_runner *runner, tstop_error *err) {
    tstop_tensor room;
    int64_t bytes = (int64_t)copy_plainly(tstop_runner_state(runner), NULL);
    TSTOP_TRY(tstop_tensor_alloc(&(tstop_type){TSTOP_U8, TSTOP_SHAPE(bytes)}, &room, err));
    tstop_model_dir *dir;
    tstop_status status = tstop_model_dir_open(folder, NULL, &dir, err);
    if (status == TSTOP_OK) status = time_saves(dir, runner, &room, err);
    tstop_model_dir_close(dir);
    tstop_tensor_release(&room);
    return status;
}

/* The most memory since the last call. */
static tstop_status take_peak(double *mib, tstop_error *err) {
    tstop_text text = {0};
    tstop_status status = tstop_file_read("/proc/self/status", MIB, &text, err);
    const char *field = strstr(tstop_text_string(&text), "VmHWM:");
    *mib = field ? strtod(field + strlen("VmHWM:"), NULL) / 1024 : 0;
    tstop_text_release(&text);
    TSTOP_TRY(status);
    FILE *control = fopen("/proc/self/clear_refs", "we");
    bool is_written = control && fputs("5", control) >= 0;
    if (control && fclose(control) == 0 && is_written && *mib > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_UNSUPPORTED, "this system does not tell a process's peak memory");
}

static tstop_status measure_warm_start(const tstop_warm_start *settings, tstop_runner *runner,
                                       tstop_error *err) {
    double before, after;
    TSTOP_TRY(take_peak(&before, err));
    TSTOP_TRY(take_peak(&before, err));
    double start = tstop_clock_now();
    TSTOP_TRY(tstop_warm_start_apply(settings, runner, NULL, err));
    double seconds = tstop_clock_now() - start;
    TSTOP_TRY(take_peak(&after, err));
    (void)printf("Warm start from %s: %.0f ms; memory %.1f MiB before, %.1f MiB at its peak\n\n",
                 settings->name_count ? "Hugging Face's file" : "that checkpoint", 1e3 * seconds, before,
                 after);
    return TSTOP_OK;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    char folder[] = "bench-checkpoint-XXXXXX"; /* here, since /tmp may be memory */
    if (!mkdtemp(folder)) {
        perror("cannot make a folder");
        return 1;
    }
    tstop_warm_start settings = {.from = folder};
    if (argc > 1)
        settings =
            (tstop_warm_start){argv[1], .names = hugging_face, .name_count = TSTOP_COUNT(hugging_face)};
    tstop_error err;
    tstop_graph *g;
    tstop_runner *runner = NULL;
    tstop_status status = tstop_graph_new(NULL, &g, &err);
    if (status == TSTOP_OK) add_bert(g);
    if (status == TSTOP_OK)
        status = tstop_runner_new(g, &(tstop_runner_options){.threads = 1}, &runner, &err);
    if (status == TSTOP_OK) status = measure_saves(folder, runner, &err);
    if (status == TSTOP_OK) status = measure_warm_start(&settings, runner, &err);
    if (status != TSTOP_OK) (void)fprintf(stderr, "%s\n", err.message);
    tstop_runner_free(runner);
    tstop_graph_free(g);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): it is the only thread left. */
    return nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS) != 0 || status != TSTOP_OK;
}
