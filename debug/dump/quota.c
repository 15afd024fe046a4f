#include "debug/dump/quota.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/thread.h"
#include "debug/dump/dump.h"

struct tstop_quota_share {
    uint64_t bytes;
    struct timespec written; /* of an adopted file */
    bool is_incident, is_open;
    char path[];
};

struct tstop_quota {
    uint64_t limit;
    tstop_monitor lock; /* guards the rest, and the shares */
    uint64_t used;
    tstop_quota_share **shares; /* oldest first */
    size_t count, capacity;
};

tstop_status tstop_quota_new(uint64_t limit, tstop_quota **out, tstop_error *err) {
    *out = NULL;
    tstop_quota *quota = calloc(1, sizeof *quota);
    if (!quota) return tstop_fail_no_memory(err);
    quota->limit = limit;
    tstop_status status = tstop_monitor_init(&quota->lock, err);
    if (status == TSTOP_OK)
        *out = quota;
    else
        free(quota);
    return status;
}

void tstop_quota_free(tstop_quota *quota) {
    if (!quota) return;
    for (size_t i = 0; i < quota->count; i++) free(quota->shares[i]);
    free(quota->shares);
    tstop_monitor_destroy(&quota->lock);
    free(quota);
}

static tstop_quota_share *add(tstop_quota *quota, const char *path, const tstop_quota_share *fields) {
    size_t size = strlen(path) + 1;
    tstop_quota_share *share = malloc(sizeof *share + size);
    if (!share) return NULL;
    *share = *fields;
    memcpy(share->path, path, size);
    tstop_error err;
    tstop_lock(&quota->lock);
    bool fits = tstop_reserve(quota->shares, quota->capacity, quota->count + 1, &err) == TSTOP_OK;
    if (fits) {
        quota->shares[quota->count++] = share;
        quota->used += share->bytes;
    }
    tstop_unlock(&quota->lock);
    if (fits) return share;
    free(share);
    return NULL;
}

tstop_status tstop_quota_adopt(tstop_quota *quota, const tstop_series *shelf, tstop_error *err) {
    for (size_t i = 0; i < shelf->count; i++) {
        const char *path = shelf->files[i].path;
        struct stat info;
        if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode)) continue;
        /* One that cannot be read takes room all the same. */
        tstop_dump_label label;
        tstop_quota_share fields = {.bytes = (uint64_t)info.st_size, .written = info.st_mtim};
        fields.is_incident = tstop_dump_peek(path, &label, err) == TSTOP_OK && label.stop->stop->incident;
        tstop_dump_label_release(&label);
        if (!add(quota, path, &fields)) return tstop_fail_no_memory(err);
    }
    return TSTOP_OK;
}

static void forget(tstop_quota *quota, size_t position) {
    quota->used -= quota->shares[position]->bytes;
    free(quota->shares[position]);
    memmove(&quota->shares[position], &quota->shares[position + 1],
            (--quota->count - position) * sizeof(tstop_quota_share *));
}

static void remove_file(tstop_quota *quota, size_t position) {
    const char *path = quota->shares[position]->path;
    if (unlink(path) != 0 && errno != ENOENT) {
        tstop_error err;
        tstop_error_set_errno(&err, errno, "cannot remove the old dump %s", path);
        tstop_warn("%s", err.message);
    }
    forget(quota, position);
}

static void shrink_to(tstop_quota *quota, uint64_t target, const tstop_quota_share *spared) {
    for (int incidents = 0; incidents <= 1; incidents++)
        for (size_t i = 0; i < quota->count && quota->used > target;) {
            const tstop_quota_share *share = quota->shares[i];
            if (share != spared && !share->is_open && share->is_incident == incidents)
                remove_file(quota, i);
            else
                i++;
        }
}

/* Files of one clock tick are told apart by their names, which rise. */
static int compare_ages(const void *left, const void *right) {
    const tstop_quota_share *a = *(tstop_quota_share *const *)left, *b = *(tstop_quota_share *const *)right;
    if (a->written.tv_sec != b->written.tv_sec) return a->written.tv_sec < b->written.tv_sec ? -1 : 1;
    if (a->written.tv_nsec != b->written.tv_nsec) return a->written.tv_nsec < b->written.tv_nsec ? -1 : 1;
    return strcmp(a->path, b->path);
}

void tstop_quota_enforce(tstop_quota *quota) {
    tstop_lock(&quota->lock);
    if (quota->count) qsort(quota->shares, quota->count, sizeof(tstop_quota_share *), compare_ages);
    shrink_to(quota, quota->limit, NULL);
    tstop_unlock(&quota->lock);
}

void tstop_quota_remove(tstop_quota *quota, const char *path) {
    tstop_lock(&quota->lock);
    size_t i = 0;
    while (i < quota->count && strcmp(quota->shares[i]->path, path) != 0) i++;
    if (i < quota->count && !quota->shares[i]->is_open) remove_file(quota, i);
    tstop_unlock(&quota->lock);
}

tstop_quota_share *tstop_quota_open(tstop_quota *quota, const char *path, bool is_incident) {
    return add(quota, path, &(tstop_quota_share){.is_incident = is_incident, .is_open = true});
}

/* Makes room only if there can be enough. */
static void make_room(tstop_quota *quota, const tstop_quota_share *share, uint64_t target) {
    size_t folder_length = (size_t)(strrchr(share->path, '/') + 1 - share->path);
    const tstop_quota_share *spared = NULL;
    uint64_t open = 0;
    for (size_t i = 0; i < quota->count; i++) {
        const tstop_quota_share *other = quota->shares[i];
        if (other->is_open)
            open += other->bytes;
        else if (other->is_incident && !share->is_incident &&
                 strncmp(other->path, share->path, folder_length) == 0)
            spared = other;
    }
    if (open + (spared ? spared->bytes : 0) <= target) shrink_to(quota, target, spared);
}

bool tstop_quota_claim(tstop_quota *quota, tstop_quota_share *share, uint64_t bytes) {
    if (bytes > quota->limit) return false;
    uint64_t target = quota->limit - bytes;
    tstop_lock(&quota->lock);
    if (quota->used > target) make_room(quota, share, target);
    bool fits = quota->used <= target;
    if (fits) {
        share->bytes += bytes;
        quota->used += bytes;
    }
    tstop_unlock(&quota->lock);
    return fits;
}

void tstop_quota_close(tstop_quota *quota, tstop_quota_share *share, uint64_t bytes) {
    tstop_lock(&quota->lock);
    quota->used = quota->used - share->bytes + bytes;
    share->bytes = bytes;
    share->is_open = false;
    for (size_t i = quota->count; bytes == 0 && i-- > 0;)
        if (quota->shares[i] == share) {
            forget(quota, i);
            break;
        }
    tstop_unlock(&quota->lock);
}
