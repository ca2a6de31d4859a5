/* From the text of an expression to a tree whose names are not yet bound. */
#pragma once

#include "expr/expr.h"

enum expr_dialect {
    EXPR_CATALOG, /* takes whatever perf takes */
    EXPR_QUERY,   /* refuses `1 < x < 5` and `x ^ 2`, which do not mean what they seem to */
};

/* `text` is valid UTF-8. An error is ERR_INVALID and names the column. */
struct expr *expr_parse(struct arena *arena, const char *text, enum expr_dialect dialect, struct error *err);

/* Cuts a list at the commas outside parentheses and quotes, and trims the items. NULL-terminated. */
const char **expr_split_list(struct arena *arena, const char *list);

/* Fails for what perf's grammar takes but people mean otherwise: `x ^ 2` and `1 < x < 5`. Other faults pass. */
bool expr_check_meaning(const char *text, struct error *err);
