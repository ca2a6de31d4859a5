/* The factors that a family of formulas may use for each variable, what each costs, and their values on a sample.
 *
 * A cost is minus the logarithm of a prior probability: how much better a formula must validate to earn the factor. */
#pragma once

#include <stdint.h>

#include "model/scaling/sample.h"

enum { CHOICES_MAX = 64, CHOICE_NONE = 0, CHOICE_SIMPLEST = 1 };

struct choice {
    struct factor factor;
    double cost;
    double *values; /* by point */
};

struct basis {
    const struct sample *sample;
    bool exponential;
    struct extent extents[VARIABLES_MAX];
    double reference[VARIABLES_MAX];
    struct choice choices[VARIABLES_MAX][CHOICES_MAX];
    size_t choice_count[VARIABLES_MAX];
};

/* A formula without its coefficients. A term holds a byte a variable, the index of its choice; 0 is the constant. */
struct shape {
    uint64_t terms[TERMS_MAX];
    size_t count;
};

static inline size_t term_choice(uint64_t term, size_t variable)
{
    return (term >> (8 * variable)) & 0xff;
}

static inline uint64_t term_with(uint64_t term, size_t variable, size_t choice)
{
    return (term & ~((uint64_t)0xff << (8 * variable))) | (uint64_t)choice << (8 * variable);
}

/* In an exponential basis, CHOICE_SIMPLEST is the factor of a power law. Borrows the sample. */
struct basis *basis_new(const struct sample *sample, bool exponential);
/* The same choices, on some of the sample's points. */
struct basis *basis_on(const struct basis *basis, const struct sample *part);
void basis_free(struct basis *basis);

/* `idle` has a bit for each term that changes nothing: it is paid for, but does not count as a use of its variables. */
double basis_cost(const struct basis *basis, const struct shape *shape, unsigned idle);

/* Writes at most `limit` terms, cheapest first and so starting with the constant, and returns how many. */
size_t basis_cheapest_terms(const struct basis *basis, uint64_t *terms, size_t limit);

struct formula basis_formula(const struct basis *basis, const struct shape *shape, const double *coefficients);
