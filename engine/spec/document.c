#include "engine/spec/document.h"

#include <string.h>

#include "base/file.h"
#include "base/utf8.h"

enum { MAX_FILE_BYTES = 1 << 20 };

#define SPACES " \t\r\n"

static bool ends_line(const char *at) {
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

void tstop_document_locate(const tstop_document *document, size_t offset, tstop_error *err) {
    if (offset > document->text.length) {
        const json_t *patch = json_array_get(document->patches, offset - document->text.length - 1);
        tstop_error_prefix(err, "%s: cannot set %.100s", document->path,
                           json_string_value(json_array_get(patch, 0)));
        return;
    }
    const char *text = tstop_text_string(&document->text);
    int line = 1, column = 1;
    for (size_t i = document->start; i < offset && i < document->text.length; i++) {
        line += ends_line(text + i);
        column = ends_line(text + i) ? 1 : column + !tstop_utf8_continues(text[i]);
    }
    tstop_error_prefix(err, "%s:%d:%d", document->path, line, column);
}

size_t tstop_document_string_offset(const tstop_document *document, const tstop_json *string, size_t index) {
    if (tstop_document_is_patch(document, string)) return string->offset;
    const char *text = document->text.bytes, *decoded = json_string_value(string->value);
    size_t at = string->offset + 1;
    for (size_t i = 0; i < index && decoded[i]; i++) {
        if (text[at] != '\\' || text[at + 1] != 'u') {
            at += text[at] == '\\' ? 2 : 1;
            continue;
        }
        bool is_surrogate_pair = (unsigned char)decoded[i] >= 0xF0;
        at += (is_surrogate_pair ? 2 : 1) * strlen("\\u0000");
        while (tstop_utf8_continues(decoded[i + 1])) i++;
    }
    return at;
}

/* Walks the text beside jansson's tree, which has the same order and has shown the text to be valid. */
typedef struct {
    tstop_document *document;
    size_t at;
    int line;
} scanner;

static void skip_to_token(scanner *s) {
    const char *text = s->document->text.bytes;
    for (size_t end = s->at + strspn(text + s->at, SPACES ",:]}"); s->at < end; s->at++)
        s->line += ends_line(text + s->at);
}

static void skip_token(scanner *s) {
    const char *text = s->document->text.bytes;
    if (text[s->at] == '"') {
        for (s->at++; text[s->at] != '"'; s->at++) s->at += text[s->at] == '\\';
        s->at++;
    } else {
        s->at += text[s->at] == '{' || text[s->at] == '[' ? 1 : strcspn(text + s->at, SPACES ",]}");
    }
}

static tstop_status scan(scanner *s, json_t *value, int depth, tstop_json *out, tstop_error *err) {
    skip_to_token(s);
    out->value = value;
    out->offset = s->at;
    out->line = s->line;
    out->count = json_is_object(value) ? json_object_size(value) : json_array_size(value);
    skip_token(s);
    if (out->count == 0) return TSTOP_OK;
    if (depth == TSTOP_DOCUMENT_MAX_DEPTH)
        return tstop_fail_at(s->document, out->offset, err, TSTOP_LIMIT, "brackets nest more than %d deep",
                             TSTOP_DOCUMENT_MAX_DEPTH);
    tstop_json *children = tstop_arena_new(&s->document->arena, tstop_json, out->count);
    if (!children) return tstop_fail_no_memory(err);
    out->children = children;
    void *member = json_object_iter(value);
    for (size_t i = 0; i < out->count; i++) {
        skip_to_token(s);
        children[i] =
            (tstop_json){.key = member ? json_object_iter_key(member) : out->key, .key_offset = s->at};
        if (member) skip_token(s);
        json_t *child = member ? json_object_iter_value(member) : json_array_get(value, i);
        TSTOP_TRY(scan(s, child, depth + 1, &children[i], err));
        member = json_object_iter_next(value, member);
    }
    return TSTOP_OK;
}

static bool ends_with(const char *text, size_t last, const char *word) {
    size_t length = strlen(word);
    return last + 1 >= length && strncmp(text + last + 1 - length, word, length) == 0;
}

/* What people write in JSON files that JSON forbids. `last` is the last byte that jansson read. */
static const char *syntax_remedy(const char *text, size_t last, enum json_error_code code) {
    if (code == json_error_duplicate_key) return "Keep one of the two";
    if (code == json_error_invalid_utf8) return "Save the file as UTF-8";
    if (code == json_error_premature_end_of_input)
        return "The file is cut off, or a bracket or quote is missing";
    if (text[last] == '/' || text[last] == '#') return "JSON has no comments. Use the key \"description\"";
    if (text[last] == '`') return "Remove the Markdown fence around the JSON";
    if (ends_with(text, last, "NaN") || ends_with(text, last, "Infinity")) return "JSON's numbers are finite";
    if (text[last] == '\'') return "JSON's strings stand in double quotes";
    if ((unsigned char)text[last] >= 0x80) return "If this was pasted, type its quotes and spaces again";
    size_t before = last;
    while (before > 0 && strchr(SPACES, text[before - 1])) before--;
    if ((text[last] == '}' || text[last] == ']') && before > 0 && text[before - 1] == ',')
        return "Remove the comma before it";
    return NULL;
}

static tstop_status parse(tstop_document *document, tstop_error *err) {
    const char *text = tstop_text_string(&document->text);
    size_t length = document->text.length;
    if (memchr(text, '\0', length))
        return tstop_fail_at(document, 0, err, TSTOP_INVALID,
                             "the file is UTF-16, or not text at all. It must be JSON, saved as UTF-8");
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) document->start = 3;
    if (!text[document->start + strspn(text + document->start, SPACES)])
        return tstop_fail_at(document, 0, err, TSTOP_INVALID, "the file is empty");
    json_error_t fault;
    document->parsed = json_loadb(text + document->start, length - document->start,
                                  JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (document->parsed) return TSTOP_OK;
    size_t last = document->start + (fault.position > 0 ? (size_t)fault.position - 1 : 0);
    if (json_error_code(&fault) == json_error_null_character)
        return tstop_fail_at(document, last, err, TSTOP_INVALID, "this string holds \\u0000. Remove it");
    const char *remedy = syntax_remedy(text, last, json_error_code(&fault));
    return tstop_fail_at(document, last, err, TSTOP_INVALID, "this is not valid JSON: %s%s%s", fault.text,
                         remedy ? ". " : "", remedy ? remedy : "");
}

static tstop_status build_tree(tstop_document *document, tstop_error *err) {
    TSTOP_TRY(parse(document, err));
    document->root.key = "the spec";
    scanner s = {.document = document, .at = document->start, .line = 1};
    return scan(&s, document->parsed, 0, &document->root, err);
}

tstop_status tstop_document_parse(tstop_document *document, const char *name, const char *text,
                                  tstop_error *err) {
    document->path = tstop_arena_strdup(&document->arena, name);
    if (!document->path) return tstop_fail_no_memory(err);
    tstop_text_append(&document->text, text);
    TSTOP_TRY(tstop_text_status(&document->text, err));
    return build_tree(document, err);
}

tstop_status tstop_document_read(tstop_document *document, const char *path, tstop_error *err) {
    document->path = tstop_arena_strdup(&document->arena, path);
    if (!document->path) return tstop_fail_no_memory(err);
    if (tstop_file_read(path, MAX_FILE_BYTES, &document->text, err) != TSTOP_OK)
        return tstop_file_suggest(path, err);
    return build_tree(document, err);
}

void tstop_document_release(tstop_document *document) {
    json_decref(document->parsed);
    json_decref(document->patches);
    tstop_text_release(&document->text);
    tstop_arena_release(&document->arena);
}
