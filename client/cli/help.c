/* A command's --help, from its declaration. */
#include <string.h>

#include "base/text.h"
#include "command.h"
#include "run/fields.h"
#include "terminal.h"

enum { LINE_WIDTH = 100 };

static void print_flags(struct client *client, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        const char *typed = arena_printf(&client->arena, "%s %s", command_spelling(client, flags->name),
                                         flags->value ? flags->value : "");
        printf("  %-26s %s\n", typed, flags->help);
    }
}

static void print_fields(struct client *client, const struct command *command)
{
    terminal_print(TONE_HEADING, "\n%s", command->fields);
    size_t column = 0;
    for (const struct field *field = run_fields; field->name; field++) {
        if (command->runs_command && text_index(field->name, NAMES("runtime", "started_at")) >= 0)
            continue;
        const char *typed = command_spelling(client, field->name);
        if (field->unit)
            typed = arena_printf(&client->arena, "%s (%s)", typed, field->unit);
        if (column + strlen(typed) + 2 > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += (size_t)printf("  %s", typed);
    }
    puts("\n  --param NAME=NUMBER  --tag NAME=TEXT  --counter EVENT=COUNT");
}

void command_help(struct client *client, const struct command *command)
{
    printf("usage: joulebook %s [flags] %s\n\n%s\n", command->name, command->operands, command->description);
    terminal_print(TONE_HEADING, "\nFlags");
    print_flags(client, command->flags);
    print_flags(client, common_flags);
    if (command->fields)
        print_fields(client, command);
    terminal_print(TONE_HEADING, "\nExample");
    printf("  %s\n", command->example);
}
