#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "base/log.h"
#include "job/interruption.h"
#include "job/job.h"
#include "predictions/arrays.h"
#include "predictions/rows.h"
#include "predictions/sheet.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef enum { FORMAT_BY_NAME, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL } row_format;

typedef struct {
    cli_job_flags job;
    const char *output, *output_dir;
    cli_list keys;
    int64_t limit;
    int format; /* a row_format */
} predict_flags;

typedef struct {
    const predict_flags *flags;
    cli_columns columns;
    cli_arrays arrays;
    cli_sheet sheet;
    cli_outfile file;
    tstop_text lines;
} writer;

static bool writes_pictures(const predict_flags *flags) {
    return cli_has_ending(flags->output, TSTOP_STRINGS(".png"));
}

static row_format choose_format(const predict_flags *flags) {
    if (flags->format) return (row_format)flags->format;
    if (flags->job.json || cli_has_ending(flags->output, TSTOP_STRINGS(".jsonl", ".ndjson", ".json")))
        return FORMAT_JSONL;
    return cli_has_ending(flags->output, TSTOP_STRINGS(".tsv")) ? FORMAT_TSV : FORMAT_CSV;
}

static tstop_status write_batch(writer *w, tstop_error *err) {
    if (w->flags->output_dir) return cli_arrays_add(&w->arrays, &w->columns, err);
    if (writes_pictures(w->flags)) return cli_sheet_add(&w->sheet, &w->columns, err);
    row_format format = choose_format(w->flags);
    tstop_text_truncate(&w->lines, 0);
    if (format == FORMAT_JSONL) {
        TSTOP_TRY(cli_rows_as_json(&w->columns, &w->lines, err));
    } else {
        /* Without the mark, Excel takes a file for its locale's encoding. */
        if (w->columns.rows_before == 0 && w->file.part.length > 0 && cli_rows_need_unicode(&w->columns))
            tstop_text_append(&w->lines, BYTE_ORDER_MARK);
        TSTOP_TRY(cli_rows_as_table(&w->columns, format == FORMAT_TSV ? '\t' : ',', &w->lines, err));
    }
    return cli_outfile_write(&w->file, w->lines.bytes, w->lines.length, err);
}

static bool is_file(const char *path, const struct stat *wanted) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_dev == wanted->st_dev && info.st_ino == wanted->st_ino;
}

/* A slip of the hand must not cost the user their data. */
static tstop_status check_output(const cli_job *job, const char *output, tstop_error *err) {
    struct stat info;
    if (stat(output, &info) != 0) return TSTOP_OK;
    bool is_read = is_file(job->flags->spec, &info) ||
                   (job->flags->checkpoint && is_file(job->flags->checkpoint, &info));
    size_t count;
    const tstop_spec_path *paths = tstop_spec_paths(job->spec, &count);
    for (size_t i = 0; i < count && !is_read; i++) {
        tstop_strings files;
        /* What is missing cannot be replaced. */
        if (tstop_files_expand(TSTOP_STRINGS(paths[i].path), &files, err) != TSTOP_OK) continue;
        for (size_t k = 0; k < files.count; k++) is_read |= is_file(files.items[k], &info);
        tstop_files_release(&files);
    }
    if (!is_read) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "the output would replace %s, which is the spec or a file that it reads. Choose another name",
        output);
}

static tstop_status write_all(writer *w, const cli_job *job, tstop_predictor *predictor, tstop_error *err) {
    for (;;) {
        tstop_predicted batch;
        TSTOP_TRY(tstop_predictor_next(predictor, &batch, err));
        if (batch.rows == 0) break;
        TSTOP_TRY(cli_columns_fill(&w->columns, job->spec, predictor, &batch, err));
        TSTOP_TRY(write_batch(w, err));
        for (size_t i = 0; w->columns.rows_before == 0 && i < w->arrays.count; i++)
            TSTOP_TRY(check_output(job, w->arrays.files[i].file.path.bytes, err));
    }
    if (writes_pictures(w->flags)) TSTOP_TRY(cli_sheet_write(&w->sheet, &w->file, err));
    TSTOP_TRY(w->flags->output_dir ? cli_arrays_keep(&w->arrays, err) : cli_outfile_keep(&w->file, err));
    uint64_t rows = w->columns.rows_before + w->columns.rows;
    const char *place = w->flags->output_dir ? w->flags->output_dir : w->flags->output;
    if (place)
        tstop_inform("Wrote %" PRIu64 " %s%s to %s, with the weights of step %" PRId64 ".", rows,
                     writes_pictures(w->flags) ? "picture" : "row", rows == 1 ? "" : "s", place,
                     tstop_predictor_step(predictor));
    return TSTOP_OK;
}

static tstop_status predict(writer *w, const cli_job *job, tstop_error *err) {
    const predict_flags *flags = w->flags;
    if (!flags->output_dir) TSTOP_TRY(cli_outfile_open(&w->file, flags->output, err));
    if (w->file.part.length > 0) TSTOP_TRY(check_output(job, w->file.path.bytes, err));
    tstop_hook hooks[] = {flags->output || flags->output_dir ? cli_interruption_hook() : (tstop_hook){0},
                          cli_job_dumping_hook(job), tstop_debugger_hook(job->debugger)};
    tstop_predict_options options = {.predict_keys = flags->keys.items,
                                     .predict_key_count = flags->keys.count,
                                     .hooks = hooks,
                                     .hook_count = TSTOP_COUNT(hooks),
                                     .checkpoint_path = flags->job.checkpoint,
                                     .max_rows = (size_t)flags->limit,
                                     .yields_batches = true};
    tstop_predictor *predictor;
    TSTOP_TRY(tstop_estimator_predict(job->estimator, tstop_spec_input_fn, &options, &predictor, err));
    tstop_status status = write_all(w, job, predictor, err);
    tstop_predictor_free(predictor);
    return status;
}

static tstop_status work(const cli_job *job, tstop_text *report, tstop_error *err) {
    (void)report;
    const predict_flags *flags = (const predict_flags *)job->flags;
    writer w = {.flags = flags, .arrays.folder = flags->output_dir};
    tstop_status status = predict(&w, job, err);
    tstop_arena_release(&w.columns.arena);
    cli_arrays_release(&w.arrays);
    cli_sheet_release(&w.sheet);
    cli_outfile_release(&w.file);
    tstop_text_release(&w.lines);
    return status;
}

/* --keys a,b is --keys a --keys b. Returns false if memory runs out. */
static bool split_keys(cli_list *keys, tstop_arena *arena) {
    if (keys->count == 0) return true;
    size_t most = 0, count = 0;
    for (size_t i = 0; i < keys->count; i++) most += strlen(keys->items[i]) + 1;
    const char **split = tstop_arena_new(arena, const char *, most);
    if (!split) return false;
    for (size_t i = 0; i < keys->count; i++) {
        char *rest = tstop_arena_strdup(arena, keys->items[i]);
        if (!rest) return false;
        for (const char *key; (key = strsep(&rest, ","));) split[count++] = key + strspn(key, " ");
    }
    *keys = (cli_list){split, count};
    return true;
}

static int run(const void *parsed) {
    predict_flags flags = *(const predict_flags *)parsed;
    if (flags.output && strcmp(flags.output, "-") == 0) flags.output = NULL;
    if (flags.output_dir && (flags.output || flags.format || flags.job.json)) {
        tstop_inform("--output-dir writes .npy files, so it goes with none of --output, --format and --json");
        return CLI_USAGE;
    }
    if (writes_pictures(&flags) && (flags.format || flags.job.json)) {
        tstop_inform("a .png file holds pictures, so it goes with neither --format nor --json");
        return CLI_USAGE;
    }
    if (writes_pictures(&flags) && flags.limit == 0) flags.limit = CLI_DEFAULT_PICTURES;
    if (cli_has_ending(flags.output, TSTOP_STRINGS(".xlsx", ".xls", ".ods", ".npy", ".npz", ".parquet", ".gz",
                                                   ".jpg", ".jpeg"))) {
        tstop_inform("%s would hold plain text, whatever its name says. End it in .csv, which spreadsheets "
                     "open, .tsv or "
                     ".jsonl, in .png for pictures, or give --output-dir for .npy files",
                     flags.output);
        return CLI_USAGE;
    }
    tstop_arena arena = {0};
    tstop_error err;
    tstop_status status = split_keys(&flags.keys, &arena) ? TSTOP_OK : tstop_fail_no_memory(&err);
    int exit_status = status == TSTOP_OK ? cli_job_run(&flags.job, TSTOP_PREDICT, work) : cli_fail(&err);
    tstop_arena_release(&arena);
    return exit_status;
}

#define FIELD(name) .offset = offsetof(predict_flags, name)

static const cli_option options[] = {
    CLI_SPEC_OPTIONS,
    CLI_TRAINED_OPTIONS,
    {"keys", .value = "A,B", .kind = CLI_LIST, FIELD(keys), .help = "only these predictions, in this order"},
    {"output", 'o', .value = "FILE", .kind = CLI_TEXT, FIELD(output),
     .help = "default: standard output; FILE.png is a sheet of pictures"},
    {"limit", .value = "N", .kind = CLI_INTEGER, FIELD(limit), .min = 1, .max = INT64_MAX,
     .help = "only the first N rows; default: all, or 64 pictures"},
    {"format", .value = "csv|tsv|jsonl", .kind = CLI_CHOICE, FIELD(format),
     .help = "default: by the ending of --output, else csv"},
    {"json", .kind = CLI_SWITCH, CLI_JOB_FIELD(json), .help = "short for --format jsonl"},
    {"output-dir", .value = "FOLDER", .kind = CLI_TEXT, FIELD(output_dir),
     .help = "write NAME.npy there for each prediction"},
    CLI_RUNNING_OPTIONS,
};

const cli_subcommand cli_predict = {
    .name = "predict",
    .summary = "Write a trained model's predictions, a row for each record.",
    .details =
        "Each row starts with its line in the input, or its record number, and with its file if there are\n"
        "several. The input needs no labels.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(predict_flags),
    .run = run,
};
