#include "engine/input/images_list.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "base/crc32c.h"
#include "base/file.h"

/* A folder that is being listed, and those around it. */
typedef struct level {
    const char *path;
    const struct stat *info;
    const struct level *outer;
} level;

static bool ends_in(const char *name, tstop_strings extensions) {
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < extensions.count; i++)
        if (strcasecmp(dot + 1, extensions.items[i]) == 0) return true;
    return false;
}

static bool names_a_picture(const char *name) {
    return ends_in(name, TSTOP_STRINGS("png", "jpg", "jpeg", "jpe", "jfif"));
}

static bool names_another_kind(const char *name) {
    return ends_in(name,
                   TSTOP_STRINGS("gif", "bmp", "webp", "tif", "tiff", "heic", "heif", "avif", "ppm", "pgm"));
}

/* Unpacking a Mac's zip file leaves __MACOSX, and a Synology drive keeps thumbnails in @eaDir. */
static int is_shown(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && strcmp(name, "__MACOSX") != 0 && strcmp(name, "@eaDir") != 0;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tstop_status add_picture(tstop_image_list *list, const char *path, int64_t size, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(list->paths, list->capacity, list->count + 1, err));
    list->paths[list->count++] = path;
    const char *name = list->root_length ? path + list->root_length : "";
    uint32_t crc = tstop_crc32c((uint32_t)list->fingerprint, name, strlen(name) + 1);
    list->fingerprint = (uint64_t)list->count << 32 | tstop_crc32c(crc, &size, sizeof size);
    return TSTOP_OK;
}

static tstop_status add_folder(tstop_image_list *list, const level *folder, tstop_error *err);

static tstop_status add_entry(tstop_image_list *list, const level *folder, const char *name,
                              tstop_error *err) {
    const char *path = tstop_arena_format(&list->arena, "%s/%s", folder->path, name);
    if (!path) return tstop_fail_no_memory(err);
    struct stat info;
    if (stat(path, &info) != 0) {
        if (errno == ENOENT && !names_a_picture(name)) return TSTOP_OK; /* a link to nowhere */
        return tstop_fail_errno(err, errno, "cannot read %s", path);
    }
    if (S_ISDIR(info.st_mode)) return add_folder(list, &(level){path, &info, folder}, err);
    if (S_ISREG(info.st_mode) && names_a_picture(name)) return add_picture(list, path, info.st_size, err);
    if (names_another_kind(name) && list->other_count++ == 0) list->other = path;
    return TSTOP_OK;
}

static tstop_status add_folder(tstop_image_list *list, const level *folder, tstop_error *err) {
    for (const level *outer = folder->outer; outer; outer = outer->outer)
        if (outer->info->st_ino == folder->info->st_ino && outer->info->st_dev == folder->info->st_dev)
            return tstop_fail(err, TSTOP_INVALID, "%s leads back to %s, which holds it. Remove the link",
                              folder->path, outer->path);
    struct dirent **entries;
    int count = scandir(folder->path, &entries, is_shown, by_bytes);
    if (count < 0) return tstop_fail_errno(err, errno, "cannot list the folder %s", folder->path);
    tstop_status status = TSTOP_OK;
    for (int i = 0; i < count; i++) {
        if (status == TSTOP_OK) status = add_entry(list, folder, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

tstop_status tstop_image_list_fill(tstop_image_list *list, const char *path, tstop_error *err) {
    struct stat info;
    if (stat(path, &info) != 0) {
        tstop_error_set_errno(err, errno, "cannot open %s", path);
        return tstop_file_suggest(path, err);
    }
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    const char *root = tstop_arena_strndup(&list->arena, path, length);
    if (!root) return tstop_fail_no_memory(err);
    if (S_ISREG(info.st_mode)) return add_picture(list, root, info.st_size, err);
    list->root_length = length + 1;
    return add_folder(list, &(level){root, &info, NULL}, err);
}

void tstop_image_list_release(tstop_image_list *list) {
    free(list->paths);
    tstop_arena_release(&list->arena);
    *list = (tstop_image_list){0};
}
