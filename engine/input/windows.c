#include "engine/input/windows.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/thread.h"
#include "engine/input/lanes.h"
#include "engine/input/selection.h"
#include "engine/random.h"

enum { IN_ORDER_BYTES = 2 << 20 };

struct tstop_windows {
    const tstop_input_schema *schema;
    const tstop_batching *batching;
    int64_t record_count;
    uint64_t identity;
    bool is_kept;
    tstop_row_reader *in_order; /* a stream has this, or the lanes */
    tstop_lanes *lanes;
    tstop_window current, ahead;
    bool has_current, is_reading_ahead;
    pthread_t thread;
    atomic_bool cancelled;
};

/* Fisher and Yates's shuffle, from a stream of the window's own, so that any can be reached at once. */
static tstop_status shuffle(tstop_window *window, uint64_t seed, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(window->order, window->order_capacity, window->rows.count, err));
    uint64_t key = tstop_random_key(seed, (int64_t)window->epoch, "shuffle");
    if (window->index > 0) key = tstop_random_bits(key, ~window->index);
    for (size_t i = 0; i < window->rows.count; i++) {
        size_t other = tstop_random_below(key, i, i + 1);
        window->order[i] = i;
        window->order[i] = window->order[other];
        window->order[other] = i;
    }
    return TSTOP_OK;
}

/* Reads on until the rows pass `limit` bytes. `raw_bytes` adds up what they were as stored. */
static tstop_status read_in_order(tstop_windows *windows, tstop_window *window, size_t limit,
                                  double *raw_bytes) {
    tstop_row_reader *reader = windows->in_order;
    tstop_raw_record raw = {0};
    tstop_status status = TSTOP_OK;
    while (status == TSTOP_OK && !raw.is_end && window->rows.length <= limit &&
           !atomic_load(&windows->cancelled)) {
        bool is_served = tstop_record_is_served(windows->batching, tstop_row_reader_position(reader));
        status = tstop_row_reader_next(reader, is_served ? &window->rows : NULL, &raw, &window->error);
        if (is_served) *raw_bytes += (double)raw.length;
    }
    if (tstop_row_reader_flush(reader, &window->error) != TSTOP_OK)
        status = tstop_error_status(&window->error);
    window->is_last = status == TSTOP_OK && raw.is_end;
    return status;
}

/* Fills the window that its epoch and index name. A stream in order goes on from where its reader stands. */
static void load(tstop_windows *windows, tstop_window *window) {
    tstop_error *err = &window->error;
    tstop_rows_clear(&window->rows);
    if (!windows->lanes) {
        double raw_bytes = 0;
        err->status = read_in_order(
            windows, window, tstop_size_min(IN_ORDER_BYTES, windows->batching->window_bytes), &raw_bytes);
        return;
    }
    window->is_last = window->index + 1 == tstop_lanes_window_count(windows->lanes);
    err->status = tstop_lanes_read(windows->lanes, window->epoch, window->index, &window->rows,
                                   &windows->cancelled, err);
    if (err->status == TSTOP_OK) err->status = shuffle(window, windows->batching->seed, err);
    if (err->status != TSTOP_OK) tstop_rows_clear(&window->rows);
}

static void *load_ahead(void *state) {
    tstop_windows *windows = state;
    load(windows, &windows->ahead);
    return NULL;
}

static void aim_ahead(tstop_windows *windows) {
    const tstop_window *current = &windows->current;
    windows->ahead.epoch = current->epoch + current->is_last;
    windows->ahead.is_first = current->is_last;
    windows->ahead.index = current->is_last || !windows->lanes ? 0 : current->index + 1;
    if (current->is_last && windows->in_order) tstop_row_reader_seek(windows->in_order, &(tstop_origin){0});
}

static void start_reading_ahead(tstop_windows *windows) {
    const tstop_window *current = &windows->current;
    bool is_end = current->is_last && current->epoch + 1 == (uint64_t)windows->batching->epochs;
    if (windows->batching->without_prefetch || is_end || current->error.status != TSTOP_OK) return;
    aim_ahead(windows);
    tstop_error ignored; /* without a thread, the window is read when it is needed */
    windows->is_reading_ahead =
        tstop_thread_start(&windows->thread, "tstop-input", load_ahead, windows, &ignored) == TSTOP_OK;
}

static void stop_reading_ahead(tstop_windows *windows) {
    if (!windows->is_reading_ahead) return;
    atomic_store(&windows->cancelled, true);
    tstop_thread_join(windows->thread);
    atomic_store(&windows->cancelled, false);
    windows->is_reading_ahead = false;
}

static const tstop_window *order_kept(tstop_windows *windows, uint64_t epoch) {
    tstop_window *window = &windows->current;
    if (window->epoch == epoch) return window;
    window->epoch = epoch;
    /* The order has had its memory since the dataset was opened. */
    if (windows->batching->shuffle)
        window->error.status = shuffle(window, windows->batching->seed, &window->error);
    return window;
}

const tstop_window *tstop_windows_advance(tstop_windows *windows) {
    if (windows->is_kept) return order_kept(windows, windows->current.epoch + 1);
    if (windows->is_reading_ahead) {
        tstop_thread_join(windows->thread);
        windows->is_reading_ahead = false;
    } else {
        aim_ahead(windows);
        load(windows, &windows->ahead);
    }
    tstop_window spent = windows->current;
    windows->current = windows->ahead;
    windows->ahead = spent;
    start_reading_ahead(windows);
    return &windows->current;
}

/* Whether the window in memory has the cursor's row, or ends just before it. */
static bool find_in_current(const tstop_windows *windows, const tstop_cursor *cursor, size_t *row) {
    const tstop_window *window = &windows->current;
    if (!windows->has_current || window->epoch != cursor->epoch || window->error.status != TSTOP_OK)
        return false;
    *row = windows->lanes ? cursor->window_row : 0;
    if (windows->lanes) return window->index == cursor->window;
    if (cursor->row == 0) return window->is_first;
    for (size_t high = window->rows.count; *row < high;) {
        size_t middle = *row + (high - *row) / 2;
        tstop_origin origin;
        memcpy(&origin, tstop_row(&window->rows, middle), sizeof origin);
        if (origin.number == cursor->previous.number) {
            *row = middle + 1;
            return true;
        }
        if (origin.number < cursor->previous.number)
            *row = middle + 1;
        else
            high = middle;
    }
    return false;
}

const tstop_window *tstop_windows_find(tstop_windows *windows, const tstop_cursor *cursor, size_t *row) {
    *row = cursor->row;
    if (windows->is_kept) return order_kept(windows, cursor->epoch);
    tstop_window *window = &windows->current;
    if (find_in_current(windows, cursor, row)) return window;
    stop_reading_ahead(windows);
    *row = windows->lanes ? cursor->window_row : 0;
    window->epoch = cursor->epoch;
    window->index = cursor->window;
    window->is_first = cursor->row == 0;
    windows->has_current = true;
    if (windows->in_order) {
        tstop_raw_record served;
        tstop_row_reader_seek(windows->in_order, cursor->row > 0 ? &cursor->previous : &(tstop_origin){0});
        tstop_rows_clear(&window->rows);
        if (cursor->row > 0 &&
            tstop_row_reader_next(windows->in_order, NULL, &served, &window->error) != TSTOP_OK)
            return window;
    }
    load(windows, window);
    start_reading_ahead(windows);
    return window;
}

/* Reads the data if it fits the window, and else learns how large its records are. */
static tstop_status try_to_keep(tstop_windows *windows, uint64_t disk_bytes, tstop_record_sizes *sizes,
                                tstop_error *err) {
    size_t limit = windows->batching->window_bytes, row_bytes = tstop_input_schema_row_bytes(windows->schema);
    *sizes = (tstop_record_sizes){.row_bytes = (double)row_bytes};
    if (row_bytes && windows->record_count >= 0 ? (uint64_t)windows->record_count > limit / row_bytes
                                                : !windows->batching->shuffle && disk_bytes > limit)
        return TSTOP_OK;
    tstop_window *window = &windows->current;
    double raw_bytes = 0;
    window->error.status = read_in_order(windows, window, limit, &raw_bytes);
    if (window->error.status != TSTOP_OK) {
        *err = window->error;
        return tstop_error_status(err);
    }
    windows->is_kept = window->is_last;
    windows->has_current = window->is_first = !windows->batching->shuffle;
    double count = (double)window->rows.count;
    if (!windows->is_kept && !row_bytes)
        *sizes = (tstop_record_sizes){(double)window->rows.length / count, raw_bytes / count};
    return TSTOP_OK;
}

static uint64_t identify_order(const tstop_windows *windows, uint64_t data) {
    const tstop_batching *batching = windows->batching;
    uint64_t holdout;
    memcpy(&holdout, &batching->holdout, sizeof holdout);
    const uint64_t facts[] = {batching->shuffle,
                              batching->shuffle ? batching->seed : 0,
                              batching->shuffle ? (uint64_t)windows->record_count : 0,
                              holdout,
                              batching->serves_holdout,
                              (uint64_t)batching->shard_count,
                              (uint64_t)batching->shard_index,
                              windows->lanes ? tstop_lanes_identity(windows->lanes) : 0};
    for (size_t i = 0; i < TSTOP_COUNT(facts); i++) data = tstop_random_bits(data, facts[i]);
    return data | 1;
}

static tstop_status choose_way(tstop_windows *windows, tstop_error *err) {
    const tstop_input_schema *schema = windows->schema;
    const tstop_batching *batching = windows->batching;
    uint64_t data = 0, disk_bytes = 0;
    for (size_t i = 0; i < schema->set_count; i++)
        TSTOP_TRY(tstop_file_set_identify(&schema->sets[i], &data, &disk_bytes, err));
    int64_t total = tstop_file_set_count(&schema->sets[0]);
    windows->record_count = total < 0 ? -1 : tstop_records_served(batching, total);

    tstop_record_sizes sizes;
    TSTOP_TRY(tstop_row_reader_new(schema, &windows->in_order, err));
    TSTOP_TRY(try_to_keep(windows, disk_bytes, &sizes, err));
    if (windows->is_kept || batching->shuffle) {
        tstop_row_reader_free(windows->in_order);
        windows->in_order = NULL;
    }
    if (windows->is_kept) {
        windows->record_count = (int64_t)windows->current.rows.count;
        if (batching->shuffle) TSTOP_TRY(shuffle(&windows->current, batching->seed, err));
    } else if (batching->shuffle) {
        TSTOP_TRY(tstop_lanes_new(schema, batching, sizes, &windows->lanes, err));
        if (total < 0)
            windows->record_count = tstop_records_served(batching, tstop_lanes_record_count(windows->lanes));
    }
    windows->identity = identify_order(windows, data);
    if (windows->has_current && !windows->is_kept) start_reading_ahead(windows);
    return TSTOP_OK;
}

tstop_status tstop_windows_new(const tstop_input_schema *schema, const tstop_batching *batching,
                               tstop_windows **out, tstop_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->schema = schema;
    (*out)->batching = batching;
    tstop_status status = choose_way(*out, err);
    if (status != TSTOP_OK) {
        tstop_windows_free(*out);
        *out = NULL;
    }
    return status;
}

static void release(tstop_window *window) {
    tstop_rows_release(&window->rows);
    free(window->order);
}

void tstop_windows_free(tstop_windows *windows) {
    if (!windows) return;
    stop_reading_ahead(windows);
    tstop_row_reader_free(windows->in_order);
    tstop_lanes_free(windows->lanes);
    release(&windows->current);
    release(&windows->ahead);
    free(windows);
}

int64_t tstop_windows_record_count(const tstop_windows *windows) {
    return windows->record_count;
}

uint64_t tstop_windows_identity(const tstop_windows *windows) {
    return windows->identity;
}

bool tstop_windows_hold(const tstop_windows *windows, const tstop_cursor *cursor) {
    const tstop_origin *previous = &cursor->previous;
    /* Half the range leaves room to count on. */
    const uint64_t counts[] = {cursor->row, (uint64_t)previous->number, (uint64_t)previous->record,
                               (uint64_t)previous->line};
    for (size_t i = 0; i < TSTOP_COUNT(counts); i++)
        if (counts[i] > INT64_MAX / 2) return false;
    return cursor->row <= (uint64_t)windows->record_count &&
           cursor->window < (windows->lanes ? tstop_lanes_window_count(windows->lanes) : 1) &&
           previous->file < windows->schema->sets[0].files.count;
}
