/* Chooses the tool, and deals the events out to passes. Every pass counts cycles too, since the server merges passes
 * by their rates per cycle. */
#include "counting.h"

#include <math.h>
#include <string.h>

#include "../command.h"
#include "base/text.h"
#include "run/run.h"

#define DEFAULT_EVENTS "instructions,cache-misses,branch-misses,cache-references,branches,task-clock,page-faults"

/* PAPI cannot be asked what fits without linking it. A preset may take two counters, and most processors have four. */
enum { PAPI_EVENTS_PER_PASS = 2 };

/* Splits at commas, except those between the slashes of cpu/event=0x3c,umask=1/. */
static struct words split_events(struct client *client, const char *list)
{
    char *marked = arena_text(&client->arena, list);
    bool inside = false;
    for (char *at = marked; at && *at; at++) {
        inside ^= *at == '/';
        if (*at == ',' && !inside)
            *at = '\n';
    }
    struct words pieces = words_split(client, marked, "\n"), events = {0};
    for (size_t i = 0; i < pieces.count; i++)
        if (!events.count || text_index(pieces.items[i], events.items) < 0)
            words_add(client, &events, pieces.items[i]);
    return events;
}

static struct words chosen_events(struct client *client)
{
    struct words lists = flag_words(client, "events");
    return split_events(client, words_join(client, &lists, ","));
}

bool counting_choose(struct client *client, struct counting *counting)
{
    static const char *const tools[] = {[COUNT_NOTHING] = "none", [COUNT_PERF] = "perf", [COUNT_PAPI] = "papi", NULL};
    struct words events = chosen_events(client);
    bool papi = !events.count && variable("PAPI_EVENTS");
    for (size_t i = 0; i < events.count; i++) {
        papi |= text_starts_with(events.items[i], "PAPI_") || strstr(events.items[i], "::");
        if (strpbrk(events.items[i], "{}"))
            return client_fail(client, STATUS_USAGE, "--events takes no groups in braces; see --events-per-pass");
    }
    *counting = (struct counting){.tool = papi ? COUNT_PAPI : COUNT_PERF};
    const char *named = flag_text(client, "counter_tool");
    if (!named)
        return true;
    int index = text_index(named, tools);
    if (index < 0)
        return client_fail(client, STATUS_USAGE, "--counter-tool takes perf, papi or none, got '%s'", named);
    counting->tool = (enum counter_tool)index;
    return counting->tool != COUNT_NOTHING || !events.count ||
           client_fail(client, STATUS_USAGE, "--events and --counter-tool none contradict each other");
}

static bool is_cycles(const char *event)
{
    static const char *const names[] = {"cycles", "cpu-cycles", "cycles:u", "cpu-cycles:u", COUNTER_CYCLES, NULL};
    return text_index(event, names) >= 0;
}

static struct words with_cycles(struct client *client, struct words events, const char *cycles)
{
    struct words all = {0};
    for (size_t i = 0; i < events.count; i++)
        cycles = is_cycles(events.items[i]) ? events.items[i] : cycles;
    words_add(client, &all, cycles);
    for (size_t i = 0; i < events.count; i++)
        if (!text_equal(events.items[i], cycles))
            words_add(client, &all, events.items[i]);
    return all;
}

struct dealing {
    const char *cycles;   /* NULL where they cannot be counted */
    double per_pass;      /* besides cycles; NAN to ask perf */
    struct words *passes; /* without cycles */
    size_t count;
};

static bool has_room(struct client *client, const struct dealing *dealing, const struct words *pass, const char *event)
{
    if (!isnan(dealing->per_pass))
        return (double)pass->count < dealing->per_pass;
    if (perf_is_software(event))
        return true;
    struct words trial = {0};
    if (dealing->cycles)
        words_add(client, &trial, dealing->cycles);
    for (size_t i = 0; i < pass->count; i++)
        if (!perf_is_software(pass->items[i]))
            words_add(client, &trial, pass->items[i]);
    words_add(client, &trial, event);
    return trial.count == 1 || perf_fits(client, &trial);
}

/* The last pass if the event fits there, else a new one while they are allowed, else NULL. */
static struct words *find_pass(struct client *client, struct dealing *dealing, const char *event)
{
    struct words *last = &dealing->passes[dealing->count - 1];
    if (!last->count || has_room(client, dealing, last, event))
        return last;
    return (double)dealing->count < flag_number(client, "passes", 1) ? &dealing->passes[dealing->count++] : NULL;
}

static void deal(struct client *client, struct counting *counting, const struct words *events, bool chosen)
{
    bool counts_papi = counting->tool == COUNT_PAPI;
    double per_pass = !counts_papi ? NAN : flag_number(client, "passes", 1) > 1 ? PAPI_EVENTS_PER_PASS : INFINITY;
    struct dealing dealing = {.cycles = is_cycles(events->items[0]) ? events->items[0] : NULL,
                              .per_pass = flag_number(client, "events_per_pass", per_pass),
                              .passes = arena_new(&client->arena, events->count, sizeof(struct words)),
                              .count = 1};
    size_t extra = 0;
    for (size_t i = dealing.cycles != NULL; i < events->count; i++) {
        struct words *pass = find_pass(client, &dealing, events->items[i]);
        /* Events that nobody asked for are not worth turning the other counts into estimates. */
        if (!pass && chosen)
            pass = &dealing.passes[extra++ % dealing.count];
        if (pass)
            words_add(client, pass, events->items[i]);
    }
    counting->multiplexed = extra > 0;
    if (extra)
        client_note(client,
                    "the events do not fit in %zu pass%s, so they take turns and their counts are estimates; "
                    "a higher --passes runs the command again instead",
                    dealing.count, dealing.count > 1 ? "es" : "");
    for (size_t i = 0; i < dealing.count; i++) {
        struct words pass = dealing.cycles ? with_cycles(client, dealing.passes[i], dealing.cycles) : dealing.passes[i];
        words_add(client, &counting->passes, words_join(client, &pass, ","));
    }
}

void counting_plan(struct client *client, struct counting *counting)
{
    struct words events = chosen_events(client);
    if (counting->tool == COUNT_PAPI && !events.count)
        events = split_events(client, variable("PAPI_EVENTS"));
    bool chosen = events.count > 0;
    if (counting->tool == COUNT_PAPI) {
        events = with_cycles(client, chosen ? events : split_events(client, COUNTER_INSTRUCTIONS), COUNTER_CYCLES);
    } else if (counting->tool == COUNT_PERF) {
        events = with_cycles(client, chosen ? events : split_events(client, DEFAULT_EVENTS), "cycles");
        events = perf_usable(client, &events, chosen);
    }
    if (counting->tool != COUNT_NOTHING && events.count)
        deal(client, counting, &events, chosen);
    else
        counting->tool = COUNT_NOTHING;
}
