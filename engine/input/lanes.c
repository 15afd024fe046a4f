#include "engine/input/lanes.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "engine/input/selection.h"
#include "engine/random.h"

/* Saved cursors depend on the numbers of lanes. A compressed file cannot jump, so there each lane has a
 * reader. */
enum { PLAIN_LANES = 1024, COMPRESSED_LANES = 16, MOST_MARKS = 1 << 15 };

struct tstop_lanes {
    const tstop_input_schema *schema;
    const tstop_batching *batching;
    int64_t record_count, lane_count, window_count;
    bool is_compressed;
    tstop_row_reader *readers[COMPRESSED_LANES];
    tstop_origin last_read[PLAIN_LANES];
    /* The origin of every `spacing`th record, for a format that is not counted. */
    tstop_origin *marks;
    size_t mark_count, mark_capacity;
    int64_t spacing;
};

static tstop_status add_mark(tstop_lanes *lanes, const tstop_origin *origin, tstop_error *err) {
    if (lanes->mark_count == MOST_MARKS) {
        lanes->mark_count /= 2;
        lanes->spacing *= 2;
        for (size_t i = 1; i < lanes->mark_count; i++) lanes->marks[i] = lanes->marks[2 * i];
    }
    TSTOP_TRY(tstop_reserve(lanes->marks, lanes->mark_capacity, lanes->mark_count + 1, err));
    lanes->marks[lanes->mark_count++] = *origin;
    return TSTOP_OK;
}

static tstop_status scan(tstop_lanes *lanes, double *raw_bytes, tstop_error *err) {
    lanes->spacing = 1;
    for (lanes->record_count = 0;; lanes->record_count++) {
        tstop_raw_record raw;
        TSTOP_TRY(tstop_row_reader_next(lanes->readers[0], NULL, &raw, err));
        if (raw.is_end) return TSTOP_OK;
        *raw_bytes += (double)raw.length;
        if ((lanes->record_count & (lanes->spacing - 1)) == 0) TSTOP_TRY(add_mark(lanes, &raw.origin, err));
    }
}

static int64_t divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static tstop_status plan(tstop_lanes *lanes, tstop_record_sizes sizes, tstop_error *err) {
    double raw_bytes = 0;
    TSTOP_TRY(tstop_row_reader_new(lanes->schema, &lanes->readers[0], err));
    lanes->record_count = tstop_file_set_count(&lanes->schema->sets[0]);
    if (lanes->record_count < 0) TSTOP_TRY(scan(lanes, &raw_bytes, err));
    if (lanes->record_count == 0)
        return tstop_fail(err, TSTOP_STATE, "the data files changed while they were read. Start again");
    lanes->is_compressed = tstop_row_reader_has_met_compression(lanes->readers[0]);

    /* Later records may be longer than the first. */
    double growth =
        sizes.raw_bytes > 0 ? fmax(1, raw_bytes / (double)lanes->record_count / sizes.raw_bytes) : 1;
    double room = floor((double)lanes->batching->window_bytes / (sizes.row_bytes * growth));
    int64_t records = (int64_t)fmax(1, fmin(room, (double)lanes->record_count));
    int64_t most = lanes->is_compressed ? COMPRESSED_LANES : PLAIN_LANES;
    lanes->lane_count = records < most ? records : most;
    lanes->window_count =
        divide_up(divide_up(lanes->record_count, lanes->lane_count), records / lanes->lane_count);
    for (int64_t i = 1; i < lanes->lane_count && lanes->is_compressed; i++)
        TSTOP_TRY(tstop_row_reader_new(lanes->schema, &lanes->readers[i], err));
    return TSTOP_OK;
}

tstop_status tstop_lanes_new(const tstop_input_schema *schema, const tstop_batching *batching,
                             tstop_record_sizes sizes, tstop_lanes **out, tstop_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->schema = schema;
    (*out)->batching = batching;
    tstop_status status = plan(*out, sizes, err);
    if (status != TSTOP_OK) {
        tstop_lanes_free(*out);
        *out = NULL;
    }
    return status;
}

void tstop_lanes_free(tstop_lanes *lanes) {
    if (!lanes) return;
    for (size_t i = 0; i < COMPRESSED_LANES; i++) tstop_row_reader_free(lanes->readers[i]);
    free(lanes->marks);
    free(lanes);
}

int64_t tstop_lanes_record_count(const tstop_lanes *lanes) {
    return lanes->record_count;
}

uint64_t tstop_lanes_window_count(const tstop_lanes *lanes) {
    return (uint64_t)lanes->window_count;
}

uint64_t tstop_lanes_identity(const tstop_lanes *lanes) {
    return tstop_random_bits((uint64_t)lanes->lane_count, (uint64_t)lanes->window_count);
}

/* Where part `index` starts, when `total` things are cut into `parts` that differ by at most one. */
static int64_t cut(int64_t total, int64_t parts, int64_t index) {
    return total / parts * index + (index < total % parts ? index : total % parts);
}

/* Takes the reader to the nearest known place that is not past the record. */
static void approach(const tstop_lanes *lanes, tstop_row_reader *reader, int64_t lane, int64_t number) {
    int64_t position = tstop_row_reader_position(reader);
    if (position == number) return;
    tstop_origin nearest = {.number = number};
    if (lanes->marks) {
        const tstop_origin *last = &lanes->last_read[lane];
        nearest = lanes->marks[number / lanes->spacing];
        if (last->number > nearest.number && last->number <= number) nearest = *last;
    }
    if (position < nearest.number || position > number) tstop_row_reader_seek(reader, &nearest);
}

static tstop_status read_record(tstop_lanes *lanes, tstop_row_reader *reader, int64_t lane, int64_t number,
                                tstop_rows *rows, tstop_error *err) {
    approach(lanes, reader, lane, number);
    for (int64_t at = tstop_row_reader_position(reader); at <= number; at++) {
        tstop_raw_record raw;
        bool is_served = at == number && tstop_record_is_served(lanes->batching, number);
        TSTOP_TRY(tstop_row_reader_next(reader, is_served ? rows : NULL, &raw, err));
        if (raw.is_end)
            return tstop_fail(
                err, TSTOP_STATE,
                "%s and the files after it hold fewer records than when they were opened. Start again",
                lanes->schema->sets[0].files.items[0]);
        lanes->last_read[lane] = raw.origin;
    }
    return TSTOP_OK;
}

/* The reader that has least far to go. The readers stand a lane apart, so those after it suit the later
 * lanes. */
static int64_t nearest_reader(const tstop_lanes *lanes, int64_t number) {
    int64_t nearest = 0, least = INT64_MAX;
    for (int64_t i = 0; i < lanes->lane_count; i++) {
        int64_t distance = number - tstop_row_reader_position(lanes->readers[i]);
        if (distance < 0) distance += lanes->record_count;
        if (distance >= least) continue;
        nearest = i;
        least = distance;
    }
    return nearest;
}

tstop_status tstop_lanes_read(tstop_lanes *lanes, uint64_t epoch, uint64_t window, tstop_rows *rows,
                              const atomic_bool *cancelled, tstop_error *err) {
    uint64_t key = tstop_random_key(lanes->batching->seed, (int64_t)epoch, "lanes");
    int64_t total = lanes->record_count;
    /* Going back is dear in a compressed file, so there the lanes turn together, and not each on its own. */
    int64_t common_turn = 0, first_reader = 0;
    if (lanes->is_compressed) {
        common_turn = (int64_t)tstop_random_below(key, PLAIN_LANES, (uint64_t)total);
        int64_t done = cut(cut(total, lanes->lane_count, 1), lanes->window_count, (int64_t)window);
        first_reader = nearest_reader(lanes, (common_turn + done) % total);
    }
    tstop_status status = TSTOP_OK;
    for (int64_t lane = 0; lane < lanes->lane_count && status == TSTOP_OK; lane++) {
        tstop_row_reader *reader =
            lanes->readers[lanes->is_compressed ? (first_reader + lane) % lanes->lane_count : 0];
        int64_t start = cut(total, lanes->lane_count, lane),
                length = cut(total, lanes->lane_count, lane + 1) - start;
        int64_t turn =
            lanes->is_compressed ? 0 : (int64_t)tstop_random_below(key, (uint64_t)lane, (uint64_t)length);
        int64_t end = cut(length, lanes->window_count, (int64_t)window + 1);
        for (int64_t i = cut(length, lanes->window_count, (int64_t)window); i < end && status == TSTOP_OK;
             i++)
            status = atomic_load(cancelled)
                         ? tstop_fail(err, TSTOP_CANCELLED, "reading ahead was cancelled")
                         : read_record(lanes, reader, lane,
                                       (common_turn + start + (turn + i) % length) % total, rows, err);
        bool is_done_with_reader =
            status != TSTOP_OK || lanes->is_compressed || lane == lanes->lane_count - 1;
        if (is_done_with_reader && tstop_row_reader_flush(reader, err) != TSTOP_OK)
            status = tstop_error_status(err);
    }
    return status;
}
