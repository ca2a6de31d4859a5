/* Models that predict runtime and power from a run's counters. */
#include "model/counters/counters.h"
#include "model/counters/state.h"

static void *load(const json_t *state, struct error *err)
{
    return counter_model_load(state, err);
}

static void release(void *state)
{
    counter_model_free(state);
}

const struct model_kind counters_kind = {
    .name = "counters",
    .fit = counters_fit,
    .load = load,
    .free = release,
    .predict = counters_predict,
    .what_if = counters_what_if,
};
