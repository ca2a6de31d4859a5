/* Describing and thinning a sample. */
#include "model/scaling/sample.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static int compare_values(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

size_t distinct_values(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

struct extent sample_extent(const struct sample *sample, size_t variable)
{
    double *values = memory_new(sample->count, sizeof *values);
    for (size_t i = 0; i < sample->count; i++)
        values[i] = sample->points[i].x[variable];
    size_t levels = distinct_values(values, sample->count), outer = levels < 10 ? 1 : levels / 5;
    struct extent extent = {.min = values[0],
                            .max = values[levels - 1],
                            .middle = values[(levels - 1) / 2],
                            .levels = levels,
                            .lower = levels < 3 ? -INFINITY : values[outer - 1],
                            .upper = levels < 3 ? INFINITY : values[levels - outer]};
    free(values);
    return extent;
}

/* Selection sampling (Knuth's Algorithm S) driven by the golden ratio's multiples: a fixed stride could fall in step
 * with a grid and see one value of a variable only. */
struct sample sample_thin(const struct sample *sample, size_t limit)
{
    struct sample thin = *sample;
    size_t wanted = sample->count < limit ? sample->count : limit;
    thin.points = memory_new(wanted, sizeof *thin.points);
    thin.count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double draw = fmod((double)i * 0.6180339887498949, 1);
        if (draw * (double)(sample->count - i) < (double)(wanted - thin.count))
            thin.points[thin.count++] = sample->points[i];
    }
    return thin;
}
