/* Computing a bound expression on a finished run. No value is NAN, and spreads as SQL's NULL does. */
#pragma once

#include "expr/expr.h"

/* What an evaluation met, for telling the user. All zeros is empty; free the arena. */
struct expr_notes {
    struct arena arena;
    struct texts lacking;     /* the names of what was needed and had no value */
    struct texts substitutes; /* an event, and the counter that stood in for it */
    bool counted;             /* a counter was read */
    bool scope_assumed;       /* counts of no known scope were taken to be of the one that was needed */
};

struct expr_scope {
    const struct run *run;
    const struct numbers *literals; /* names without the #; may be NULL */
    const char *instance;           /* the digits for a '?' in an event's name; may be NULL */
    struct expr_notes *notes;       /* may be NULL */
};

double expr_evaluate(const struct expr *expr, const struct expr_scope *scope);

/* For a tree of TYPE_TEXT; NULL where it has no value. */
const char *expr_evaluate_text(const struct expr *expr, const struct run *run);

/* The names of the events that a tree may read, each once, NULL-terminated. */
const char **expr_events(struct arena *arena, const struct expr *expr);

/* The numbers for which the run has the first event with a '?' in `events`, NULL-terminated. */
const char **expr_instances(struct arena *arena, const char *const *events, const struct run *run);
