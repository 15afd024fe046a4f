#include "convert/labels.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/nearest.h"
#include "outfile.h"

enum { MOST_LABELS = 100000, LONGEST_LABEL = 1000 };

/* The length of the sign and digits of a whole number such as "-1" or "2.0", or else 0. */
static size_t whole_number_length(const char *label) {
    size_t sign = *label == '-', digits = strspn(label + sign, "0123456789");
    const char *rest = label + sign + digits;
    if (*rest == '.') rest += 1 + strspn(rest + 1, "0");
    return digits > 0 && !*rest ? sign + digits : 0;
}

/* Sets `key` to what all spellings of the label share. */
static tstop_status fold(cli_labels *labels, const char *label, tstop_error *err) {
    if (!*label)
        return tstop_fail(err, TSTOP_INVALID,
                          "the label is empty. Fill it in, delete the row, or give --unlabelled");
    if (strlen(label) > LONGEST_LABEL || strchr(label, '\n'))
        return tstop_fail(
            err, TSTOP_LIMIT,
            "the label \"%s\" is not one line of at most %d bytes. Is --label the right column?",
            tstop_csv_show(label).text, LONGEST_LABEL);
    UChar typed[LONGEST_LABEL], folded[LONGEST_LABEL];
    char key[LONGEST_LABEL * U8_MAX_LENGTH];
    int32_t length = 0;
    UErrorCode status = U_ZERO_ERROR; /* after a failure, the later calls do nothing */
    const UNormalizer2 *folding = unorm2_getNFKCCasefoldInstance(&status);
    (void)u_strFromUTF8(typed, TSTOP_COUNT(typed), &length, label, -1, &status);
    length = unorm2_normalize(folding, typed, length, folded, TSTOP_COUNT(folded), &status);
    (void)u_strToUTF8(key, sizeof key, NULL, folded, length, &status);
    if (U_SUCCESS(status)) label = key;

    size_t number = whole_number_length(label);
    tstop_text_truncate(&labels->key, 0);
    tstop_text_append_bytes(&labels->key, label, number ? number : strlen(label));
    return tstop_text_status(&labels->key, err);
}

static tstop_status add(cli_labels *labels, const char *label, tstop_error *err) {
    if (tstop_names_get(&labels->exact, label, NULL))
        return tstop_fail(err, TSTOP_INVALID, "\"%s\" is listed twice", tstop_csv_show(label).text);
    if (labels->count == MOST_LABELS)
        return tstop_fail(err, TSTOP_LIMIT, "there may be at most %d different labels", MOST_LABELS);
    TSTOP_TRY(fold(labels, label, err));
    const char *name = tstop_arena_strdup(&labels->arena, label);
    const char *key = tstop_arena_strdup(&labels->arena, labels->key.bytes);
    if (!name || !key) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_reserve(labels->names, labels->capacity, labels->count + 1, err));
    if (!tstop_names_get(&labels->folded, key, NULL))
        TSTOP_TRY(tstop_names_put(&labels->folded, key, labels->count, err));
    labels->names[labels->count] = name;
    return tstop_names_put(&labels->exact, name, labels->count++, err);
}

static tstop_status read_lines(cli_labels *labels, tstop_csv_rows *rows, tstop_error *err) {
    rows->delimiter = '\n';
    for (;;) {
        TSTOP_TRY(tstop_csv_rows_next(rows, err));
        if (rows->count == 0) return TSTOP_OK;
        TSTOP_TRY(tstop_context(err, add(labels, rows->cells[0], err), "line %" PRId64, rows->place.line));
    }
}

static tstop_status read_config(cli_labels *labels, const char *path, tstop_error *err) {
    json_error_t problem;
    json_t *config = json_load_file(path, 0, &problem);
    if (!config) return tstop_fail(err, TSTOP_INVALID, "%s", problem.text);
    const json_t *by_id = json_object_get(config, "id2label");
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < tstop_size_max(json_object_size(by_id), 1); i++) {
        char id[24];
        (void)snprintf(id, sizeof id, "%zu", i);
        const char *name = json_string_value(json_object_get(by_id, id));
        status = name ? add(labels, name, err)
                      : tstop_fail(err, TSTOP_INVALID, "\"id2label\" has no label for %zu", i);
    }
    json_decref(config);
    return status;
}

tstop_status cli_labels_read(cli_labels *labels, const char *path, tstop_error *err) {
    labels->path = path;
    const char *ending = strrchr(path, '.');
    tstop_csv_rows rows;
    tstop_status status = cli_lines_open(&rows, path, NULL, err);
    if (status == TSTOP_OK)
        status = ending && strcasecmp(ending, ".json") == 0 ? read_config(labels, path, err)
                                                            : read_lines(labels, &rows, err);
    tstop_csv_rows_release(&rows);
    return tstop_context(err, status, "the labels in %s", path);
}

static tstop_status gather(void *state, const cli_passage *passage, tstop_error *err) {
    cli_labels *labels = state;
    if (!passage->label) return TSTOP_OK;
    TSTOP_TRY(fold(labels, passage->label, err));
    return tstop_names_get(&labels->folded, labels->key.bytes, NULL) ? TSTOP_OK
                                                                     : add(labels, passage->label, err);
}

static void warn_of_full_stops(const cli_labels *labels, const char *path) {
    for (size_t i = 0; i < labels->count; i++) {
        char bare[LONGEST_LABEL + 1];
        size_t length = strlen(labels->names[i]) - 1;
        (void)snprintf(bare, sizeof bare, "%.*s", (int)length, labels->names[i]);
        if (labels->names[i][length] == '.' && tstop_names_get(&labels->exact, bare, NULL))
            tstop_warn_once(
                path, "the labels \"%s\" and \"%s.\" are two classes. If they are one, spell them alike",
                bare, bare);
    }
}

static int group_of(const char *label) {
    return strcasecmp(label, "O") == 0 ? 0 : whole_number_length(label) ? 1 : 2;
}

static int compare_labels(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    if (group_of(a) != group_of(b)) return group_of(a) - group_of(b);
    double difference = whole_number_length(a) ? strtod(a, NULL) - strtod(b, NULL) : 0;
    return difference < 0 ? -1 : difference > 0 ? 1 : strcasecmp(a, b);
}

tstop_status cli_labels_gather(cli_labels *labels, const cli_corpus *corpus, tstop_error *err) {
    cli_labels found = {0};
    tstop_status status = cli_corpus_read(corpus, gather, &found, err);
    if (found.count > 0) qsort(found.names, found.count, sizeof *found.names, compare_labels);
    for (size_t i = 0; status == TSTOP_OK && i < found.count; i++) status = add(labels, found.names[i], err);
    warn_of_full_stops(labels, corpus->path);
    cli_labels_release(&found);
    return status;
}

tstop_status cli_labels_write(const cli_labels *labels, const char *path, tstop_error *err) {
    tstop_text text = {0};
    cli_outfile file = {0};
    for (size_t i = 0; i < labels->count; i++) tstop_text_format(&text, "%s\n", labels->names[i]);
    tstop_status status = tstop_text_status(&text, err);
    if (status == TSTOP_OK) status = cli_outfile_open(&file, path, err);
    if (status == TSTOP_OK) status = cli_outfile_write(&file, text.bytes, text.length, err);
    if (status == TSTOP_OK) status = cli_outfile_keep(&file, err);
    cli_outfile_release(&file);
    tstop_text_release(&text);
    return status;
}

void cli_labels_release(cli_labels *labels) {
    free(labels->names);
    tstop_names_release(&labels->exact);
    tstop_names_release(&labels->folded);
    tstop_text_release(&labels->key);
    tstop_arena_release(&labels->arena);
}

static tstop_status refuse(const cli_labels *labels, const char *label, tstop_error *err) {
    tstop_error_set(
        err, TSTOP_NOT_FOUND,
        "the label \"%s\" is not among the %zu in %s. Correct it, add it at the end of that list, "
        "or name another list with --labels",
        tstop_csv_show(label).text, labels->count,
        labels->path ? labels->path : "the file as it was first read");
    tstop_nearest nearest = {.typed = label};
    for (size_t i = 0; i < labels->count; i++) tstop_nearest_offer(&nearest, labels->names[i]);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status cli_labels_id(cli_labels *labels, const char *label, int64_t *id, tstop_error *err) {
    size_t index;
    if (!tstop_names_get(&labels->exact, label, &index)) {
        TSTOP_TRY(fold(labels, label, err));
        if (!tstop_names_get(&labels->folded, labels->key.bytes, &index)) return refuse(labels, label, err);
    }
    *id = (int64_t)index;
    return TSTOP_OK;
}
