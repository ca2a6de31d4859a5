/* The daemon's own figures, for Prometheus. Thread-safe. */
#pragma once

#include "api/api.h"

struct telemetry *telemetry_new(void);
void telemetry_free(struct telemetry *telemetry);

/* `route` is NULL for a request that matched none, `status` 0 for one that got no reply. */
void telemetry_record(struct telemetry *telemetry, const struct route *route, unsigned status, double seconds);

/* In Prometheus' text format. The queue's figures are left out while the database is away. */
void telemetry_write(struct call *call, struct buffer *out);
