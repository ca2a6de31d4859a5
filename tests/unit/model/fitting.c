/* See fitting.h. */
#include "fitting.h"

struct table table_of_text(const char *text)
{
    struct text_upload upload = text_accepted(text);
    struct table table = {0};
    for (size_t i = 0; i < upload.count; i++) {
        upload.runs[i].id = (int64_t)i + 1;
        assert_true(table_add(&table, &upload.runs[i], &upload.err));
    }
    table_finish(&table);
    text_upload_free(&upload);
    return table;
}
