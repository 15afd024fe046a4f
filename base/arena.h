/* Many small allocations with one owner. A zeroed arena is empty and ready. Not for several threads. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include <trainstop/error.h>

typedef struct {
    struct tstop_arena_block *blocks;
} tstop_arena;

/* Each returns NULL when memory runs out, and only then. Memory is zeroed, and lives until the release. */
TSTOP_MUST_USE void *tstop_arena_alloc(tstop_arena *arena, size_t count, size_t size);
TSTOP_MUST_USE void *tstop_arena_copy(tstop_arena *arena, const void *items, size_t count, size_t size);
TSTOP_MUST_USE char *tstop_arena_strdup(tstop_arena *arena, const char *text);
TSTOP_MUST_USE char *tstop_arena_strndup(tstop_arena *arena, const char *text, size_t length);
TSTOP_MUST_USE TSTOP_PRINTF(2, 3) char *tstop_arena_format(tstop_arena *arena, const char *format, ...);
#define tstop_arena_new(arena, type, count) ((type *)tstop_arena_alloc((arena), (count), sizeof(type)))

/* Frees everything, and leaves the arena empty and ready. */
void tstop_arena_release(tstop_arena *arena);

#endif
