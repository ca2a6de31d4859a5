/* Choosing the runs and counters that one target is fitted on. */
#pragma once

#include "model/counters/problem.h"

/* Fills problem->cohorts[target] from the counters `offered`, and warns of what it leaves out. False, with the reason,
 * if the target cannot be fitted. */
bool cohort_choose(struct problem *problem, enum target target, struct indices offered, json_t *warnings,
                   struct error *err);
