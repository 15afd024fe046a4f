/* trainstop convert: labelled text to BERT's TFRecords. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/log.h"
#include "cli.h"
#include "convert/sink.h"

enum { LABELS_SHOWN = 20, UNKNOWN_PERCENT_TO_WARN = 10 };

typedef struct {
    const char *input, *output, *vocab, *labels;
    const char *text, *pair, *label, *columns, *delimiter, *encoding;
    int64_t max_length;
    int form, casing, quotes;
    bool is_unlabelled;
} convert_flags;

#define FIELD(name) .offset = offsetof(convert_flags, name)
static const cli_option options[] = {
    {.value = "FILE",
     .kind = CLI_TEXT,
     FIELD(input),
     .required = true,
     .help = "a table of sentences or pairs, a CoNLL file, or plain lines"},
    {.name = "vocab",
     .value = "PATH",
     .kind = CLI_TEXT,
     FIELD(vocab),
     .help = "the model's vocab.txt, or its folder; required"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .kind = CLI_TEXT,
     FIELD(output),
     .help = "the TFRecord file; without it, the tokens and features are printed as JSON lines"},
    {.name = "max-length",
     .value = "N",
     .kind = CLI_INTEGER,
     FIELD(max_length),
     .min = 3,
     .max = 1 << 20,
     .help = "the tokens in a record, with [CLS] and [SEP]; 128 by default"},
    {.name = "labels",
     .value = "FILE",
     .kind = CLI_TEXT,
     FIELD(labels),
     .help = "the list of labels, or a model's config.json; by default labels.txt beside the output"},
    {.name = "unlabelled",
     .kind = CLI_SWITCH,
     FIELD(is_unlabelled),
     .help = "write no labels, for prediction"},
    {.name = "case",
     .value = "cased|uncased",
     .kind = CLI_CHOICE,
     FIELD(casing),
     .help = "by default the model's"},
    {.name = "format",
     .value = "table|conll|lines",
     .kind = CLI_CHOICE,
     FIELD(form),
     .help = "by default the file tells"},
    {.name = "text",
     .value = "COLUMN",
     .kind = CLI_TEXT,
     FIELD(text),
     .help = "the column of the text: a name, or in CoNLL a number from 1"},
    {.name = "pair",
     .value = "COLUMN",
     .kind = CLI_TEXT,
     FIELD(pair),
     .help = "that of a pair's second text"},
    {.name = "label", .value = "COLUMN", .kind = CLI_TEXT, FIELD(label), .help = "that of the label"},
    {.name = "columns",
     .value = "A,B",
     .kind = CLI_TEXT,
     FIELD(columns),
     .help = "names for the columns of a table that has no header"},
    {.name = "delimiter",
     .value = "C",
     .kind = CLI_TEXT,
     FIELD(delimiter),
     .help = "between a table's cells: one character, or tab"},
    {.name = "quotes",
     .value = "enclose|text",
     .kind = CLI_CHOICE,
     FIELD(quotes),
     .help = "what a quote at the start of a cell is; by default the file tells"},
    {.name = "encoding",
     .value = "NAME",
     .kind = CLI_TEXT,
     FIELD(encoding),
     .help = "of text that is neither UTF-8 nor UTF-16; windows-1252 by default"},
};

typedef struct {
    const convert_flags *flags;
    cli_corpus corpus;
    tstop_wordpiece *wordpiece;
    cli_labels labels;
    const char *labels_path; /* or NULL */
    cli_sink sink;
    tstop_arena arena;
} conversion;

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (!a || !b) return false;
    if (strcmp(a, b) == 0) return true;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static tstop_status check_flags(const convert_flags *flags, tstop_error *err) {
    if (!flags->vocab)
        return tstop_fail(err, TSTOP_INVALID,
                          "--vocab is missing. Give the model's vocab.txt, or its folder");
    if (flags->is_unlabelled && flags->label)
        return tstop_fail(err, TSTOP_INVALID, "give --label or --unlabelled, and not both");
    return TSTOP_OK;
}

static tstop_status split_names(const char *typed, tstop_arena *arena, tstop_strings *out, tstop_error *err) {
    const char **names = tstop_arena_new(arena, const char *, strlen(typed) + 1);
    char *rest = tstop_arena_strdup(arena, typed);
    if (!names || !rest) return tstop_fail_no_memory(err);
    out->items = names;
    while (rest) names[out->count++] = strsep(&rest, ",");
    return TSTOP_OK;
}

static tstop_status describe_corpus(conversion *c, tstop_error *err) {
    const convert_flags *flags = c->flags;
    c->corpus = (cli_corpus){.path = flags->input,
                             .form = (cli_corpus_form)flags->form,
                             .quotes = (cli_quotes)flags->quotes,
                             .text = flags->text,
                             .pair = flags->pair,
                             .label = flags->label,
                             .is_unlabelled = flags->is_unlabelled,
                             .format.csv.encoding = flags->encoding};
    TSTOP_TRY(cli_parse_character("--delimiter", flags->delimiter, &c->corpus.format.csv.delimiter, err));
    if (flags->columns)
        TSTOP_TRY(split_names(flags->columns, &c->arena, &c->corpus.format.csv.column_names, err));
    return cli_corpus_examine(&c->corpus, err);
}

static tstop_status settle_paths(conversion *c, tstop_error *err) {
    const convert_flags *flags = c->flags;
    c->labels_path = flags->labels;
    if (!flags->output) return TSTOP_OK;
    const char *output = c->sink.file.path.bytes, *slash = strrchr(output, '/');
    if (!flags->labels && c->sink.file.part.length) {
        c->labels_path =
            tstop_arena_format(&c->arena, "%.*slabels.txt", slash ? (int)(slash + 1 - output) : 0, output);
        if (!c->labels_path) return tstop_fail_no_memory(err);
    }
    const char *in_folder = tstop_arena_format(&c->arena, "%s/vocab.txt", flags->vocab);
    if (!in_folder) return tstop_fail_no_memory(err);
    const char *const inputs[] = {flags->input, flags->vocab, in_folder, c->labels_path};
    for (size_t i = 0; i < TSTOP_COUNT(inputs); i++)
        if (is_same_file(output, inputs[i]))
            return tstop_fail(err, TSTOP_INVALID, "the records would replace %s. Give -o another name",
                              inputs[i]);
    return TSTOP_OK;
}

static void report_labels(const conversion *c) {
    tstop_text list = {0};
    for (size_t i = 0; i < tstop_size_min(c->labels.count, LABELS_SHOWN); i++)
        tstop_text_format(&list, "%s%zu %s", i ? ", " : "", i, tstop_csv_show(c->labels.names[i]).text);
    if (c->labels.count > LABELS_SHOWN) tstop_text_append(&list, ", ...");
    const char *place = c->labels.path ? ", from " : c->flags->output && c->labels_path ? ", now in " : "";
    tstop_inform("%zu label%s%s%s: %s", c->labels.count, c->labels.count == 1 ? "" : "s", place,
                 *place ? c->labels_path : "", tstop_text_string(&list));
    tstop_text_release(&list);
}

static void report(const conversion *c, const cli_record_counts *counts) {
    bool is_tagged = c->corpus.form == CLI_FORM_CONLL;
    const char *what = is_tagged ? "words" : counts->has_pairs ? "pairs" : "sentences";
    tstop_inform("%" PRIu64 " record%s of %s %s, %s, in %s", counts->records, counts->records == 1 ? "" : "s",
                 counts->has_labels ? "labelled" : "unlabelled", what,
                 tstop_wordpiece_is_cased(c->wordpiece) ? "cased" : "uncased",
                 c->flags->output ? c->flags->output : "standard output");
    if (counts->has_labels) report_labels(c);
    if (counts->too_long > 0)
        tstop_warn("%" PRIu64 " %s %s to fit %" PRId64 " tokens. --max-length %" PRIu64
                   " would hold the longest",
                   counts->too_long, counts->too_long == 1 ? "text was" : "texts were",
                   is_tagged ? "split" : "cut", c->flags->max_length, counts->longest);
    if (100 * counts->unknown > UNKNOWN_PERCENT_TO_WARN * counts->pieces)
        tstop_warn("%" PRIu64 " of the %" PRIu64 " tokens are [UNK]. Check that the vocabulary suits the "
                   "language, and --case and --encoding",
                   counts->unknown, counts->pieces);
}

static tstop_status convert(conversion *c, tstop_error *err) {
    const convert_flags *flags = c->flags;
    TSTOP_TRY(tstop_wordpiece_open(flags->vocab, (tstop_casing)flags->casing, &c->wordpiece, err));
    TSTOP_TRY(describe_corpus(c, err));
    TSTOP_TRY(cli_sink_open(&c->sink, flags->output, c->wordpiece, err));
    TSTOP_TRY(settle_paths(c, err));
    /* A list that is named must exist unless it can be written, which only a run with -o does. */
    if (c->labels_path && (!flags->output || access(c->labels_path, F_OK) == 0))
        TSTOP_TRY(cli_labels_read(&c->labels, c->labels_path, err));
    else
        TSTOP_TRY(cli_labels_gather(&c->labels, &c->corpus, err));

    cli_record_layout layout = {c->wordpiece, &c->labels, (size_t)flags->max_length, cli_sink_take, &c->sink};
    cli_record_counts counts;
    TSTOP_TRY(cli_records_make(&c->corpus, &layout, &counts, err));
    if (counts.has_labels && c->labels_path && !c->labels.path)
        TSTOP_TRY(cli_labels_write(&c->labels, c->labels_path, err));
    TSTOP_TRY(cli_sink_keep(&c->sink, err));
    report(c, &counts);
    return TSTOP_OK;
}

static int run(const void *parsed) {
    conversion c = {.flags = parsed};
    tstop_error err;
    if (check_flags(c.flags, &err) != TSTOP_OK) {
        (void)cli_fail(&err);
        return CLI_USAGE;
    }
    tstop_status status = convert(&c, &err);
    cli_sink_release(&c.sink);
    cli_labels_release(&c.labels);
    tstop_wordpiece_free(c.wordpiece);
    tstop_arena_release(&c.arena);
    return status == TSTOP_OK ? CLI_DONE : cli_fail(&err);
}

const cli_subcommand cli_convert = {
    .name = "convert",
    .summary = "Turn labelled text into TFRecords for BERT.",
    .details =
        "A list of labels that does not exist yet is written from the data, and later runs read it. So\n"
        "convert the training set first: the other sets in that folder then get the same ids.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(convert_flags),
    .defaults = &(const convert_flags){.max_length = 128},
    .run = run,
};
