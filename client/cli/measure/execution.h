/* One execution of the command, with its instruments. */
#pragma once

#include "counting.h"
#include "job.h"
#include "sweep.h"

struct execution {
    const struct configuration *configuration;
    struct job *job; /* learns of a launcher that the command starts */
    const struct counting *counting;
    size_t pass;
    const char *folder; /* for the instruments' files; NULL to measure the time alone */
    const char *sysfs;  /* NULL to leave power out */

    int64_t started_at;
    double runtime_s;
    bool suspended; /* for a part of that time */
    struct words counter_files;
    const char *power_file; /* or NULL */
};

/* False when the command could not be started, failed or was interrupted; the client then ends as the command did.
 * An instrument that fails is noted and left out. */
bool execution_run(struct client *client, struct execution *execution);
