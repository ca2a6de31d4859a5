/* MuMMI's training table, written: its columns in its order, then whatever else the runs hold. It uploads again, as
 * runs whose counts are per processor. */
#pragma once

#include <jansson.h>

#include "formats/run_csv.h"

struct training_layout {
    struct arena arena;
    struct name_list mummi_counters, fields, counters, parameters, tags; /* the last four: beyond MuMMI's */
};

/* `columns` has the runs' "fields", "counters", "parameters" and "tags", each an array of names. They are copied. */
void training_layout_init(struct training_layout *layout, const json_t *columns);
void training_layout_free(struct training_layout *layout);

void training_write_header(struct buffer *out, const struct training_layout *layout);
void training_write_run(struct buffer *out, const struct training_layout *layout, const struct run *run);
