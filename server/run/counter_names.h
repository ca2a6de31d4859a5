/* The few counter names that change on upload. */
#pragma once

#include "run/run.h"

/* In the run and its regions: PAPI presets become upper case, and the tools' names for cycles and instructions become
 * PAPI's where that name is free. Taking `cycles:u` sets counter_mode. */
void counter_names_unify(struct run *run);

/* PAPI_TOT_CYC or PAPI_TOT_INS where `name` is a tool's name for one, otherwise `name`. */
const char *counter_name_on_upload(const char *name);
