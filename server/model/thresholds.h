/* The thresholds of MuMMI's steps, which a request may change under "thresholds". */
#pragma once

#include <jansson.h>

#include "base/error.h"

struct thresholds {
    double correlation; /* least |Spearman| of a counter with its target; NAN for the median over the counters */
    double variance;    /* share of the variance that the principal components kept must explain */
    double share;       /* least share of a ranked counter */
    double redundancy;  /* |Spearman| from which a counter is dropped for one ranked above it */
    double what_if;     /* |Spearman| from which a counter moves with a changed one */
};

/* The defaults, with what the request changes. */
bool thresholds_read(const json_t *request, struct thresholds *thresholds, struct error *err);
