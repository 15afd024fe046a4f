#include "base/names.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct tstop_names_entry {
    const char *name;
    size_t index;
};

/* The entry that holds `name`, or the free one where it belongs. The hash is FNV-1a. */
static struct tstop_names_entry *locate(const tstop_names *names, const char *name) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (const char *c = name; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001B3U;
    size_t mask = names->capacity - 1, at = (size_t)(hash ^ hash >> 32) & mask;
    while (names->entries[at].name && strcmp(names->entries[at].name, name) != 0) at = (at + 1) & mask;
    return &names->entries[at];
}

static tstop_status grow(tstop_names *names, tstop_error *err) {
    tstop_names grown = {.count = names->count, .capacity = names->capacity ? names->capacity * 2 : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < names->capacity; i++)
        if (names->entries[i].name) *locate(&grown, names->entries[i].name) = names->entries[i];
    free(names->entries);
    *names = grown;
    return TSTOP_OK;
}

tstop_status tstop_names_put(tstop_names *names, const char *name, size_t index, tstop_error *err) {
    if (names->count >= names->capacity / 2) TSTOP_TRY(grow(names, err));
    struct tstop_names_entry *entry = locate(names, name);
    if (!entry->name) names->count++;
    *entry = (struct tstop_names_entry){name, index};
    return TSTOP_OK;
}

bool tstop_names_get(const tstop_names *names, const char *name, size_t *index) {
    const struct tstop_names_entry *entry = names->count ? locate(names, name) : NULL;
    if (!entry || !entry->name) return false;
    if (index) *index = entry->index;
    return true;
}

void tstop_names_release(tstop_names *names) {
    free(names->entries);
    *names = (tstop_names){0};
}
