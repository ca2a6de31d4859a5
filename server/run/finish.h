/* From a run as read to a run as stored: defaults, canonical names, validation, energy to power, warnings. */
#pragma once

#include "run/run.h"

enum run_purpose {
    RUN_TO_STORE,
    RUN_TO_PREDICT, /* needs no application, system or measurement */
};

/* `defaults` (may be NULL) fills what the run lacks, and must outlive it. An error carries the run's file and line.
 * Finishing a finished run changes nothing. */
bool run_finish(struct run *run, const struct run *defaults, enum run_purpose purpose, struct error *err);

/* Refuses a frequency that can only be in a smaller unit. */
bool run_check_gigahertz(double frequency, struct error *err);
