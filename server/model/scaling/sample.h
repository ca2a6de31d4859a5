/* What one formula is fitted to: distinct configurations, each with one positive value. */
#pragma once

#include "model/scaling/formula.h"

struct point {
    double x[VARIABLES_MAX];
    double y;
    double weight;
};

struct sample {
    struct point *points;
    size_t count, variable_count;
    bool is_frequency[VARIABLES_MAX];
};

/* A variable's values in a sample that is not empty. */
struct extent {
    double min, max;
    double middle; /* the median of the distinct values */
    size_t levels; /* distinct values */
    /* Values from `upper` on, and up to `lower`, are held out to try a formula beyond its data: the outer fifth of
     * the levels. Infinite where fewer than three levels leave nothing to extrapolate from. */
    double lower, upper;
};

struct extent sample_extent(const struct sample *sample, size_t variable);

/* Copies at most `limit` points, spread over the whole sample. The caller frees `points`. */
struct sample sample_thin(const struct sample *sample, size_t limit);

/* Sorts `values` and moves the distinct ones to the front; returns their number. */
size_t distinct_values(double *values, size_t count);
