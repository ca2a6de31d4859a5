/* max_counters: the few counters that serve all of a model's targets best, since a processor counts them together. */
#pragma once

#include "model/counters/problem.h"

/* Chooses without the rows marked in `held_out`, and returns those of the choice that are in `cohort`. */
struct indices selection_choose(const struct problem *problem, const struct cohort *cohort, const bool *held_out,
                                struct arena *arena);
