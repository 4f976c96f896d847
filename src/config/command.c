#include "config/command.h"

#include "base/printable.h"
#include "config/keys.h"

#include <string.h>

static const char *escaped(struct mc_arena *arena, const char *text, const char *quote,
                           const char *backslash)
{
    char *copy = mc_alloc(arena, strlen(text) + 1, strlen(quote)), *end = copy;
    for (; *text; text++)
        if (*text == '\'' || *text == '\\')
            end = stpcpy(end, *text == '\'' ? quote : backslash);
        else
            *end++ = *text;
    return copy;
}

const char *mc_shell_word(struct mc_arena *arena, const char *text)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/";
    if (*text && text[strspn(text, harmless)] == '\0')
        return text;
    if (strcmp(mc_printable(arena, text), text) == 0)
        return mc_sprintf(arena, "'%s'", escaped(arena, text, "'\\''", "\\"));
    /* Within $'...' a shell turns each \xNN back into its byte. */
    return mc_sprintf(arena, "$'%s'", mc_printable(arena, escaped(arena, text, "\\x27", "\\\\")));
}

/* The defaults of chains, warm-up and draws depend on the model too. */
static bool goes_without_saying(const struct mc_key *key, const char *text, const char *sampler,
                                bool brief)
{
    const char *usual = mc_key_default(key, sampler);
    bool fixed = (key->of_samplers || !mc_key_listing(key)) && strcmp(key->name, "chains") != 0;
    return usual && strcmp(text, usual) == 0 &&
           (usual == key->unset || !key->value || (brief && fixed));
}

static const char *text_of(const struct mc_run_command *command, const char *key)
{
    for (size_t i = 0; i < command->change_count; i++)
        if (strcmp(command->changes[i].key, key) == 0)
            return command->changes[i].value;
    for (size_t i = 0; i < command->attribute_count; i++)
        if (strcmp(command->attributes[i].name, key) == 0)
            return command->attributes[i].text;
    return NULL;
}

/* Lines break between flags, since a browser would break them at a hyphen. */
static const char *extended(struct mc_arena *arena, const char *command, const char *flag,
                            const char *value)
{
    enum { LINE_WIDTH = 92 };
    const char *words =
        value ? mc_sprintf(arena, "%s %s", flag, mc_shell_word(arena, value)) : flag;
    const char *last_line = strrchr(command, '\n');
    bool fits = strlen(last_line ? last_line : command) + strlen(words) < LINE_WIDTH;
    return mc_sprintf(arena, "%s%s%s", command, fits ? " " : " \\\n    ", words);
}

const char *mc_text_of_command(struct mc_arena *arena, const struct mc_run_command *command)
{
    const char *model = text_of(command, "model");
    if (model && strcmp(model, MC_CALLBACK_MODEL) == 0)
        return NULL;
    const char *sampler = text_of(command, "sampler"), *line = "mcsweep run";
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++) {
        const char *text = text_of(command, key->name);
        if (text && key->commands & MC_RUN && key->role != MC_TRANSIENT &&
            (!sampler || mc_key_suits(key, sampler)) &&
            !goes_without_saying(key, text, sampler, command->brief))
            line = extended(arena, line, mc_key_flag(arena, key), key->value ? text : NULL);
    }
    return extended(arena, line, "-o", command->output);
}
