/* Which events are counted, by what, and in how many executions of the command. */
#pragma once

#include <sys/stat.h>

#include "process.h"

enum counter_tool { COUNT_NOTHING, COUNT_PERF, COUNT_PAPI };

struct counting {
    enum counter_tool tool;
    struct words passes; /* each a list of events with commas */
    bool multiplexed;    /* a pass has more events than the processor counts at once */
};

/* Reads --counter-tool and --events. Fails only for flags that contradict each other. */
bool counting_choose(struct client *client, struct counting *counting);

/* Fills the passes, or falls back to COUNT_NOTHING with a note that says why. */
void counting_plan(struct client *client, struct counting *counting);

/* Those of the events that perf can count here; notes the others. The first is cycles. `chosen`: the user asked for
 * the rest. */
struct words perf_usable(struct client *client, const struct words *events, bool chosen);

/* Whether the processor counts these all at once. */
bool perf_fits(struct client *client, const struct words *events);

bool perf_is_software(const char *event);

/* Returns once perf counts the process and its future children. Both note a failure, and return false. */
bool perf_attach(struct client *client, struct tool *perf, pid_t pid, const char *events, const char *file);
bool perf_detach(struct client *client, struct tool *perf);

/* The folder where PAPI's high-level API writes, and how it stood before the command ran. */
struct papi_output {
    const char *folder;
    struct stat before;
};

/* Adds PAPI's variables to `settings`. Its files go below `scratch`, unless PAPI_OUTPUT_DIRECTORY says otherwise.
 * With NULL events, sets nothing and only watches the folder that PAPI would choose. */
struct papi_output papi_prepare(struct client *client, const char *events, bool multiplexed, const char *scratch,
                                struct words *settings);

/* The rank files written since papi_prepare(). */
struct words papi_collect(struct client *client, const struct papi_output *output);

/* Notes the events that PAPI dropped, which it does without a word. */
void papi_note_missing(struct client *client, const char *events, const struct words *files);
