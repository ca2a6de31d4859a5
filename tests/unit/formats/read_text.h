/* Reading text as an upload would, for the tests of JSON, tables and MuMMI's pages. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "formats/read.h"

struct text_upload {
    const char *format;
    bool partial;

    bool ok;
    struct error err;
    json_t *warnings;
    struct run *runs; /* finished, and needing no application, system or measurement */
    size_t count;
};

void text_upload_read_files(struct text_upload *upload, const struct input *files, size_t count);
void text_upload_read(struct text_upload *upload, const char *text);
void text_upload_free(struct text_upload *upload);

/* Fails the test unless the text is read. */
struct text_upload text_accepted(const char *text);

/* The runs as JSON Lines, a line each. */
void text_upload_print(const struct text_upload *upload, struct buffer *out);

/* Fails unless both texts give the same runs, to the bit. */
void assert_same_runs(const char *text, const char *clean);

/* Fails unless the text is refused at `line`, with `words` in the message. `field` may be NULL for any. */
void assert_text_refused(const char *text, long line, const char *field, const char *words);

/* Fails unless the text is read with an upload warning of this code that holds `words`. */
void assert_text_warns(const char *text, const char *code, const char *words);

/* The contents of a file in the source tree; free() it. */
char *text_of_file(const char *path);
