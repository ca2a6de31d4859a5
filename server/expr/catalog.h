/* A catalogue of derived metrics in memory, read from entries in perf's form. */
#pragma once

#include <jansson.h>

#include "expr/expr.h"

#define CATALOG_BUILT_IN "papi"

enum {
    CATALOG_METRICS_MAX = 5000,
    CATALOG_SIZE_MAX = 1000000, /* nodes of all its metrics with their references written out */
    CATALOG_NODES_MAX = 100000, /* nodes as they are written */
};

struct metric {
    const char *name, *expression;
    const char *description, *details, *unit, *pmu; /* or NULL */
    const char **groups;                            /* NULL-terminated */
    double scale;
    struct expr *tree;  /* bound; what other metrics of the catalogue refer to */
    struct expr *value; /* the tree times the scale: what is shown, sorted by and compared with */
};

struct catalog {
    struct arena arena;
    const char *name;
    struct metric *metrics;
    size_t count;
    json_t *index; /* a name's key to the positions that have it */
};

/* Reads and links `entries`, an array of objects with MetricName and MetricExpr. Names that are neither its own
 * metrics nor a run's fields are looked for in `built_in` (may be NULL; must outlive it), and are otherwise events. */
struct catalog *catalog_new(const char *name, const json_t *entries, const struct catalog *built_in, struct error *err);
json_t *catalog_built_in_entries(void); /* a new reference */
struct catalog *catalog_built_in(struct error *err);
void catalog_free(struct catalog *catalog);

/* The first metric of that name, ignoring case, or NULL. */
const struct metric *catalog_find(const struct catalog *catalog, const char *name);

/* Sets the error for a name that it lacks, with the near one. Returns false. */
bool catalog_unknown(const struct catalog *catalog, const char *name, struct error *err);

/* Each part may be NULL, and case is ignored. Every one of `words` must stand in the name, description or a group. */
struct metric_filter {
    const char *name, *group, *words;
};

bool metric_matches(const struct metric *metric, const struct metric_filter *filter);

/* Reads an entry's texts without parsing its expression. */
bool metric_read(struct arena *arena, const json_t *entry, struct metric *metric, struct error *err);
