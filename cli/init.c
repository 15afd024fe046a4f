#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/spec.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/source.h"
#include "init/draft.h"
#include "schema.h"

#define SCHEMA_FILE "spec.schema.json"

typedef struct {
    const char *data, *output, *label, *delimiter, *decimal_mark, *encoding;
    int task, dates;
    int64_t header_line;
    cli_list excluded, categories;
} init_flags;

#define AT(field) .offset = offsetof(init_flags, field)
static const cli_option options[] = {
    {.value = "DATA",
     .kind = CLI_TEXT,
     AT(data),
     .required = true,
     .help = "A CSV or TSV file, or a folder with a subfolder of pictures for each class"},
    {"output", 'o', "SPEC", CLI_TEXT, AT(output), .help = "The spec to write (the data's name, with .json)"},
    {"label", 0, "COLUMN", CLI_TEXT, AT(label), .help = "The column to predict (a guess, which is stated)"},
    {"task", 0, "classification|regression", CLI_CHOICE, AT(task),
     .help = "Whether the label is a class or a number"},
    {"exclude", 0, "COLUMN", CLI_LIST, AT(excluded), .help = "Leave this column out; may be repeated"},
    {"category", 0, "COLUMN", CLI_LIST, AT(categories),
     .help = "Take its values as categories; may be repeated"},
    {"delimiter", 0, "CHARACTER", CLI_TEXT, AT(delimiter),
     .help = "What separates the cells, or the word tab"},
    {"decimal-mark", 0, "CHARACTER", CLI_TEXT, AT(decimal_mark),
     .help = "A point or a comma, where the file leaves it open"},
    {"dates", 0, "dmy|mdy", CLI_CHOICE, AT(dates),
     .help = "Day or month first, where the file leaves it open"},
    {"encoding", 0, "NAME", CLI_TEXT, AT(encoding), .help = "Of text that is not Unicode (windows-1252)"},
    {"header-line", 0, "N", CLI_INTEGER, AT(header_line), .min = 1, .max = INT64_MAX,
     .help = "The line that names the columns"},
};

typedef struct {
    const char *spec;
    const char *folder; /* the spec's, absolute and ending in a slash */
    bool is_images;
    cli_draft draft;
    tstop_arena arena;
} project;

static tstop_status take_options(const init_flags *flags, tstop_format_options *out, tstop_error *err) {
    out->csv.encoding = flags->encoding;
    out->csv.dates = (const char *[]){NULL, "dmy", "mdy"}[flags->dates];
    out->csv.header_line = flags->header_line;
    TSTOP_TRY(cli_parse_character("--delimiter", flags->delimiter, &out->csv.delimiter, err));
    return cli_parse_character("--decimal-mark", flags->decimal_mark, &out->csv.decimal_mark, err);
}

/* The last part of a path, without its endings. */
static const char *stem_of(const char *path, tstop_arena *arena) {
    char *stem = tstop_arena_strdup(arena, basename(path));
    for (char *dot; stem && (dot = strrchr(stem, '.')) && dot > stem;) {
        bool is_outer = strcmp(dot, ".gz") == 0;
        *dot = '\0';
        if (!is_outer) break;
    }
    return stem;
}

/* The absolute folder that holds `path`, ending in a slash. */
static tstop_status folder_of(const char *path, tstop_arena *arena, const char **out, tstop_error *err) {
    const char *given = tstop_arena_format(arena, "%.*s.", (int)(basename(path) - path), path);
    char real[PATH_MAX];
    if (!given) return tstop_fail_no_memory(err);
    if (!realpath(given, real)) return tstop_fail_errno(err, errno, "cannot find the folder of %s", path);
    *out = tstop_arena_format(arena, "%s%s", real, real[1] ? "/" : "");
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

/* A folder that exists may hold another model, which training would resume. */
static const char *unused_model_dir(project *p) {
    const char *stem = stem_of(p->spec, &p->arena);
    for (int number = 1; stem; number++) {
        const char *path = number == 1
                               ? tstop_arena_format(&p->arena, "%s%s-model", p->folder, stem)
                               : tstop_arena_format(&p->arena, "%s%s-model-%d", p->folder, stem, number);
        if (!path) break;
        if (access(path, F_OK) != 0) return path + strlen(p->folder);
    }
    return NULL;
}

static tstop_status choose_paths(project *p, const init_flags *flags, tstop_error *err) {
    char real[PATH_MAX];
    const char *data = real, *data_folder;
    if (!p->is_images) {
        /* A link keeps its own name. */
        TSTOP_TRY(folder_of(flags->data, &p->arena, &data_folder, err));
        data = tstop_arena_format(&p->arena, "%s%s", data_folder, basename(flags->data));
    } else if (!realpath(flags->data, real)) {
        return tstop_fail_errno(err, errno, "cannot find %s", flags->data);
    }
    const char *stem = data ? stem_of(data, &p->arena) : NULL;
    if (!stem) return tstop_fail_no_memory(err);
    p->spec = flags->output ? flags->output : tstop_arena_format(&p->arena, "%s.json", stem);
    if (!p->spec) return tstop_fail_no_memory(err);
    TSTOP_TRY(folder_of(p->spec, &p->arena, &p->folder, err));
    if (strncmp(data, p->folder, strlen(p->folder)) == 0) data += strlen(p->folder);
    p->draft.data_from_spec = tstop_arena_strdup(&p->arena, data);
    p->draft.model_dir = unused_model_dir(p);
    return p->draft.data_from_spec && p->draft.model_dir ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status refuse_existing(const char *path, tstop_error *err) {
    return tstop_fail(err, TSTOP_STATE, "%s exists already. Delete it, or give another name with --output",
                      path);
}

static tstop_status create_file(const char *path, const char *text, tstop_error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno == EEXIST ? refuse_existing(path, err)
                               : tstop_fail_errno(err, errno, "cannot create %s", path);
    tstop_status status = tstop_file_write_all(fd, text, strlen(text), path, err);
    if (close(fd) != 0 && status == TSTOP_OK) status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (status != TSTOP_OK) (void)unlink(path);
    return status;
}

static tstop_status write_files(project *p, tstop_error *err) {
    const char *schema = tstop_arena_format(&p->arena, "%s" SCHEMA_FILE, p->folder);
    if (!schema) return tstop_fail_no_memory(err);
    if (p->draft.spec.failed)
        return tstop_fail(err, TSTOP_INVALID,
                          "a spec can hold only names in UTF-8. Rename the files or folders of %s",
                          p->draft.data);
    tstop_status status = create_file(schema, cli_spec_schema(), err);
    if (status != TSTOP_OK && status != TSTOP_STATE) return status;
    TSTOP_TRY(create_file(p->spec, tstop_text_string(&p->draft.spec), err));
    /* Tens of thousands of columns pass the limits of a spec. */
    tstop_spec *spec = NULL;
    status = tstop_spec_load(p->spec, NULL, &spec, err);
    tstop_spec_free(spec);
    if (status != TSTOP_OK) (void)unlink(p->spec);
    return tstop_context(err, status, "no spec can be made for %s", p->draft.data);
}

static void add_command(tstop_text *out, const char *subcommand, const char *spec, const char *rest) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    const char *quote = spec[strspn(spec, plain)] ? "'" : "";
    tstop_text_format(out, "  trainstop %s %s%s", subcommand, quote, *spec == '-' ? "./" : "");
    for (const char *at = spec; *at; at++)
        tstop_text_append(out, *at == '\'' ? "'\\''" : (const char[]){*at, '\0'});
    tstop_text_format(out, "%s%s\n", quote, rest);
}

static tstop_status print_account(project *p, tstop_error *err) {
    tstop_text *account = &p->draft.account, printable = {0};
    tstop_text_format(account, "Wrote %s, which keeps a fifth of the data for evaluation. Next:\n\n",
                      p->spec);
    add_command(account, "train", p->spec, "");
    add_command(account, "evaluate", p->spec, "");
    add_command(account, "predict", p->spec, p->is_images ? " --input FOLDER" : " --input NEW.csv");
    tstop_text_append_printable(&printable, tstop_text_string(account), account->length);
    cli_print("%s", tstop_text_string(&printable));
    tstop_status status = tstop_text_status(printable.failed ? &printable : account, err);
    tstop_text_release(&printable);
    return status;
}

static tstop_status start_project(project *p, const init_flags *flags, tstop_error *err) {
    TSTOP_TRY(take_options(flags, &p->draft.options, err));
    const tstop_data_format *format;
    TSTOP_TRY(tstop_data_format_find(NULL, flags->data, &format, err));
    p->is_images = strcmp(format->name, "images") == 0;
    if (!p->is_images && format != &tstop_format_csv)
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "%s has the format %s, and init takes a table or a folder of pictures. `trainstop data` "
            "shows the features to write into a spec",
            flags->data, format->name);
    if (p->is_images && (flags->label || flags->task || flags->excluded.count || flags->categories.count))
        return tstop_fail(
            err, TSTOP_INVALID,
            "%s holds pictures, whose subfolder is their label, and has no columns to choose from",
            flags->data);
    TSTOP_TRY(choose_paths(p, flags, err));
    if (access(p->spec, F_OK) == 0) return refuse_existing(p->spec, err);
    cli_wishes wishes = {flags->label, (cli_task)flags->task, flags->excluded, flags->categories};
    TSTOP_TRY(p->is_images ? cli_draft_images(&p->draft, err) : cli_draft_table(&p->draft, &wishes, err));
    TSTOP_TRY(write_files(p, err));
    return print_account(p, err);
}

static int run(const void *parsed) {
    const init_flags *flags = parsed;
    project p = {.draft = {.data = flags->data, .schema = SCHEMA_FILE}};
    tstop_error err;
    tstop_status status = start_project(&p, flags, &err);
    tstop_text_release(&p.draft.spec);
    tstop_text_release(&p.draft.account);
    tstop_arena_release(&p.arena);
    return status == TSTOP_OK ? CLI_DONE : cli_fail(&err);
}

const cli_subcommand cli_init = {
    .name = "init",
    .summary = "Write a starting spec for your own table or folder of pictures.",
    .details =
        "It says what it made of each column, and overwrites nothing. Beside the spec it puts " SCHEMA_FILE
        ",\n"
        "which gives editors completion. The flags about the file's form become keys of the spec's input.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(init_flags),
    .run = run,
};
