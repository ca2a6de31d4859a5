/* MuMMI's own layouts, written. */
#pragma once

#include "base/buffer.h"
#include "run/run.h"

/* The counter columns of MuMMI's pages and training table, in its order and lower case, NULL-terminated. */
extern const char *const mummi_counters[];

/* The run page, as plain text. */
void mummi_write_run_page(struct buffer *out, const struct run *run);
