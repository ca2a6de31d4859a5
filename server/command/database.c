/* Finding the database that a command is to use. */
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "command/commands.h"

static const char *default_folder(struct arena *arena, struct error *err)
{
    const char *data_home = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    if (geteuid() == 0)
        return "/var/lib/joulebook";
    if (data_home && *data_home)
        return arena_printf(arena, "%s/joulebook", data_home);
    if (home && *home)
        return arena_printf(arena, "%s/.local/share/joulebook", home);
    error_set(err, ERR_INVALID, NULL, "HOME is not set, so give --data-dir or --database");
    return NULL;
}

bool database_open(struct database *database, const struct settings *settings, struct error *err)
{
    *database = (struct database){.conninfo = settings->database};
    if (!settings->database) {
        stop_signals_hold(); /* or Ctrl-C would leave the cluster running */
        struct arena arena = {0};
        const char *folder = settings->data_dir ? settings->data_dir : default_folder(&arena, err);
        database->cluster = folder ? cluster_join(folder, settings->postgres_bin, err) : NULL;
        arena_free(&arena);
        if (!database->cluster)
            return false;
        database->conninfo = cluster_conninfo(database->cluster);
    }
    database->db = db_open(database->conninfo, err);
    return database->db != NULL;
}

void database_close(struct database *database)
{
    pool_give(database->db);
    cluster_leave(database->cluster);
    *database = (struct database){0};
}
