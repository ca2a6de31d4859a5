/* joulebook login: checks a token and saves it with the server's address. */
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "../api.h"
#include "../command.h"
#include "../output.h"
#include "../settings.h"
#include "../terminal.h"
#include "base/text.h"

static const char *read_token(struct client *client)
{
    struct termios before, silent;
    bool typed = tcgetattr(STDIN_FILENO, &before) == 0;
    if (typed) {
        /* Without ISIG, Ctrl-C ends the line instead of leaving the terminal silent. */
        silent = before;
        silent.c_lflag &= ~(tcflag_t)(ECHO | ISIG);
        silent.c_cc[VEOL] = before.c_cc[VINTR];
        tcsetattr(STDIN_FILENO, TCSANOW, &silent);
        fprintf(stderr, "Token for %s: ", client->url);
        fflush(stderr);
    }
    char *line = NULL;
    size_t size = 0;
    ssize_t length = getline(&line, &size, stdin);
    bool cancelled = typed && length > 0 && line[length - 1] != '\n';
    struct words words = words_split(client, length > 0 && !cancelled ? line : NULL, "\n");
    free(line);
    if (typed) {
        tcsetattr(STDIN_FILENO, TCSANOW, &before);
        fputc('\n', stderr);
    }
    return words.count ? words.items[0] : NULL;
}

static bool login(struct client *client)
{
    if (client->operands.count)
        client->url = settings_tidy_url(client, client->operands.items[0]);
    client->token = variable("JOULEBOOK_TOKEN") ? variable("JOULEBOOK_TOKEN") : read_token(client);
    if (!client->token)
        return client_fail(client, STATUS_USAGE,
                           "no token was given; an administrator makes one with `joulebookd token`");
    const json_t *me = api_get(client, "/me", NULL);
    const char *path = me ? settings_save(client) : NULL;
    if (!path)
        return false;
    if (variable("JOULEBOOK_URL") && !text_equal(settings_tidy_url(client, variable("JOULEBOOK_URL")), client->url))
        terminal_say(TONE_WARNING, "JOULEBOOK_URL names another server, and takes precedence while it is set");
    if (!output_as_json(client, me))
        terminal_print(TONE_PLAIN, "logged in to %s as %s (%s); saved in %s", client->url,
                       output_brief(client, json_object_get(me, "name")),
                       output_brief(client, json_object_get(me, "role")), path);
    return true;
}

const struct command login_command = {
    .name = "login",
    .operands = "[URL]",
    .max_operands = 1,
    .summary = "save the server's address and a token",
    .description = "Takes a token from JOULEBOOK_TOKEN, or else asks for it or reads it from standard input. If the\n"
                   "server accepts it, both are saved in ~/.config/joulebook/login.json, which only you can read.",
    .example = "joulebook login https://joulebook.example.org",
    .run = login,
};
