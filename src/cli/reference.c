/* The man page, bash completion and the tables of docs/settings.md. */
#include "base/text.h"
#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

static void print_roff(const char *request, const char *text)
{
    fputs(request, stdout);
    for (const char *at = text; *at; at++) {
        if (mc_starts_with(at, "σ")) {
            fputs("\\(*s", stdout);
            at += strlen("σ") - 1;
        } else if (*at == '-' || *at == '\'') {
            fputs(*at == '-' ? "\\-" : "\\(aq", stdout);
        } else {
            putchar(*at);
        }
    }
    putchar('\n');
}

/* An earlier command with the same flags, or NULL. */
static const struct mc_command_entry *twin_of(const struct mc_command_entry *command)
{
    for (const struct mc_command_entry *other = mc_commands; other < command; other++) {
        bool same = mc_takes_flags(command);
        for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++)
            same &= !(key->commands & command->command) == !(key->commands & other->command);
        if (same)
            return other;
    }
    return NULL;
}

static void print_man_section(const struct mc_command_entry *command)
{
    MC_SCOPED_ARENA(arena);
    print_roff(".SS ", mc_sprintf(&arena, "mcsweep %s %s", command->name, command->operands));
    print_roff("", command->summary);
    const struct mc_command_entry *twin = twin_of(command);
    if (twin)
        printf("It takes the flags of\n.BR %s .\n", twin->name);
    for (const struct mc_key *key = mc_keys(); !twin && key < mc_keys() + mc_key_count(); key++)
        if (key->commands & command->command) {
            print_roff(".TP\n.B ", mc_key_usage(&arena, key));
            print_roff("", mc_describe_key(&arena, key));
        }
    if (command->example) {
        print_roff(".PP\nExample:\n.B ",
                   mc_sprintf(&arena, "mcsweep %s %s", command->name, command->example));
    }
}

void mc_print_man_page(void)
{
    puts(".TH MCSWEEP 1 \"\" \"mcsweep " MC_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nmcsweep \\- parallel many-chain MCMC over a grid of step sizes\n"
         ".SH SYNOPSIS\n.B mcsweep\n.I COMMAND\n.RI [ FILE ]...\n"
         ".RB [ \\-\\-\\fIKEY\\fB\n.IR VALUE ]...");
    print_roff(".SH DESCRIPTION\n", MC_PURPOSE);
    print_roff(".PP\n", MC_CONFIG_RULES);
    puts(".SH COMMANDS");
    for (const struct mc_command_entry *command = mc_commands; command->name; command++)
        print_man_section(command);
    print_roff(".SH EXIT STATUS\n", MC_EXIT_STATUSES);
}

static void print_completion_cases(const struct mc_command_entry *command)
{
    MC_SCOPED_ARENA(arena);
    const char *flags = "--help";
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++) {
        if (!(key->commands & command->command))
            continue;
        const char *flag = mc_key_flag(&arena, key);
        flags = mc_sprintf(&arena, "%s %s", flags, flag);
        if (key->choices)
            printf("    %s,%s,*) words='%s' ;;\n", command->name, flag,
                   mc_key_choices(&arena, key, " "));
    }
    printf("    %s,*,-*) words='%s' ;;\n", command->name, flags);
}

void mc_print_completion(void)
{
    puts("# Bash completion for mcsweep.\n_mcsweep() {\n    local words=''\n"
         "    case ${COMP_WORDS[1]},$3,$2 in");
    for (const struct mc_command_entry *command = mc_commands; command->name; command++)
        print_completion_cases(command);
    fputs("    esac\n    if ((COMP_CWORD == 1)); then\n        words='", stdout);
    for (const struct mc_command_entry *command = mc_commands; command->name; command++)
        printf("%s ", command->name);
    puts(
        "--help --version'\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
        "}\ncomplete -o default -F _mcsweep mcsweep");
}

static void print_cell(const char *text)
{
    fputs("| ", stdout);
    for (; *text; text++) {
        if (*text == '|')
            putchar('\\');
        putchar(*text);
    }
    putchar(' ');
}

static void print_markdown_row(const struct mc_key *key)
{
    MC_SCOPED_ARENA(arena);
    const char *users = "";
    for (const struct mc_command_entry *command = mc_commands; command->name; command++)
        if (key->commands & command->command)
            users = mc_sprintf(&arena, "%s%s%s", users, *users ? ", " : "", command->name);
    print_cell(mc_sprintf(&arena, "`%s`", mc_key_usage(&arena, key)));
    print_cell(users);
    print_cell(mc_describe_key(&arena, key));
    puts("|");
}

void mc_print_markdown(void)
{
    puts("| flag | commands | meaning |\n| --- | --- | --- |");
    for (size_t i = 0; i < mc_key_count(); i++)
        print_markdown_row(&mc_keys()[i]);
}
