/* Reads a vocabulary, and the settings that lie beside it. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/checked.h"
#include "base/file.h"
#include "engine/text/wordpiece.h"

enum { LARGEST_FILE = 64 << 20 };

static tstop_status add_piece(tstop_wordpiece *w, char *line, size_t length, tstop_error *err) {
    while (length > 0 && strchr(" \t\r", line[length - 1])) length--;
    line[length] = '\0';
    w->longest = tstop_size_max(w->longest, length);
    TSTOP_TRY(tstop_reserve(w->pieces, w->capacity, w->count + 1, err));
    w->pieces[w->count] = line;
    return tstop_names_put(&w->ids, line, w->count++, err);
}

static tstop_status read_pieces(tstop_wordpiece *w, const char *path, tstop_error *err) {
    TSTOP_TRY(tstop_file_read(path, LARGEST_FILE, &w->file, err));
    const char *text = tstop_text_string(&w->file);
    if (strlen(text) != w->file.length)
        return tstop_fail(err, TSTOP_INVALID, "%s is not text in UTF-8. Give the model's vocab.txt", path);
    for (size_t at = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0, length; at < w->file.length;
         at += length + 1) {
        length = strcspn(text + at, "\n");
        TSTOP_TRY(add_piece(w, w->file.bytes + at, length, err));
    }
    return TSTOP_OK;
}

static tstop_status find_special(tstop_wordpiece *w, const char *path, tstop_error *err) {
    static const char *const names[] = {[TSTOP_TOKEN_UNK] = "[UNK]",
                                        [TSTOP_TOKEN_CLS] = "[CLS]",
                                        [TSTOP_TOKEN_SEP] = "[SEP]",
                                        [TSTOP_TOKEN_PAD] = "[PAD]",
                                        [TSTOP_TOKEN_MASK] = "[MASK]"};
    for (size_t i = 0, id; i < TSTOP_SPECIAL_TOKENS; i++) {
        w->special[i] = tstop_names_get(&w->ids, names[i], &id) ? (int64_t)id : -1;
        if (w->special[i] < 0 && i != TSTOP_TOKEN_MASK)
            return tstop_fail(err, TSTOP_INVALID,
                              "%s has no line %s, so it is not a WordPiece vocabulary. Give the model's "
                              "vocab.txt, which has one piece a line",
                              path, names[i]);
    }
    return TSTOP_OK;
}

static bool has_capitals(const tstop_wordpiece *w) {
    for (size_t i = 0; i < w->count; i++)
        if (*w->pieces[i] >= 'A' && *w->pieces[i] <= 'Z') return true;
    return false;
}

static bool setting(const json_t *config, const char *key, bool otherwise) {
    const json_t *value = json_object_get(config, key);
    return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

static tstop_status read_settings(tstop_wordpiece *w, const char *path, tstop_casing casing,
                                  tstop_error *err) {
    json_t *config = NULL;
    if (access(path, F_OK) == 0) {
        json_error_t problem;
        config = json_load_file(path, 0, &problem);
        if (!config)
            return tstop_fail(err, TSTOP_CORRUPT, "%s:%d: %s. Download the file again", path, problem.line,
                              problem.text);
    }
    w->lowers_case = w->strips_accents = casing == TSTOP_UNCASED;
    if (casing == TSTOP_CASE_OF_MODEL) {
        w->lowers_case = setting(config, "do_lower_case", !has_capitals(w));
        w->strips_accents = setting(config, "strip_accents", w->lowers_case);
    }
    w->splits_ideographs = setting(config, "tokenize_chinese_chars", true);
    json_decref(config);
    return TSTOP_OK;
}

static tstop_status load(tstop_wordpiece *w, const char *path, tstop_casing casing, tstop_arena *arena,
                         tstop_error *err) {
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        path = tstop_arena_format(arena, "%s/vocab.txt", path);
    if (!path) return tstop_fail_no_memory(err);
    TSTOP_TRY(read_pieces(w, path, err));
    TSTOP_TRY(find_special(w, path, err));
    const char *slash = strrchr(path, '/');
    const char *settings =
        tstop_arena_format(arena, "%.*stokenizer_config.json", slash ? (int)(slash + 1 - path) : 0, path);
    return settings ? read_settings(w, settings, casing, err) : tstop_fail_no_memory(err);
}

tstop_status tstop_wordpiece_open(const char *path, tstop_casing casing, tstop_wordpiece **out,
                                  tstop_error *err) {
    *out = NULL;
    tstop_arena arena = {0};
    tstop_wordpiece *wordpiece = calloc(1, sizeof *wordpiece);
    tstop_status status = wordpiece ? load(wordpiece, path, casing, &arena, err) : tstop_fail_no_memory(err);
    tstop_arena_release(&arena);
    if (status == TSTOP_OK)
        *out = wordpiece;
    else
        tstop_wordpiece_free(wordpiece);
    return status;
}

void tstop_wordpiece_free(tstop_wordpiece *wordpiece) {
    if (!wordpiece) return;
    tstop_names_release(&wordpiece->ids);
    tstop_text_release(&wordpiece->file);
    free(wordpiece->pieces);
    free(wordpiece);
}

bool tstop_wordpiece_is_cased(const tstop_wordpiece *wordpiece) {
    return !wordpiece->lowers_case;
}

int64_t tstop_wordpiece_special(const tstop_wordpiece *wordpiece, tstop_special_token token) {
    return wordpiece->special[token];
}

const char *tstop_wordpiece_piece(const tstop_wordpiece *wordpiece, int64_t id) {
    return id >= 0 && (uint64_t)id < wordpiece->count ? wordpiece->pieces[id] : NULL;
}
