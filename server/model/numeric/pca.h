/* Principal components of standardized columns. */
#pragma once

#include "model/numeric/linear.h"

/* Subtracts each column's mean, and writes those. */
void matrix_centre(struct matrix *data, double *means);

/* From the Gram matrix of centred columns, none constant: each component's share of the variance, descending, and its
 * loadings, a column each. The caller frees them. */
struct matrix pca_components(const struct matrix *gram, double *shares);

/* Takes components until they explain `variance`, and from each the column with the largest loading not yet taken.
 * Writes those columns' numbers and returns how many. */
size_t pca_choose(const struct matrix *gram, double variance, size_t *chosen);
