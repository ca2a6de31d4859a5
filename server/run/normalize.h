/* What follows from a finished run: energy, and MuMMI's normalization per cycle. Unknown is NAN. */
#pragma once

#include "run/run.h"

double run_node_energy(const struct run *run, enum domain domain);
double run_job_energy(const struct run *run, enum domain domain);

/* PAPI_TOT_CYC as stored; NAN where absent or 0. A rate is a count over this. */
double run_cycles(const struct run *run);

/* What a count is multiplied by to go from the run's scope to `scope`. 1 where the run has no scope or `scope` is NULL,
 * NAN where the number of nodes or processors that it takes is unknown. */
double run_scope_factor(const struct run *run, const char *scope);

/* Cycles per processor, or the cycles undivided where that is unknown. nruntime is runtime over this. */
double run_scaling_factor(const struct run *run);

/* A view of the run whose runtime, power and counters are the region's. It borrows from both and is not freed. */
struct run run_of_region(const struct run *run, const struct region *region);
