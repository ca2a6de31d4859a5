/* What the API shows of a counter model. */
#pragma once

#include "model/counters/validation.h"

/* One member of "targets". Warns where the model is no better than a constant, and of outlying runs. */
json_t *summary_target(const struct problem *problem, const struct counter_model *model, enum target target,
                       const struct validation *validation, json_t *warnings);

/* "needs": what a run must hold to be predicted. */
json_t *summary_needs(const struct counter_model *model);

/* Appends the target's held-out predictions, in seconds or watts. */
void summary_held_out(const struct problem *problem, enum target target, const struct validation *validation,
                      json_t *held_out, json_t *warnings);
