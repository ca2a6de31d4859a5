/* A shape's score is its cost plus the log-likelihood of its errors: in the fit, on each point left out alone, and on
 * each variable's largest and smallest values left out together.
 *
 * The fit is a QR factorisation by modified Gram-Schmidt, grown a column at a time. Leaving points out then takes no
 * refit: with Q's rows H held out and residuals r, the errors there are r + Q (I - Q'Q)^-1 Q'r. */
#include "model/scaling/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* What is left of a unit column, or of a pivot, below which it is taken as dependent on the others. */
static const double singular = 1e-7;
/* No timer or meter repeats better; without a floor, terms would be added to fit the rounding of exact data. */
static const double noise_floor = 1e-4;
static const double upper_edge_share = 0.6, lower_edge_share = 0.1; /* of the held-out error */
/* Held-out errors on a few points are themselves noisy, so the error of the fit shares the score with them. */
static const double held_out_share = 0.4;
static const double term_effect = 0.1; /* the share of the values' variance that a term is expected to explain */
/* A term is expected to change the values by at least this share; else a flat power's noise would earn it terms. */
static const double least_effect = 0.05;
static const double evidence_per_level = 3;
static const double negative_cost = 2.5;

struct edge {
    size_t *rows;
    size_t count;
    double share;
};

struct judge {
    struct arena arena;
    const struct basis *basis;
    size_t rows;
    double *row_scale;
    double total_weight;
    double variation; /* the squared relative effect expected of a term */
    double evidence;  /* how many independent errors the sample is worth */
    struct edge edges[2 * VARIABLES_MAX];
    size_t edge_count;

    struct shape factored;
    double *q[TERMS_MAX];
    double *residuals[TERMS_MAX + 1]; /* after so many terms */
    double r[TERMS_MAX][TERMS_MAX], projection[TERMS_MAX];
};

static void add_edge(struct judge *judge, size_t v, double from, double to, double share)
{
    struct edge edge = {.rows = arena_new(&judge->arena, judge->rows, sizeof *edge.rows), .share = share};
    for (size_t i = 0; i < judge->rows; i++) {
        double x = judge->basis->sample->points[i].x[v];
        if (x >= from && x <= to)
            edge.rows[edge.count++] = i;
    }
    /* Where one variable is swept at a time, the others' lowest values hold most of the points. */
    if (edge.count > 0 && 2 * edge.count <= judge->rows)
        judge->edges[judge->edge_count++] = edge;
}

static double variation(const struct sample *sample)
{
    double mean = 0, sum = 0;
    for (size_t i = 0; i < sample->count; i++)
        mean += log(sample->points[i].y) / (double)sample->count;
    for (size_t i = 0; i < sample->count; i++)
        sum += pow(log(sample->points[i].y) - mean, 2);
    return term_effect * sum / (double)sample->count + least_effect * least_effect;
}

struct judge *judge_new(const struct basis *basis)
{
    const struct sample *sample = basis->sample;
    struct judge *judge = memory_new(1, sizeof *judge);
    judge->basis = basis;
    judge->rows = sample->count;
    judge->row_scale = arena_new(&judge->arena, judge->rows, sizeof(double));
    for (size_t t = 0; t < TERMS_MAX; t++)
        judge->q[t] = arena_new(&judge->arena, judge->rows, sizeof(double));
    for (size_t t = 0; t <= TERMS_MAX; t++)
        judge->residuals[t] = arena_new(&judge->arena, judge->rows, sizeof(double));
    for (size_t i = 0; i < judge->rows; i++) {
        const struct point *point = &sample->points[i];
        double root = sqrt(point->weight);
        judge->row_scale[i] = basis->exponential ? root * M_LN2 : root / point->y;
        judge->residuals[0][i] = basis->exponential ? root * log(point->y) : root;
        judge->total_weight += point->weight;
    }
    judge->variation = variation(sample);
    double levels = 0;
    for (size_t v = 0; v < sample->variable_count; v++) {
        add_edge(judge, v, basis->extents[v].upper, INFINITY, upper_edge_share);
        add_edge(judge, v, -INFINITY, basis->extents[v].lower, lower_edge_share);
        levels += (double)basis->extents[v].levels;
    }
    /* On a grid, a formula's misfit at one value of a variable recurs at every value of the others. */
    judge->evidence = fmin((double)judge->rows, evidence_per_level * levels);
    return judge;
}

void judge_free(struct judge *judge)
{
    if (judge)
        arena_free(&judge->arena);
    free(judge);
}

static double dot(const double *a, const double *b, size_t count)
{
    double even = 0, odd = count % 2 ? a[count - 1] * b[count - 1] : 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd;
}

static bool append_term(struct judge *judge, uint64_t term)
{
    size_t k = judge->factored.count, rows = judge->rows;
    double *column = memcpy(judge->q[k], judge->row_scale, rows * sizeof *column);
    for (size_t v = 0; v < judge->basis->sample->variable_count; v++) {
        size_t choice = term_choice(term, v);
        const double *values = judge->basis->choices[v][choice].values;
        for (size_t i = 0; i < rows && choice != CHOICE_NONE; i++)
            column[i] *= values[i];
    }
    double before = sqrt(dot(column, column, rows));
    for (size_t j = 0; j < k; j++) {
        const double *earlier = judge->q[j];
        double along = judge->r[j][k] = dot(earlier, column, rows);
        for (size_t i = 0; i < rows; i++)
            column[i] -= along * earlier[i];
    }
    double length = judge->r[k][k] = sqrt(dot(column, column, rows));
    if (!(length > singular * before))
        return false;
    double inverse = 1 / length, along = judge->projection[k] = dot(column, judge->residuals[k], rows) * inverse;
    for (size_t i = 0; i < rows; i++) {
        column[i] *= inverse;
        judge->residuals[k + 1][i] = judge->residuals[k][i] - along * column[i];
    }
    judge->factored.terms[judge->factored.count++] = term;
    return true;
}

static bool factorise(struct judge *judge, const struct shape *shape)
{
    size_t shared = 0;
    while (shared < shape->count && shared < judge->factored.count &&
           shape->terms[shared] == judge->factored.terms[shared])
        shared++;
    judge->factored.count = shared;
    for (size_t t = shared; t < shape->count; t++)
        if (!append_term(judge, shape->terms[t]))
            return false;
    return true;
}

static void solve(const struct judge *judge, double *coefficients)
{
    for (size_t t = judge->factored.count; t-- > 0;) {
        double rest = judge->projection[t];
        for (size_t j = t + 1; j < judge->factored.count; j++)
            rest -= judge->r[t][j] * coefficients[j];
        coefficients[t] = rest / judge->r[t][t];
    }
}

static double leave_one_out_error(const struct judge *judge)
{
    size_t k = judge->factored.count;
    double sum = 0;
    for (size_t i = 0; i < judge->rows; i++) {
        double left = 1;
        for (size_t t = 0; t < k; t++)
            left -= judge->q[t][i] * judge->q[t][i];
        if (left < singular)
            return INFINITY;
        double error = judge->residuals[k][i] / left;
        sum += error * error;
    }
    return sum / judge->total_weight;
}

/* Solves a positive definite system, whose right side is its column `k`, in place. */
static bool eliminate(double system[TERMS_MAX][TERMS_MAX + 1], size_t k)
{
    for (size_t p = 0; p < k; p++) {
        if (system[p][p] < singular)
            return false;
        for (size_t a = 0; a < k; a++) {
            double ratio = system[a][p] / system[p][p];
            for (size_t b = p; b <= k && a != p; b++)
                system[a][b] -= ratio * system[p][b];
        }
    }
    for (size_t p = 0; p < k; p++)
        system[p][k] /= system[p][p];
    return true;
}

static double edge_error(const struct judge *judge, const struct edge *edge)
{
    size_t k = judge->factored.count;
    const double *residuals = judge->residuals[k];
    double system[TERMS_MAX][TERMS_MAX + 1] = {{0}}, sum = 0, weight = 0;
    for (size_t a = 0; a < k; a++) {
        system[a][a] = 1;
        for (const size_t *row = edge->rows; row < edge->rows + edge->count; row++) {
            for (size_t b = 0; b < k; b++)
                system[a][b] -= judge->q[a][*row] * judge->q[b][*row];
            system[a][k] += judge->q[a][*row] * residuals[*row];
        }
    }
    if (!eliminate(system, k))
        return INFINITY;
    for (const size_t *row = edge->rows; row < edge->rows + edge->count; row++) {
        double error = residuals[*row];
        for (size_t t = 0; t < k; t++)
            error += judge->q[t][*row] * system[t][k];
        sum += error * error;
        weight += judge->basis->sample->points[*row].weight;
    }
    return sum / weight;
}

/* A bit for each term that strays from a constant by less than the fit's error. Were such a term taken as a use of its
 * variables, a product of them all would be added to any flat target, with a coefficient fitted to noise. */
static unsigned idle_terms(const struct judge *judge, const double *coefficients, double squared_error)
{
    double constant[TERMS_MAX], constant_square = dot(judge->row_scale, judge->row_scale, judge->rows);
    unsigned idle = 0;
    for (size_t t = 0; t < judge->factored.count; t++) {
        constant[t] = dot(judge->row_scale, judge->q[t], judge->rows);
        double square = 0, along = 0;
        for (size_t j = 0; j <= t; j++) {
            square += judge->r[j][t] * judge->r[j][t];
            along += judge->r[j][t] * constant[j];
        }
        double spread = coefficients[t] * coefficients[t] * (square - along * along / constant_square);
        if (spread / judge->total_weight < squared_error + noise_floor * noise_floor)
            idle |= 1u << t;
    }
    return idle;
}

/* As in a marginal likelihood, each coefficient uses up one observation: otherwise, among thousands of shapes, one with
 * a single point to spare would match that point by chance and win. */
static double error_score(const struct judge *judge, double squared_error)
{
    double freedom = fmax(judge->evidence - (double)judge->factored.count, 0);
    return freedom / 2 * log((squared_error + noise_floor * noise_floor) / judge->variation);
}

/* Least where the held-out error is no more than that of the fit. */
static double full_score(const struct judge *judge, double cost, double fitted, double held_out)
{
    double unbiased = fitted * (double)judge->rows / (double)(judge->rows - judge->factored.count);
    return cost + held_out_share * error_score(judge, fmax(held_out, fitted)) +
           (1 - held_out_share) * error_score(judge, unbiased);
}

double judge_score(struct judge *judge, const struct shape *shape, double bound)
{
    if (shape->count >= judge->rows || !factorise(judge, shape))
        return INFINITY;
    const double *residuals = judge->residuals[shape->count];
    double fitted = dot(residuals, residuals, judge->rows) / judge->total_weight;
    if (basis_cost(judge->basis, shape, 0) + error_score(judge, fitted) >= bound)
        return INFINITY;

    double coefficients[TERMS_MAX] = {0};
    solve(judge, coefficients);
    double cost = basis_cost(judge->basis, shape, idle_terms(judge, coefficients, fitted));
    for (size_t t = 0; t < shape->count && !judge->basis->exponential; t++)
        cost += coefficients[t] < 0 ? negative_cost : 0;
    if (full_score(judge, cost, fitted, fitted) >= bound)
        return INFINITY;

    double single = leave_one_out_error(judge), error = single;
    for (size_t e = 0; e < judge->edge_count && isfinite(error); e++)
        error += judge->edges[e].share / (double)judge->basis->sample->variable_count *
                 (edge_error(judge, &judge->edges[e]) - single);
    return isfinite(error) ? full_score(judge, cost, fitted, error) : INFINITY;
}

bool judge_fit(struct judge *judge, const struct shape *shape, struct formula *formula)
{
    double coefficients[TERMS_MAX] = {0};
    if (!factorise(judge, shape))
        return false;
    solve(judge, coefficients);
    *formula = basis_formula(judge->basis, shape, coefficients);
    return true;
}
