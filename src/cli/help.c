#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

enum { TERM_COLUMNS = 26, LINE_COLUMNS = 80 };

const char *mc_describe_key(struct mc_arena *arena, const struct mc_key *key)
{
    const char *text = key->help, *fallback = key->value ? mc_key_default(key, NULL) : NULL;
    if (key->choices)
        text = mc_sprintf(arena, "%s One of %s.", text, mc_key_choices(arena, key, ", "));
    if (key->of_samplers)
        text = mc_sprintf(arena, "%s For %s.", text, mc_key_samplers(arena, key));
    else if (mc_key_listing(key))
        return mc_sprintf(arena, "%s Default: %s; otherwise %s.", text,
                          mc_key_special_defaults(arena, key), fallback);
    return fallback ? mc_sprintf(arena, "%s Default: %s.", text, fallback) : text;
}

const char *mc_key_usage(struct mc_arena *arena, const struct mc_key *key)
{
    return mc_sprintf(arena, "%s%s%s%s", strcmp(key->name, "output") == 0 ? "-o, " : "",
                      mc_key_flag(arena, key), key->value ? " " : "", key->value ? key->value : "");
}

bool mc_takes_flags(const struct mc_command_entry *command)
{
    unsigned commands = 0;
    for (size_t i = 0; i < mc_key_count(); i++)
        commands |= mc_keys()[i].commands;
    return commands & command->command;
}

void mc_print_entry(const char *term, const char *description)
{
    int column = printf("  %s", term);
    bool fits = column < TERM_COLUMNS;
    while (*description) {
        int length = (int)strcspn(description, " ");
        if (!fits || column + 1 + length > LINE_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        int gap = column < TERM_COLUMNS ? TERM_COLUMNS + 1 - column : 1;
        column += printf("%*s%.*s", gap, "", length, description);
        description += length + (description[length] == ' ');
        fits = true;
    }
    putchar('\n');
}

void mc_print_commands(void)
{
    puts("Usage: mcsweep COMMAND [ARGUMENTS]\n\n" MC_PURPOSE "\n\nCommands:");
    for (const struct mc_command_entry *command = mc_commands; command->name; command++)
        mc_print_entry(command->name, command->summary);
    puts("\nHelp:");
    mc_print_entry("COMMAND --help", "The command's flags.");
    mc_print_entry("help FORM", "The reference in the form man, markdown or completion (bash).");
    mc_print_entry("--version", "The program's version.");
    puts("\nExit status:\n" MC_EXIT_STATUSES);
}

void mc_print_help(const struct mc_command_entry *command)
{
    MC_SCOPED_ARENA(arena);
    bool takes_flags = mc_takes_flags(command);
    printf("Usage: mcsweep %s%s%s%s\n\n%s\n", command->name, *command->operands ? " " : "",
           command->operands, takes_flags ? " [--KEY VALUE]..." : "", command->summary);
    if (command->command & (MC_RUN | MC_CHECK))
        puts(MC_CONFIG_RULES);
    if (takes_flags)
        putchar('\n');
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++)
        if (key->commands & command->command)
            mc_print_entry(mc_key_usage(&arena, key), mc_describe_key(&arena, key));
    if (command->example)
        printf("\nExample:\n  mcsweep %s %s\n", command->name, command->example);
}
