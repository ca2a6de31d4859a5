/* Warnings about data that is possible but probably wrong. */
#pragma once

#include "run/run.h"

/* Drops the warnings that follow from a run's values alone, so that they can be drawn again after a change. */
void suspicion_clear(struct run *run);

/* For a run whose counters are sorted. */
void suspicion_check(struct run *run);
