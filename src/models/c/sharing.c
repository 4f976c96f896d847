#include "models/c/sharing.h"

#include "base/hash.h"

#include <link.h>

struct search {
    uintptr_t code;
    uint64_t hash;
};

static bool holds(const struct dl_phdr_info *library, uintptr_t address)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static int hash_statics(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (!holds(library, search->code))
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers */
        const void *start = (const void *)(library->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            search->hash = mc_hash(search->hash, start, segment->p_memsz);
    }
    return 1;
}

uint64_t mc_shared_memory_hash(const struct mc_bound_model *bound)
{
    struct search search = {.code = (uintptr_t)bound->plugin.setup};
    dl_iterate_phdr(hash_statics, &search);
    for (const struct mc_allocation *a = bound->allocations; a; a = a->next)
        search.hash = mc_hash(search.hash, a->start, a->size);
    return search.hash;
}
