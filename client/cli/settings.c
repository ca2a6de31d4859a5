/* Settings, in the folders of the XDG base directory specification. */
#include "settings.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "command.h"
#include "files.h"
#include "terminal.h"

#define DEFAULT_URL "http://127.0.0.1:8470"
#define LOGIN_FILE "login.json"

static const char *own_folder(struct client *client, const char *base_variable, const char *under_home)
{
    const char *base = variable(base_variable);
    if (base && *base == '/')
        return path_join(client, base, "joulebook");
    /* A batch job may start with an empty environment. */
    const struct passwd *user = variable("HOME") ? NULL : getpwuid(getuid());
    const char *home = user ? user->pw_dir : variable("HOME");
    return arena_printf(&client->arena, "%s/%s/joulebook", home ? home : ".", under_home);
}

static const char *login_folder(struct client *client)
{
    return own_folder(client, "XDG_CONFIG_HOME", ".config");
}

const char *settings_spool(struct client *client)
{
    const char *chosen = flag_given(client, "spool") ? flag_text(client, "spool") : variable("JOULEBOOK_SPOOL");
    return chosen ? chosen : path_join(client, own_folder(client, "XDG_STATE_HOME", ".local/state"), "spool");
}

const char *settings_tidy_url(struct client *client, const char *url)
{
    static const char api[] = "/api/v1";
    size_t length = strlen(url);
    url = text_trim(url, &length);
    while (length && url[length - 1] == '/')
        length--;
    if (length >= strlen(api) && text_starts_with(url + length - strlen(api), api))
        length -= strlen(api);
    return arena_printf(&client->arena, "%s%.*s", strstr(url, "://") ? "" : "http://", (int)length, url);
}

/* A damaged file is only warned of: it must not keep `login` from replacing it, nor a measured job from running. */
static const json_t *read_login(struct client *client)
{
    const char *path = path_join(client, login_folder(client), LOGIN_FILE);
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (status.st_mode & (S_IRGRP | S_IROTH))
        terminal_say(TONE_WARNING, "others can read the token in %s: chmod 600 it", path);
    const json_t *saved = file_read_json(client, path);
    if (!saved)
        terminal_say(TONE_WARNING, "%s; run `joulebook login` again", client_recover(client));
    return saved;
}

void settings_load(struct client *client)
{
    const char *url = flag_given(client, "url") ? flag_text(client, "url") : variable("JOULEBOOK_URL");
    client->token = variable("JOULEBOOK_TOKEN");
    const json_t *saved = url && client->token ? NULL : read_login(client);
    url = url ? url : member_text(saved, "url");
    client->url = settings_tidy_url(client, url ? url : DEFAULT_URL);
    if (!client->token && text_equal(client->url, member_text(saved, "url")))
        client->token = member_text(saved, "token");
}

const char *settings_save(struct client *client)
{
    const char *folder = login_folder(client), *path = path_join(client, folder, LOGIN_FILE);
    json_t *saved = client_keep(client, json_object());
    member_set_text(saved, "url", client->url);
    member_set_text(saved, "token", client->token);
    return folder_make(client, folder) && file_write_json(client, path, saved) ? path : NULL;
}
