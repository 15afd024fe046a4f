#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 }; /* a block for each allocation, so that an overrun is seen */
#else
enum { BLOCK_SIZE = 16 * 1024 };
#endif

struct tstop_arena_block {
    struct tstop_arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static struct tstop_arena_block *add_block(tstop_arena *arena, size_t needed) {
    size_t size = tstop_size_max(needed, BLOCK_SIZE), total;
    if (!tstop_size_add(size, sizeof(struct tstop_arena_block), &total)) return NULL;
    struct tstop_arena_block *block = calloc(1, total);
    if (!block) return NULL;
    block->size = size;
    /* A block that is full at once goes second, so that the room left in the first is still used. */
    struct tstop_arena_block **place =
        arena->blocks && size == needed ? &arena->blocks->next : &arena->blocks;
    block->next = *place;
    *place = block;
    return block;
}

void *tstop_arena_alloc(tstop_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (!tstop_size_multiply(count, size, &bytes) || !tstop_size_add(bytes, alignof(max_align_t) - 1, &bytes))
        return NULL;
    bytes -= bytes % alignof(max_align_t);
    struct tstop_arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) block = add_block(arena, bytes);
    if (!block) return NULL;
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *tstop_arena_copy(tstop_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = tstop_arena_alloc(arena, count, size);
    if (copy && count > 0) memcpy(copy, items, count * size);
    return copy;
}

char *tstop_arena_strdup(tstop_arena *arena, const char *text) {
    return tstop_arena_copy(arena, text, strlen(text) + 1, 1);
}

char *tstop_arena_strndup(tstop_arena *arena, const char *text, size_t length) {
    length = strnlen(text, length);
    char *copy = tstop_arena_alloc(arena, length + 1, 1);
    if (copy) memcpy(copy, text, length);
    return copy;
}

char *tstop_arena_format(tstop_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return NULL;
    char *copy = tstop_arena_strdup(arena, text);
    free(text);
    return copy;
}

void tstop_arena_release(tstop_arena *arena) {
    while (arena->blocks) {
        struct tstop_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
