/* The name=number pairs in a run's `input`. */
#pragma once

#include "run/run.h"

/* Adds those that the run's parameters lack. */
void input_parameters_add(struct run *run);

/* Removes the parameters that equal one, before `input` changes. */
void input_parameters_remove(struct run *run);
