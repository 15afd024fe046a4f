#include "debug/probe/journal/course.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

static tstop_status keep_text(tstop_course *course, const char *text, const char **out, tstop_error *err) {
    *out = tstop_arena_strdup(&course->arena, text);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status fail_without(const char *field, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "the entry has no \"%s\"", field);
}

/* Makes the track if it is missing. */
static tstop_status find_track(tstop_course *course, const char *name, double first, tstop_course_track **out,
                               tstop_error *err) {
    size_t i = 0;
    while (i < course->track_count && strcmp(course->tracks[i].name, name) != 0) i++;
    TSTOP_TRY(tstop_reserve(course->tracks, course->track_capacity, i + 1, err));
    *out = &course->tracks[i];
    if (i < course->track_count) return TSTOP_OK;
    **out = (tstop_course_track){.first = first, .given = NAN};
    TSTOP_TRY(keep_text(course, name, &(*out)->name, err));
    course->track_count++;
    return TSTOP_OK;
}

/* A job that has resumed from a checkpoint may have points ahead of it. The newest word overrules them. */
static void set_from(tstop_course_track *track, int64_t step, double value) {
    while (track->count > 0 && track->points[track->count - 1].since >= step) track->count--;
    track->points[track->count++] = (tstop_course_point){step, value};
}

static tstop_status take_setting(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    if (!entry->setting) return fail_without("setting", err);
    if (isnan(entry->setting->after)) return tstop_fail(err, TSTOP_CORRUPT, "the new value is NaN");
    tstop_course_track *track;
    TSTOP_TRY(find_track(course, entry->tensor, entry->setting->before, &track, err));
    TSTOP_TRY(tstop_reserve(track->points, track->capacity, track->count + 1, err));
    set_from(track, entry->step, entry->setting->after);
    return TSTOP_OK;
}

static tstop_status take_records(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    size_t count = entry->n_records, place = tstop_course_left_out(course, entry->step);
    TSTOP_TRY(tstop_reserve(course->records, course->record_capacity, course->record_count + count, err));
    tstop_course_record *added = tstop_arena_new(&course->arena, tstop_course_record, count);
    if (!added) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const Tstop__RecordName *name = entry->records[i];
        added[i] =
            (tstop_course_record){.since = entry->step, .record = name->record, .number = name->number};
        TSTOP_TRY(keep_text(course, name->file, &added[i].file, err));
    }
    tstop_course_record *gap = course->records + place;
    memmove(gap + count, gap, (course->record_count - place) * sizeof *gap);
    memcpy(gap, added, count * sizeof *gap);
    course->record_count += count;
    return TSTOP_OK;
}

static tstop_status take_skip(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    if (entry->n_records) return take_records(course, entry, err);
    if (!entry->steps) return fail_without("steps", err);
    TSTOP_TRY(tstop_reserve(course->skips, course->skip_capacity, course->skip_count + 1, err));
    course->skips[course->skip_count++] =
        (tstop_course_skip){entry->step, entry->steps->first, entry->steps->last};
    return TSTOP_OK;
}

static tstop_status take_skip_bad(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    (void)entry, (void)err;
    course->skips_bad_steps = true;
    return TSTOP_OK;
}

/* Memory grows with the bytes that have come, and not with the shape that they claim. */
static tstop_status take_part(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    const Tstop__JournalEntry__Part *part = entry->part;
    if (!part) return fail_without("part", err);
    if (part->offset == 0) {
        if (part->n_shape > TSTOP_MAX_RANK)
            return tstop_fail(err, TSTOP_CORRUPT, "the value has over %d axes", TSTOP_MAX_RANK);
        tstop_type type = {.shape.rank = (int)part->n_shape};
        for (size_t i = 0; i < part->n_shape; i++) type.shape.dims[i] = part->shape[i];
        TSTOP_TRY(tstop_dtype_parse(part->dtype, &type.dtype, err));
        course->arriving_type = type;
        tstop_text_release(&course->arriving);
    }
    if (part->offset != course->arriving.length)
        return tstop_fail(err, TSTOP_CORRUPT, "an earlier part of this value is missing");
    if (part->data.len) tstop_text_append_bytes(&course->arriving, part->data.data, part->data.len);
    return tstop_text_status(&course->arriving, err);
}

static tstop_status take_value(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    tstop_course_value value = {.number = entry->number, .step = entry->step};
    value.kind = strcmp(entry->action, "assign") == 0 ? TSTOP_COURSE_ASSIGNED : TSTOP_COURSE_TRIED;
    size_t bytes;
    if (tstop_type_bytes(&course->arriving_type, &bytes, err) != TSTOP_OK || bytes != course->arriving.length)
        return tstop_fail(err, TSTOP_CORRUPT, "the lines before it do not hold the value for %s",
                          entry->tensor);
    TSTOP_TRY(keep_text(course, entry->tensor, &value.name, err));
    TSTOP_TRY(tstop_reserve(course->values, course->value_capacity, course->value_count + 1, err));
    TSTOP_TRY(tstop_tensor_alloc(&course->arriving_type, &value.tensor, err));
    unsigned char *data = value.tensor.data;
    if (bytes) memcpy(data, course->arriving.bytes, bytes);
    if (value.tensor.type.dtype == TSTOP_BOOL) /* Kernels may assume 0 or 1. */
        for (size_t i = 0; i < bytes; i++) data[i] = data[i] != 0;
    course->values[course->value_count++] = value;
    course->arriving_type = (tstop_type){0};
    tstop_text_release(&course->arriving);
    return TSTOP_OK;
}

static void drop_values(tstop_course *course, bool (*goes)(const tstop_course_value *, int64_t),
                        int64_t step) {
    size_t kept = 0;
    for (size_t i = 0; i < course->value_count; i++) {
        if (goes(&course->values[i], step))
            tstop_tensor_release(&course->values[i].tensor);
        else
            course->values[kept++] = course->values[i];
    }
    course->value_count = kept;
}

static bool is_left_behind(const tstop_course_value *value, int64_t step) {
    (void)step;
    return value->kind == TSTOP_COURSE_TRIED;
}

/* A step that is taken again after a restart may commit with other injections than the first time. */
static tstop_status take_commit(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    (void)err;
    for (size_t i = 0; i < course->value_count; i++) {
        tstop_course_value *value = &course->values[i];
        if (value->kind == TSTOP_COURSE_ASSIGNED || value->step != entry->step) continue;
        value->kind = TSTOP_COURSE_TRIED;
        for (size_t k = 0; k < entry->n_injections; k++)
            if (entry->injections[k] == value->number) value->kind = TSTOP_COURSE_INJECTED;
    }
    drop_values(course, is_left_behind, entry->step);
    return TSTOP_OK;
}

/* An assignment at the step itself stays, because a checkpoint of that step may hold it already. */
static bool is_undone(const tstop_course_value *value, int64_t step) {
    return value->step > step || (value->step == step && value->kind != TSTOP_COURSE_ASSIGNED);
}

static tstop_status take_rewind(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    if (!entry->steps) return fail_without("steps", err);
    int64_t step = entry->steps->first;
    for (size_t i = 0; i < course->track_count; i++) {
        tstop_course_track *track = &course->tracks[i];
        if (track->count > 0 && track->points[track->count - 1].since > step)
            set_from(track, step, track->points[track->count - 1].value);
    }
    for (size_t i = 0; i < course->skip_count; i++)
        if (course->skips[i].since > step) course->skips[i].since = step;
    for (size_t i = tstop_course_left_out(course, step); i < course->record_count; i++)
        course->records[i].since = step;
    drop_values(course, is_undone, step);
    if (course->model_since > step) course->model_since = step;
    return TSTOP_OK;
}

static size_t find_retry(const tstop_course *course, const char *rule) {
    size_t i = 0;
    while (i < course->retry_count && strcmp(course->retries[i].rule, rule) != 0) i++;
    return i;
}

static tstop_status take_retry(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    size_t i = find_retry(course, entry->why);
    if (i == course->retry_count) {
        TSTOP_TRY(tstop_reserve(course->retries, course->retry_capacity, i + 1, err));
        TSTOP_TRY(keep_text(course, entry->why, &course->retries[i].rule, err));
        course->retries[course->retry_count++].count = 0;
    }
    course->retries[i].count++;
    return TSTOP_OK;
}

/* Another model that starts from nothing owes the earlier one nothing. */
static tstop_status take_start(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    const Tstop__JournalEntry__Start *start = entry->start;
    if (!start) return fail_without("start", err);
    if (course->model && strcmp(course->model, start->model) != 0) {
        if (entry->step == 0) tstop_course_release(course);
        course->model_since = entry->step;
    }
    course->end_weights = NULL;
    for (size_t i = 0; i < start->n_hyperparameters; i++) {
        const Tstop__Score *given = start->hyperparameters[i];
        tstop_course_track *track;
        TSTOP_TRY(find_track(course, given->name, given->value, &track, err));
        track->given = given->value;
    }
    return keep_text(course, start->model, &course->model, err);
}

static tstop_status take_end(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    course->end_step = entry->step;
    return keep_text(course, entry->weights_sha256, &course->end_weights, err);
}

static const struct {
    const char *name;
    tstop_status (*take)(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err);
} actions[] = {
    {"set", take_setting},   {"scale_lr", take_setting},
    {"clip", take_setting},  {"assign", take_value},
    {"skip", take_skip},     {"skip_bad", take_skip_bad},
    {"inject", take_value},  {"withdraw", NULL},
    {"commit", take_commit}, {"rewind", take_rewind},
    {"retry", take_retry},   {"checkpoint", NULL},
    {"evaluate", NULL},      {"stop", NULL},
    {"start", take_start},   {"value", take_part},
    {"end", take_end},       {"edit", NULL},
};

tstop_status tstop_course_take(tstop_course *course, const Tstop__JournalEntry *entry, tstop_error *err) {
    if (entry->step < 0 || (entry->steps && entry->steps->first < 0))
        return tstop_fail(err, TSTOP_CORRUPT, "a step cannot be negative");
    for (size_t i = 0; i < TSTOP_COUNT(actions); i++)
        if (strcmp(entry->action, actions[i].name) == 0)
            return actions[i].take ? actions[i].take(course, entry, err) : TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "there is no action \"%.64s\"", entry->action);
}

void tstop_course_release(tstop_course *course) {
    for (size_t i = 0; i < course->track_count; i++) free(course->tracks[i].points);
    for (size_t i = 0; i < course->value_count; i++) tstop_tensor_release(&course->values[i].tensor);
    free(course->tracks);
    free(course->skips);
    free(course->records);
    free(course->values);
    free(course->retries);
    tstop_text_release(&course->arriving);
    tstop_arena_release(&course->arena);
    *course = (tstop_course){0};
}

double tstop_course_track_at(const tstop_course_track *track, int64_t step) {
    for (size_t i = track->count; i-- > 0;)
        if (track->points[i].since <= step) return track->points[i].value;
    return track->first;
}

bool tstop_course_skips(const tstop_course *course, int64_t step) {
    for (size_t i = 0; i < course->skip_count; i++) {
        const tstop_course_skip *skip = &course->skips[i];
        if (skip->since <= step && skip->first <= step && step <= skip->last) return true;
    }
    return false;
}

size_t tstop_course_left_out(const tstop_course *course, int64_t step) {
    size_t count = course->record_count;
    while (count > 0 && course->records[count - 1].since > step) count--;
    return count;
}

uint64_t tstop_course_retries(const tstop_course *course, const char *rule) {
    size_t i = find_retry(course, rule);
    return i < course->retry_count ? course->retries[i].count : 0;
}
