/* Collecting what a program instrumented with PAPI's high-level API writes: a JSON file for each rank. */
#include <string.h>

#include "../files.h"
#include "counting.h"

struct papi_output papi_prepare(struct client *client, const char *events, bool multiplexed, const char *scratch,
                                struct words *settings)
{
    const char *parent = variable("PAPI_OUTPUT_DIRECTORY");
    if (events) {
        words_add(client, settings, arena_printf(&client->arena, "PAPI_EVENTS=%s", events));
        if (multiplexed)
            words_add(client, settings, "PAPI_MULTIPLEX=1");
        if (!parent)
            words_add(client, settings, arena_printf(&client->arena, "PAPI_OUTPUT_DIRECTORY=%s", scratch));
    }
    struct papi_output output = {.folder = path_join(client,
                                                     parent   ? parent
                                                     : events ? scratch
                                                              : ".",
                                                     "papi_hl_output")};
    stat(output.folder, &output.before);
    return output;
}

struct words papi_collect(struct client *client, const struct papi_output *output)
{
    /* PAPI moves an earlier folder aside, so one that has changed holds the new files alone. */
    struct stat now;
    bool changed = stat(output->folder, &now) == 0 &&
                   (now.st_ino != output->before.st_ino || now.st_mtim.tv_sec != output->before.st_mtim.tv_sec ||
                    now.st_mtim.tv_nsec != output->before.st_mtim.tv_nsec);
    return changed ? folder_list(client, output->folder, "rank_*") : (struct words){0};
}

void papi_note_missing(struct client *client, const char *events, const struct words *files)
{
    if (!files->count) {
        client_note(client, "no counters: PAPI wrote no rank files. The program must call PAPI_hl_region_begin and "
                            "PAPI_hl_region_end, and the spool must be on a file system that its nodes share; "
                            "PAPI_HL_VERBOSE=1 makes PAPI say what it cannot count");
        return;
    }
    const char *content = file_read(client, files->items[0]);
    struct words asked = words_split(client, events, ","), missing = {0};
    for (size_t i = 0; content && i < asked.count; i++) {
        /* PAPI takes EVENT=instant, and writes the name alone. */
        const char *name = arena_slice(&client->arena, asked.items[i], strcspn(asked.items[i], "="));
        if (!strstr(content, name))
            words_add(client, &missing, asked.items[i]);
    }
    if (missing.count)
        client_note(client,
                    "PAPI did not count %s: this machine lacks them (see papi_avail), or they need more --passes",
                    words_join(client, &missing, ", "));
}
