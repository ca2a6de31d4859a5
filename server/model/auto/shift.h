/* How a run changes with frequency, learned from workloads that were measured at several. */
#pragma once

#include "model/counters/state.h"

/* Factors on a run's runtime, its cycles and its other counts. */
enum { SHIFT_RUNTIME, SHIFT_CYCLES, SHIFT_EVENTS, SHIFT_COUNT };

struct shift_error {
    double mape, baseline_mape; /* of the runtime, and of scaling it by 1/f; NAN with a single workload */
    double spread;              /* the factor that gives the runtime's interval, or NAN */
};

/* Reads only counters that the model's targets need. NULL if no workload was measured at two frequencies. */
const struct shift *shift_train(const struct problem *problem, const struct counter_model *model, struct arena *arena);

void shift_factors(const struct shift *shift, const struct sample *sample, double frequency,
                   double factors[SHIFT_COUNT]);
struct shift_error shift_error(const struct shift *shift);

json_t *shift_save(const struct shift *shift);
const struct shift *shift_load(const json_t *stored, size_t counter_count, struct arena *arena); /* NULL if damaged */
