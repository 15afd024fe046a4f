#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/words.h"
#include "server/console/change.h"

static bool is_count(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static tstop_status make_room(tstop_arena *arena, size_t count, Tstop__Change *change, tstop_error *err) {
    Tstop__RecordName *names = tstop_arena_new(arena, Tstop__RecordName, count);
    change->records = tstop_arena_new(arena, Tstop__RecordName *, count);
    if (!names || !change->records) return tstop_fail_no_memory(err);
    for (; change->n_records < count; change->n_records++)
        tstop__record_name__init(change->records[change->n_records] = &names[change->n_records]);
    return TSTOP_OK;
}

/* NUMBER, FILE:RECORD, or the path of a picture, whose record the job finds. */
static tstop_status read_name(tstop_arena *arena, const char *word, Tstop__RecordName *out,
                              tstop_error *err) {
    const char *colon = strrchr(word, ':'), *digits = colon ? colon + 1 : word;
    bool has_number = is_count(digits);
    errno = 0;
    out->record = has_number ? strtoll(digits, NULL, 10) : -1;
    if (errno || !*word)
        return tstop_fail(err, TSTOP_INVALID, "\"%.100s\" names no record. Write 17, or train.csv:17", word);
    size_t length = !has_number ? strlen(word) : colon ? (size_t)(colon - word) : 0;
    out->file = tstop_arena_strndup(arena, word, length);
    return out->file ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status take_typed(tstop_console *console, const tstop_skip_records_args *args,
                               Tstop__Change *change, tstop_error *err) {
    tstop_words more = {0};
    if (args->more) TSTOP_TRY(tstop_words_split(args->more, &console->arena, &more, err));
    TSTOP_TRY(make_room(&console->arena, 1 + more.count, change, err));
    for (size_t i = 0; i <= more.count; i++)
        TSTOP_TRY(
            read_name(&console->arena, i ? more.items[i - 1].text : args->first, change->records[i], err));
    return TSTOP_OK;
}

static tstop_status take_blamed(tstop_console *console, Tstop__Change *change, tstop_error *err) {
    const Tstop__Incident *incident = console->view ? console->view->stop->incident : NULL;
    if (!incident || incident->n_records == 0)
        return tstop_fail(err, TSTOP_STATE, "%s. Name the records, as in skip records train.csv:17",
                          incident ? "this incident does not lie with particular records"
                                   : "the job is not held at an incident");
    TSTOP_TRY(make_room(&console->arena, incident->n_records, change, err));
    for (size_t i = 0; i < incident->n_records; i++)
        change->records[i]->record = incident->records[i]->number;
    return TSTOP_OK;
}

tstop_status tstop_cmd_skip_records(tstop_console *console, const tstop_skip_records_args *args,
                                    tstop_error *err) {
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__SKIP_RECORDS;
    TSTOP_TRY(args->first ? take_typed(console, args, &change, err) : take_blamed(console, &change, err));
    return tstop_console_change(console, &change, err);
}
