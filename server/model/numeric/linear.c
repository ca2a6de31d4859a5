/* Thin wrappers that give LAPACK and BLAS this project's types. */
#include "model/numeric/linear.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Unit columns whose condition number passes 1e10 are dependent but for rounding. */
#define RANK_TOLERANCE 1e-10

/* A column that the chosen ones explain but for this share adds nothing but rounding. */
#define DEPENDENT 1e-9

struct matrix matrix_new(size_t rows, size_t cols)
{
    return (struct matrix){rows, cols, memory_new(rows * cols + 1, sizeof(double))};
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->values);
    *matrix = (struct matrix){0};
}

struct matrix matrix_gram(const struct matrix *a)
{
    size_t n = a->cols;
    struct matrix gram = matrix_new(n, n);
    if (n && a->rows)
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, (int)n, (int)a->rows, 1, a->values, (int)a->rows, 0,
                    gram.values, (int)n);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < j; i++)
            gram.values[j * n + i] = gram.values[i * n + j];
    return gram;
}

struct matrix matrix_select(const struct matrix *square, const size_t *chosen, size_t count)
{
    struct matrix part = matrix_new(count, count);
    for (size_t j = 0; j < count; j++)
        for (size_t i = 0; i < count; i++)
            matrix_column(&part, j)[i] = matrix_column(square, chosen[j])[chosen[i]];
    return part;
}

void matrix_sweep(struct matrix *products, size_t pivot, double original_square)
{
    const double *along = matrix_column(products, pivot);
    if (!(along[pivot] > DEPENDENT * original_square))
        return;
    for (size_t j = 0; j < products->cols; j++) {
        double *column = matrix_column(products, j), share = column[pivot] / along[pivot];
        for (size_t i = 0; j != pivot && i < products->rows; i++)
            column[i] -= share * along[i];
    }
    memset(matrix_column(products, pivot), 0, products->rows * sizeof(double));
}

static void multiply(const struct matrix *a, enum CBLAS_TRANSPOSE how, const double *x, double *y)
{
    memset(y, 0, (how == CblasTrans ? a->cols : a->rows) * sizeof *y);
    if (a->rows && a->cols)
        cblas_dgemv(CblasColMajor, how, (int)a->rows, (int)a->cols, 1, a->values, (int)a->rows, x, 1, 1, y, 1);
}

void matrix_times(const struct matrix *a, const double *x, double *y)
{
    multiply(a, CblasNoTrans, x, y);
}

void matrix_transposed_times(const struct matrix *a, const double *x, double *y)
{
    multiply(a, CblasTrans, x, y);
}

size_t least_squares_solve(const struct matrix *a, const double *b, double *x)
{
    memset(x, 0, a->cols * sizeof *x);
    if (!a->rows || !a->cols)
        return 0;
    size_t longer = a->rows > a->cols ? a->rows : a->cols;
    struct matrix unit = matrix_new(a->rows, a->cols);
    double *solution = memory_new(longer, sizeof *solution);
    lapack_int *pivots = memory_new(a->cols, sizeof *pivots), rank = 0;
    memcpy(solution, b, a->rows * sizeof *b);
    for (size_t j = 0; j < a->cols; j++) {
        double norm = cblas_dnrm2((int)a->rows, matrix_column(a, j), 1);
        x[j] = norm > 0 ? 1 / norm : 0;
        cblas_daxpy((int)a->rows, x[j], matrix_column(a, j), 1, matrix_column(&unit, j), 1);
    }
    if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, (int)a->rows, (int)a->cols, 1, unit.values, (int)a->rows, solution,
                       (int)longer, pivots, RANK_TOLERANCE, &rank) != 0)
        rank = 0;
    for (size_t j = 0; j < a->cols; j++)
        x[j] = rank ? x[j] * solution[j] : 0;
    free(pivots);
    free(solution);
    matrix_free(&unit);
    return (size_t)rank;
}

bool cholesky_solve(struct matrix *symmetric, double *b)
{
    int n = (int)symmetric->rows;
    return n == 0 || LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, symmetric->values, n, b, n) == 0;
}

bool eigen_solve(struct matrix *symmetric, double *eigenvalues)
{
    int n = (int)symmetric->rows;
    if (n == 0)
        return true;
    /* LAPACK sorts upwards, so it is given the negated matrix. */
    cblas_dscal(n * n, -1, symmetric->values, 1);
    bool solved = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, symmetric->values, n, eigenvalues) == 0;
    cblas_dscal(n, -1, eigenvalues, 1);
    return solved;
}
