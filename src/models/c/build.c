#include "models/c/build.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/size.h"
#include "base/text.h"
#include "models/c/notes.h"
#include "models/c/sleef_table.h"
#include "models/c/toolchain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct build {
    struct mc_arena *arena;
    const char *source, *folder, *work;
    struct mc_strings objects, inputs;
    bool uses[MC_TOOL_COUNT];
    struct mc_error *err;
};

static int work_failed(const struct build *b)
{
    return mc_cannot_compile_in(b->work, b->err);
}

static void add_input(struct build *b, const char *path)
{
    for (size_t i = 0; i < b->inputs.count; i++)
        if (strcmp(b->inputs.items[i], path) == 0)
            return;
    mc_append(b->arena, &b->inputs, path);
}

/* Leaves out mcsweep's headers, and the modules and headers of the Fortran compiler. */
static int add_includes(struct build *b, const char *object)
{
    struct mc_contents rule;
    if (!mc_read_file(b->arena, mc_sprintf(b->arena, "%s.d", object), &rule))
        return work_failed(b);
    struct mc_strings files = mc_prerequisites(b->arena, rule.start);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (!mc_starts_with(file, b->work) && !strstr(file, "/finclude/") &&
            access(file, R_OK) == 0)
            add_input(b, file);
    }
    return MC_OK;
}

static struct mc_invocation compile_job(struct build *b, enum mc_tool tool, const char *source)
{
    struct mc_invocation job = mc_invocation_of(b->arena, tool);
    const char *object = mc_sprintf(b->arena, "%s/%zu.o", b->work, b->objects.count);
    const char *rule = mc_sprintf(b->arena, "%s.d", object);
    mc_add_words(b->arena, &job, "-c", source, "-o", object, "-MMD", "-MF", rule, "-MT", "object");
    job.product = object;
    mc_append(b->arena, &b->objects, object);
    add_input(b, source);
    b->uses[tool] = true;
    return job;
}

static struct mc_invocation variant_job(struct build *b, enum mc_simd simd)
{
    struct mc_invocation job = compile_job(b, MC_TOOL_C, b->source);
    mc_add_variant(b->arena, &job, simd);
    mc_add_words(b->arena, &job, "-I", b->work);
    return job;
}

/* Their warnings have been shown once. Only their exports stay global, so that a function that the
 * model did not make static is not defined twice. */
static int compile_wider(struct build *b, unsigned variants, enum mc_simd narrowest)
{
    struct mc_invocation compiles[MC_SIMD_COUNT], hides[MC_SIMD_COUNT];
    size_t count = 0;
    for (enum mc_simd simd = 0; simd < narrowest; simd++) {
        if (!(variants >> simd & 1))
            continue;
        compiles[count] = variant_job(b, simd);
        mc_add_words(b->arena, &compiles[count], "-w");
        hides[count] = mc_invocation_of(b->arena, MC_TOOL_OBJCOPY);
        const char *export = mc_sprintf(b->arena, MC_EXPORT_PREFIX "%s", mc_simd_name(simd));
        const char *table = mc_sprintf(b->arena, MC_SLEEF_PREFIX "%s", mc_simd_name(simd));
        mc_add_words(b->arena, &hides[count], "-G", export, "-G", table,
                     b->objects.items[b->objects.count - 1]);
        count++;
    }
    MC_TRY(mc_invoke(compiles, count, b->source, b->err));
    return mc_invoke(hides, count, b->source, b->err);
}

/* MC_TOOL_COUNT for a file that goes to the linker as it is. */
static enum mc_tool compiler_for(const char *path)
{
    static const char *const endings[] = {
        [MC_TOOL_C] = " .c ",
        [MC_TOOL_CXX] = " .cc .cpp .cxx .c++ .C ",
        [MC_TOOL_FORTRAN] = " .f .for .f90 .f95 .f03 .f08 .F .FOR .F90 .F95 .F03 .F08 ",
    };
    MC_SCOPED_ARENA(arena);
    const char *dot = strrchr(path, '.'), *ending = mc_sprintf(&arena, " %s ", dot ? dot : "");
    for (enum mc_tool tool = 0; tool < MC_COUNT(endings); tool++)
        if (strstr(endings[tool], ending))
            return tool;
    return MC_TOOL_COUNT;
}

/* Makes the paths among a model's options start from its folder, and joins "-L", "dir". */
static struct mc_strings anchored(const struct build *b, struct mc_strings options)
{
    struct mc_strings result = {0};
    for (size_t i = 0; i < options.count; i++) {
        const char *word = options.items[i];
        if (mc_starts_with(word, "-I") || mc_starts_with(word, "-L")) {
            const char *path = word[2] || i + 1 == options.count ? word + 2 : options.items[++i];
            word = mc_sprintf(b->arena, "%.2s%s", word, mc_path_from(b->arena, b->folder, path));
        } else if (word[0] != '-' && access(mc_path_from(b->arena, b->folder, word), F_OK) == 0) {
            word = mc_path_from(b->arena, b->folder, word);
        }
        mc_append(b->arena, &result, word);
    }
    return result;
}

/* One at a time, as a Fortran file needs the modules of those before it. */
static int compile_extras(struct build *b, struct mc_contents notes, struct mc_strings *for_linker)
{
    struct mc_strings sources = mc_build_notes(b->arena, notes, "sources");
    struct mc_strings flags = anchored(b, mc_build_notes(b->arena, notes, "flags"));
    for (size_t i = 0; i < sources.count; i++) {
        const char *source = mc_path_from(b->arena, b->folder, sources.items[i]);
        if (access(source, R_OK) != 0)
            return mc_fail(b->err, MC_BAD_INPUT, "cannot read %s, which MC_SOURCES names: %s",
                           source, strerror(errno));
        enum mc_tool tool = compiler_for(source);
        if (tool == MC_TOOL_COUNT) {
            mc_append(b->arena, for_linker, source);
            continue;
        }
        struct mc_invocation job = compile_job(b, tool, source);
        /* Without -cpp, gfortran does not list what a file includes. */
        if (tool == MC_TOOL_FORTRAN)
            mc_add_words(b->arena, &job, "-cpp", "-J", b->work);
        mc_append_all(b->arena, &job.words, flags);
        MC_TRY(mc_invoke(&job, 1, source, b->err));
    }
    return MC_OK;
}

static void add_libraries_in(struct build *b, const char *folder, struct mc_strings options)
{
    for (size_t i = 0; i < options.count; i++) {
        if (!mc_starts_with(options.items[i], "-l"))
            continue;
        const char *shared = mc_sprintf(b->arena, "%s/lib%s.so", folder, options.items[i] + 2);
        const char *archive = mc_sprintf(b->arena, "%s/lib%s.a", folder, options.items[i] + 2);
        if (access(shared, R_OK) == 0 || access(archive, R_OK) == 0)
            add_input(b, access(shared, R_OK) == 0 ? shared : archive);
    }
}

/* Libraries that the model points to count among its inputs, and are found again when it loads. */
static void add_linker_options(struct build *b, struct mc_invocation *job,
                               struct mc_strings options)
{
    mc_append_all(b->arena, &job->words, options);
    for (size_t i = 0; i < options.count; i++) {
        const char *word = options.items[i], *folder = NULL;
        if (mc_starts_with(word, "-L")) {
            folder = word + 2;
            add_libraries_in(b, folder, options);
        } else if (word[0] == '/' && access(word, R_OK) == 0) {
            add_input(b, word);
            folder = strstr(word, ".so") ? mc_folder_of(b->arena, word) : NULL;
        }
        if (folder)
            mc_add_words(b->arena, job, "-Xlinker", "-rpath", "-Xlinker", folder);
    }
}

static int link_library(struct build *b, struct mc_strings options, struct mc_built *built)
{
    enum mc_tool driver = b->uses[MC_TOOL_FORTRAN] ? MC_TOOL_FORTRAN
                          : b->uses[MC_TOOL_CXX]   ? MC_TOOL_CXX
                                                   : MC_TOOL_C;
    const char *library = mc_path_from(b->arena, b->work, "model.so");
    const char *stamp = mc_path_from(b->arena, b->work, "stamp.s");
    struct mc_invocation job = mc_invocation_of(b->arena, driver);
    job.product = library;
    /* -Bsymbolic keeps a model's function from being replaced by a namesake in the program. */
    mc_add_words(b->arena, &job, "-shared", "-Wl,-Bsymbolic", "-o", library, stamp);
    mc_append_all(b->arena, &job.words, b->objects);
    add_linker_options(b, &job, options);
    mc_add_words(b->arena, &job, "-lm");
    if (b->uses[MC_TOOL_CXX] && driver != MC_TOOL_CXX)
        mc_add_words(b->arena, &job, "-lstdc++");

    if (!mc_hash_files(b->inputs, &built->hash))
        return mc_fail(b->err, MC_BAD_INPUT, "cannot read a file of %s: %s", b->source,
                       strerror(errno));
    const char *text = mc_sprintf(b->arena,
                                  ".section .rodata\n.balign 8\n.globl " MC_HASH_SYMBOL
                                  "\n" MC_HASH_SYMBOL ": .quad %#" PRIx64 "\n"
                                  ".section .note.GNU-stack,\"\",%%progbits\n",
                                  built->hash);
    if (!mc_replace_file(stamp, text, strlen(text)))
        return work_failed(b);
    MC_TRY(mc_invoke(&job, 1, b->source, b->err));
    return mc_read_file(b->arena, library, &built->library) ? MC_OK : work_failed(b);
}

static double changed_at(const char *path)
{
    struct stat status;
    return stat(path, &status)
               ? 0
               : (double)status.st_ctim.tv_sec + 1e-9 * (double)status.st_ctim.tv_nsec;
}

/* Times are those of files, as a file server's clock may not be this node's. */
static bool any_edited(const struct build *b)
{
    double start = changed_at(mc_path_from(b->arena, b->work, "mcsweep"));
    double end = changed_at(mc_path_from(b->arena, b->work, "model.so"));
    for (size_t i = 0; i < b->inputs.count; i++) {
        double time = changed_at(b->inputs.items[i]);
        if (start < time && time <= end)
            return true;
    }
    return false;
}

static int build(struct mc_arena *arena, const void *context, const char *source, const char *work,
                 struct mc_built *built, struct mc_error *err)
{
    unsigned variants = *(const unsigned *)context;
    struct build b = {.arena = arena,
                      .source = source,
                      .folder = mc_folder_of(arena, source),
                      .work = work,
                      .err = err};
    if (!mc_write_headers(work))
        return work_failed(&b);
    enum mc_simd narrowest = MC_SIMD_COUNT - 1;
    while (!(variants >> narrowest & 1))
        narrowest--;
    struct mc_invocation first = variant_job(&b, narrowest);
    int status = mc_invoke(&first, 1, source, err);
    if (status == MC_BAD_INPUT && first.process > 0)
        return mc_fail(
            err, status,
            "%s; if they name a vector type, note that an mc_real takes mc_select for 'if' and "
            "'?', mc_exp, mc_pow and the like for C's functions, and mc_splat(1) for '= 1'; "
            "code on plain doubles needs none of that in an MC_POINTWISE_MODEL",
            err->message);
    MC_TRY(status);
    struct mc_contents notes;
    if (!mc_read_file(arena, b.objects.items[0], &notes))
        return work_failed(&b);
    if (mc_build_notes(arena, notes, "pointwise").count == 0)
        MC_TRY(compile_wider(&b, variants, narrowest));

    struct mc_strings for_linker = {0};
    MC_TRY(compile_extras(&b, notes, &for_linker));
    for (size_t i = 0; i < b.objects.count; i++)
        MC_TRY(add_includes(&b, b.objects.items[i]));
    mc_append_all(arena, &for_linker, anchored(&b, mc_build_notes(arena, notes, "libraries")));
    MC_TRY(link_library(&b, for_linker, built));
    built->inputs = b.inputs;
    built->edited = any_edited(&b);
    return MC_OK;
}

int mc_c_library_of(struct mc_arena *arena, const char *source, unsigned variants,
                    struct mc_library *library, struct mc_error *err)
{
    struct mc_recipe recipe = {mc_toolchain_hash() + variants, build, &variants, false};
    return mc_library_of(arena, source, &recipe, library, err);
}

struct generated {
    unsigned variants;
    const char *text;
};

static int build_generated(struct mc_arena *arena, const void *context, const char *source,
                           const char *work, struct mc_built *built, struct mc_error *err)
{
    const struct generated *generated = context;
    const char *path = mc_sprintf(arena, "%s/%s.c", work, basename(source));
    if (!mc_replace_file(path, generated->text, strlen(generated->text)))
        return mc_cannot_compile_in(work, err);
    MC_TRY(build(arena, &generated->variants, path, work, built, err));
    *built = (struct mc_built){.library = built->library};
    return MC_OK;
}

int mc_c_library_of_text(struct mc_arena *arena, const char *source, const char *text,
                         unsigned variants, struct mc_library *library, struct mc_error *err)
{
    struct mc_recipe recipe = {mc_hash_text(mc_toolchain_hash() + variants, text), build_generated,
                               &(struct generated){variants, text}, true};
    return mc_library_of(arena, source, &recipe, library, err);
}
