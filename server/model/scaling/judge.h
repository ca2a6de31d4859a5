/* Fits and validates shapes, tens of thousands a search. Shapes that follow each other should differ in their last
 * terms: the work on the terms before those is kept. One thread at a time. */
#pragma once

#include "model/scaling/basis.h"

struct judge;
struct judge *judge_new(const struct basis *basis); /* borrows the basis */
void judge_free(struct judge *judge);

/* Lower is better, in units of log-probability. Infinite for a shape that the sample cannot determine, and possibly
 * for one that scores above `bound`. */
double judge_score(struct judge *judge, const struct shape *shape, double bound);

/* Least squares on relative error. False if the sample cannot determine the shape. */
bool judge_fit(struct judge *judge, const struct shape *shape, struct formula *formula);
