/* Principal component analysis through the correlation matrix. */
#include "model/numeric/pca.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* Loadings this close are equal (those of two columns always are), and rounding must not choose between them. */
#define ROUNDING 1e-9

void matrix_centre(struct matrix *data, double *means)
{
    for (size_t j = 0; j < data->cols; j++) {
        double *column = matrix_column(data, j), first = column[0], sum = 0;
        /* Measuring from the first value leaves a constant column at exactly zero. */
        for (size_t i = 0; i < data->rows; i++)
            sum += column[i] - first;
        double mean = means[j] = first + sum / (double)data->rows;
        for (size_t i = 0; i < data->rows; i++)
            column[i] -= mean;
    }
}

struct matrix pca_components(const struct matrix *gram, double *shares)
{
    size_t n = gram->cols;
    struct matrix loadings = matrix_new(n, n);
    for (size_t j = 0; j < n; j++)
        shares[j] = sqrt(matrix_column(gram, j)[j]);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++)
            matrix_column(&loadings, j)[i] = matrix_column(gram, j)[i] / shares[i] / shares[j];
    bool solved = eigen_solve(&loadings, shares);
    for (size_t j = 0; j < n; j++)
        shares[j] = solved ? fmax(shares[j], 0) / (double)n : 0;
    return loadings;
}

size_t pca_choose(const struct matrix *gram, double variance, size_t *chosen)
{
    size_t n = gram->cols, count = 0;
    double *shares = memory_new(n + 1, sizeof *shares), explained = 0;
    bool *taken = memory_new(n + 1, sizeof *taken);
    struct matrix loadings = pca_components(gram, shares);
    while (count < n && (count == 0 || explained < variance - ROUNDING)) {
        const double *component = matrix_column(&loadings, count);
        size_t best = n;
        for (size_t i = 0; i < n; i++)
            if (!taken[i] && (best == n || fabs(component[i]) > fabs(component[best]) + ROUNDING))
                best = i;
        taken[best] = true;
        explained += shares[count];
        chosen[count++] = best;
    }
    matrix_free(&loadings);
    free(taken);
    free(shares);
    return count;
}
