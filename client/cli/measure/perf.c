/* Counting with perf stat. Its output goes to the server as it is; only the trial runs are read here. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "../files.h"
#include "base/text.h"
#include "counting.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum { ATTACH_PATIENCE_MS = 20000 };

static bool is_among(const char *event, const char *const *names)
{
    size_t length = strcspn(event, ":");
    for (; *names; names++)
        if (strlen(*names) == length && text_starts_with(event, *names))
            return true;
    return false;
}

/* These happen in the kernel, so they read 0 when only user mode may be counted. */
static bool is_kernel_only(const char *event)
{
    return is_among(event, NAMES("context-switches", "cs", "cpu-migrations", "migrations"));
}

/* These would describe perf's own child and not the command. */
static bool is_perf_timer(const char *event)
{
    return is_among(event, NAMES("duration_time", "user_time", "system_time"));
}

bool perf_is_software(const char *event)
{
    static const char *const names[] = {"task-clock",       "cpu-clock",        "page-faults",
                                        "faults",           "minor-faults",     "major-faults",
                                        "alignment-faults", "emulation-faults", NULL};
    return is_among(event, names) || is_kernel_only(event) || text_starts_with(event, "msr/") ||
           text_starts_with(event, "software/");
}

struct trial {
    bool started, succeeded;
    const char *output;
    struct words rows; /* one an event; on a hybrid processor, one for each kind of core */
};

static struct trial try_events(struct client *client, const char *events)
{
    struct trial trial = {0};
    struct tool perf;
    const char *arguments[] = {"perf", "stat", "-x", "|", "-e", events, "--", "true", NULL};
    trial.started = tool_start(client, &perf, arguments);
    if (!trial.started)
        return trial;
    struct buffer output = {0};
    trial.succeeded = tool_finish(&perf, &output);
    trial.output = arena_text(&client->arena, buffer_text(&output));
    buffer_free(&output);
    struct words lines = words_split(client, trial.output, "\n");
    for (size_t i = 0; trial.succeeded && i < lines.count; i++)
        if (strchr(lines.items[i], '|') && lines.items[i][0] != '|')
            words_add(client, &trial.rows, lines.items[i]);
    return trial;
}

static bool row_is_usable(const char *row, const char *event)
{
    return !text_starts_with(row, "<not supported>") && !(is_kernel_only(event) && strstr(row, ":u|"));
}

static bool is_usable(struct client *client, const char *event)
{
    struct trial trial = try_events(client, event);
    for (size_t i = 0; i < trial.rows.count; i++)
        if (row_is_usable(trial.rows.items[i], event))
            return true;
    return false;
}

static const char *paranoid_cure(struct client *client, int level)
{
    const char *now = file_read(client, PARANOID);
    return arena_printf(
        &client->arena,
        "perf_event_paranoid is %s, and an administrator can run `sysctl kernel.perf_event_paranoid=%d`",
        now ? now : "unknown", level);
}

static const char *first_line(struct client *client, const char *output)
{
    struct words lines = words_split(client, output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (!text_equal(lines.items[i], "Error:"))
            return lines.items[i];
    return "it gave no reason";
}

/* Tries the one event that every kernel has, to tell a perf that cannot count from an event that it lacks. */
static bool perf_works(struct client *client)
{
    struct trial trial = try_events(client, "task-clock");
    if (!trial.started)
        client_note(client, "no counters: perf cannot be run (%s); install it (linux-perf on Debian)", strerror(errno));
    else if (!trial.succeeded && strstr(trial.output, "perf_event_paranoid"))
        client_note(client, "no counters: perf may not count here; %s", paranoid_cure(client, 2));
    else if (!trial.succeeded)
        client_note(client, "no counters: perf does not work here: %s", first_line(client, trial.output));
    else if (strstr(trial.output, "task-clock:u"))
        client_note(client, "counting user mode only; for the kernel's share and context switches too: %s",
                    paranoid_cure(client, 1));
    return trial.succeeded;
}

struct words perf_usable(struct client *client, const struct words *events, bool chosen)
{
    struct words usable = {0}, lacking = {0};
    if (!perf_works(client))
        return usable;
    bool has_cycles = true;
    /* One trial settles them all, unless an unknown name fails it or the rows cannot be matched to the events. */
    struct trial all = try_events(client, words_join(client, events, ","));
    for (size_t i = 0; i < events->count; i++) {
        const char *event = events->items[i];
        if (is_perf_timer(event))
            client_note(client, "%s is left out: the run's runtime is the wall time, and task-clock the CPU time",
                        event);
        else if (all.rows.count == events->count ? row_is_usable(all.rows.items[i], event) : is_usable(client, event))
            words_add(client, &usable, event);
        else if (i == 0)
            has_cycles = false;
        else
            words_add(client, &lacking, event);
    }
    if (!has_cycles)
        client_note(client, "perf cannot count cycles: the kernel offers no hardware counters, as in many virtual "
                            "machines. Such runs suit scaling models, but not counter models");
    if (lacking.count && (chosen || has_cycles))
        client_note(client, "perf cannot count %s here; `perf list` shows what it can",
                    words_join(client, &lacking, ", "));
    return usable;
}

bool perf_fits(struct client *client, const struct words *events)
{
    /* A group is counted whole or not at all. On a hybrid processor, one kind of core is enough to tell. */
    struct trial trial = try_events(client, arena_printf(&client->arena, "{%s}", words_join(client, events, ",")));
    size_t counted = 0;
    for (size_t i = 0; i < trial.rows.count; i++)
        counted += trial.rows.items[i][0] != '<';
    return counted >= events->count;
}

static bool finish(struct client *client, struct tool *perf, struct buffer *output, bool counting)
{
    bool succeeded = tool_finish(perf, output) && counting;
    if (!succeeded)
        client_note(client, "no counters: perf failed: %s", first_line(client, buffer_text(output)));
    buffer_free(output);
    return succeeded;
}

bool perf_attach(struct client *client, struct tool *perf, pid_t pid, const char *events, const char *file)
{
    /* perf counts `pid` for as long as its own child lives, and starts that child once the counters are open. So cat's
     * echo says that counting has begun, and the end of its input ends it, also when this process is killed. Unlike
     * --control, that works with the perf of long-lived cluster distributions. */
    static const char greeting[] = "counting\n";
    const char *target = arena_printf(&client->arena, "%d", (int)pid);
    const char *arguments[] = {"perf", "stat", "-x", ",", "-o", file, "-e", events, "-p", target, "--", "cat", NULL};
    if (!tool_start(client, perf, arguments)) {
        client_note(client, "no counters: perf cannot be run (%s)", strerror(errno));
        return false;
    }
    send(perf->input, greeting, strlen(greeting), MSG_NOSIGNAL);
    struct buffer output = {0};
    while (!strstr(buffer_text(&output), greeting))
        if (!tool_read(perf, &output, ATTACH_PATIENCE_MS))
            return finish(client, perf, &output, false);
    buffer_free(&output);
    return true;
}

bool perf_detach(struct client *client, struct tool *perf)
{
    return finish(client, perf, &(struct buffer){0}, true);
}
