/* A text file of chains. What follows a form feed in it lies beside it instead: as its CODA index
 * if that begins with a blank, and otherwise as its GetDist names. */
#include "chains.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "fuzz-draws-XXXXXX";
static const char *const names[] = {"chain.out", "chain.ind", "chain.paramnames"};

/* Removes the file if there are no bytes. */
static const char *put(struct mc_arena *arena, const char *name, const uint8_t *bytes, size_t size)
{
    const char *path = mc_sprintf(arena, "%s/%s", folder, name);
    unlink(path);
    FILE *file = bytes ? fopen(path, "w") : NULL;
    if (bytes && (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0))
        abort();
    return path;
}

static void clean_up(void)
{
    MC_SCOPED_ARENA(arena);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        put(&arena, names[i], NULL, 0);
    rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool begun;
    if (!begun && (!mkdtemp(folder) || atexit(clean_up) != 0))
        abort();
    begun = true;
    struct mc_selection selection = {
        .variables = (const char *[]){"m*"}, .warmup = true, .memory = 1 << 20};
    if (size % 4 == 0) {
        selection.variable_count = 1;
        selection.discard = 1;
        selection.thin = 2;
    }
    selection.discard_share = size % 4 == 1 ? 0.3 : 0;
    MC_SCOPED_ARENA(arena);
    const uint8_t *feed = memchr(bytes, '\f', size);
    size_t own = feed ? (size_t)(feed - bytes) : size;
    bool coda = feed && own + 1 < size && feed[1] == ' ';
    put(&arena, names[1], coda ? feed + 1 : NULL, size - own - 1);
    put(&arena, names[2], feed && !coda ? feed + 1 : NULL, size - own - 1);
    MC_SCOPED_RUNS(runs);
    fuzz_open_chains(put(&arena, names[0], bytes, own), &selection, &runs);
    return 0;
}
