/* Which counters of a run may stand for an event, from schema/event-equivalents.json. */
#pragma once

#include <jansson.h>

#include "expr/expr.h"

/* A new reference to the table. */
json_t *events_equivalents(void);

/* The counter that a metric means by `name`: itself, an equivalent, or either as counted in user mode. `pmu` (may be
 * NULL) is the metric's own, whose counter is preferred. */
struct expr *events_in_metric(struct arena *arena, const json_t *equivalents, const char *name, const char *pmu);

/* The counter that a query means by `name`: itself, or what an upload renames it to. */
struct expr *events_in_query(struct arena *arena, const char *name);
