#include "base/arena.h"

#include "base/guard.h"
#include "base/pages.h"
#include "base/size.h"
#include "base/text.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

struct mc_block {
    struct mc_block *next;
};

struct mc_release {
    void (*release)(void *object);
    void *object;
    struct mc_release *next;
};

static void *allocate(struct mc_arena *arena, size_t bytes, size_t alignment, bool zeroed)
{
    /* Faulting in small pages costs more than most passes over the data. */
    bool huge = bytes >= 2 * HUGE_PAGE;
    alignment = huge ? HUGE_PAGE : alignment;
    /* calloc leaves large blocks untouched until they are used; aligned_alloc cannot. */
    size_t padded = mc_plus(bytes, sizeof(struct mc_block) + alignment - 1);
    struct mc_block *block = NULL;
    if (padded <= PTRDIFF_MAX)
        block = zeroed ? calloc(1, padded) : malloc(padded);
    if (!block) {
        struct mc_error err;
        mc_error_set(&err, "out of memory: cannot get another %s; ask for less, or allow more",
                     mc_text_of_bytes((double)bytes).text);
        mc_abandon(MC_FAILED, err.message);
    }
    block->next = arena->blocks;
    arena->blocks = block;
    char *payload = (char *)(block + 1);
    payload += -(uintptr_t)payload % alignment;
    if (huge)
        madvise(payload, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return payload;
}

void *mc_alloc(struct mc_arena *arena, size_t count, size_t size)
{
    return allocate(arena, mc_times(count, size), ALIGNMENT, true);
}

void *mc_buffer(struct mc_arena *arena, size_t count, size_t size)
{
    return allocate(arena, mc_times(count, size), ALIGNMENT, false);
}

static void release_unless_taken(struct mc_release *entry)
{
    if (entry->release)
        entry->release(entry->object);
}

void mc_arena_on_free(struct mc_arena *arena, void (*release)(void *object), void *object)
{
    /* The copy may run out of memory. */
    struct mc_release entry
        __attribute__((cleanup(release_unless_taken))) = {release, object, arena->releases};
    arena->releases = mc_copy(arena, &entry, 1, sizeof entry);
    entry.release = NULL;
}

static void free_blocks(struct mc_arena *arena, void (*free_block)(void *block))
{
    for (; arena->releases; arena->releases = arena->releases->next)
        arena->releases->release(arena->releases->object);
    while (arena->blocks) {
        struct mc_block *block = arena->blocks;
        arena->blocks = block->next;
        free_block(block);
    }
}

void mc_arena_free(struct mc_arena *arena)
{
    free_blocks(arena, free);
}

static void free_with_pages(void *block)
{
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)block % page;
    size_t size = malloc_usable_size(block);
    if (size >= skipped + page)
        madvise((char *)block + skipped, (size - skipped) / page * page, MADV_DONTNEED);
    free(block);
}

void mc_arena_free_pages(struct mc_arena *arena)
{
    free_blocks(arena, free_with_pages);
}

void mc_release_free_pages(void)
{
    malloc_trim(0);
}

void *mc_copy(struct mc_arena *arena, const void *from, size_t count, size_t size)
{
    void *copy = mc_buffer(arena, count, size);
    return count ? memcpy(copy, from, count * size) : copy;
}

/* Texts are not aligned, which would triple the size of a name. */
char *mc_strdup(struct mc_arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(allocate(arena, size, 1, false), text, size);
}

char *mc_vsprintf(struct mc_arena *arena, const char *format, va_list args)
{
    va_list copy;
    va_copy(copy, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = allocate(arena, size, 1, true);
    vsnprintf(text, size, format, args);
    return text;
}

char *mc_sprintf(struct mc_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = mc_vsprintf(arena, format, args);
    va_end(args);
    return text;
}

char *mc_join_texts(struct mc_arena *arena, const char *const *texts, size_t count,
                    const char *between)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(texts[i]) + strlen(between);
    char *text = mc_alloc(arena, size, 1), *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? between : ""), texts[i]);
    return text;
}

void *mc_grow(struct mc_arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the least power of two that holds `count`. */
    if (count & (count - 1))
        return items;
    void *larger = mc_alloc(arena, count ? mc_times(count, 2) : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}
