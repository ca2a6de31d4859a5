/* The JSON documents of PAPI's high-level interface, one a rank, summed into a run. */
#pragma once

#include <jansson.h>

#include "run/run.h"

struct papi_tally;

/* The run, just begun, must outlive the tally. */
struct papi_tally *papi_tally_new(struct run *run);
bool papi_tally_add_rank(struct papi_tally *tally, json_t *document, struct error *err);

/* Gives the run its totals, regions, ranks and threads. `defaults` are the query's fields. */
bool papi_tally_finish(struct papi_tally *tally, const struct run *defaults, struct error *err);
void papi_tally_free(struct papi_tally *tally);
