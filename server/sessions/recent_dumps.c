#include "server/sessions/recent_dumps.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/thread.h"
#include "server/sessions/capture.h"

enum {
    SLOTS = 2,          /* a difference reads two stops */
    LARGE_NODES = 1000, /* a smaller graph is parsed in about a millisecond */
    IDLE_SECONDS = 10,  /* an open file takes room on the disk even after it is removed */
};

typedef struct {
    tstop_capture *capture; /* NULL if the slot is free */
    struct stat file;
    double expiry;
} slot;

struct tstop_recent_dumps {
    tstop_workers *workers;
    tstop_task sweeper;
    tstop_monitor lock; /* guards the slots */
    slot slots[SLOTS];
};

static void close_idle(void *context) {
    tstop_recent_dumps *recent = context;
    tstop_capture *idle[SLOTS] = {0};
    tstop_lock(&recent->lock);
    for (slot *each = recent->slots; each < recent->slots + SLOTS; each++) {
        if (each->expiry > tstop_clock_now()) {
            tstop_workers_post_at(recent->workers, &recent->sweeper, each->expiry);
        } else {
            idle[each - recent->slots] = each->capture;
            *each = (slot){0};
        }
    }
    tstop_unlock(&recent->lock);
    /* Closing a file that was removed frees its blocks, which can take a while. */
    for (size_t i = 0; i < SLOTS; i++) tstop_capture_release(idle[i]);
}

tstop_status tstop_recent_dumps_new(tstop_workers *workers, tstop_recent_dumps **out, tstop_error *err) {
    tstop_recent_dumps *recent = calloc(1, sizeof *recent);
    if (!recent) return tstop_fail_no_memory(err);
    recent->workers = workers;
    recent->sweeper = (tstop_task){.run = close_idle, .context = recent};
    tstop_status status = tstop_monitor_init(&recent->lock, err);
    if (status == TSTOP_OK)
        *out = recent;
    else
        free(recent);
    return status;
}

void tstop_recent_dumps_free(tstop_recent_dumps *recent) {
    if (!recent) return;
    for (size_t i = 0; i < SLOTS; i++) tstop_capture_release(recent->slots[i].capture);
    tstop_monitor_destroy(&recent->lock);
    free(recent);
}

static bool holds_file(const slot *place, const struct stat *file) {
    return place->capture && place->file.st_dev == file->st_dev && place->file.st_ino == file->st_ino;
}

static bool is_unchanged(const struct stat *then, const struct stat *now) {
    return then->st_size == now->st_size && then->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

/* The file's own slot, or else the one that has been idle longest. */
static slot *find_slot_locked(tstop_recent_dumps *recent, const struct stat *file) {
    slot *oldest = recent->slots;
    for (slot *each = recent->slots; each < recent->slots + SLOTS; each++) {
        if (holds_file(each, file)) return each;
        if (each->expiry < oldest->expiry) oldest = each;
    }
    return oldest;
}

static tstop_capture *recall(tstop_recent_dumps *recent, const struct stat *file) {
    tstop_capture *capture = NULL;
    tstop_lock(&recent->lock);
    slot *place = find_slot_locked(recent, file);
    if (holds_file(place, file) && is_unchanged(&place->file, file)) {
        capture = tstop_capture_retain(place->capture);
        place->expiry = tstop_clock_now() + (double)IDLE_SECONDS;
    }
    tstop_unlock(&recent->lock);
    return capture;
}

static void remember(tstop_recent_dumps *recent, const struct stat *file, tstop_capture *capture) {
    tstop_lock(&recent->lock);
    slot *place = find_slot_locked(recent, file);
    tstop_capture *displaced = place->capture;
    *place = (slot){tstop_capture_retain(capture), *file, tstop_clock_now() + (double)IDLE_SECONDS};
    tstop_workers_post_at(recent->workers, &recent->sweeper, place->expiry);
    tstop_unlock(&recent->lock);
    tstop_capture_release(displaced);
}

tstop_status tstop_recent_dumps_open(tstop_recent_dumps *recent, const char *path, tstop_capture **out,
                                     tstop_error *err) {
    struct stat file;
    if (stat(path, &file) != 0) return tstop_capture_open(path, out, err); /* which says what is wrong */
    *out = recall(recent, &file);
    if (*out) return TSTOP_OK;
    TSTOP_TRY(tstop_capture_open(path, out, err));
    if (tstop_capture_view(*out)->graph->message->n_nodes >= LARGE_NODES) remember(recent, &file, *out);
    return TSTOP_OK;
}
