/* Independent tasks on a fit's threads. A task writes only what is its own, so the thread count changes no result. */
#pragma once

#include "model/model.h"

/* Calls task(context, 0) to task(context, count - 1), reporting progress from `from` to `to` between the tasks that the
 * calling thread takes. False, with ERR_CANCELLED, if the fit was told to stop: some tasks were then never called. */
bool parallel_run(const struct progress *progress, double from, double to, size_t count,
                  void (*task)(void *context, size_t index), void *context, struct error *err);
