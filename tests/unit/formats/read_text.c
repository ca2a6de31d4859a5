/* Collects the finished runs of an upload and compares them. */
#include "read_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "formats/run_json.h"
#include "run/finish.h"

static bool keep(void *context, struct run *run, struct error *err)
{
    struct text_upload *upload = context;
    if (!run_finish(run, NULL, RUN_TO_PREDICT, err))
        return false;
    upload->runs = memory_resize(upload->runs, upload->count + 1, sizeof *upload->runs);
    run_copy(&upload->runs[upload->count++], run);
    return true;
}

void text_upload_read_files(struct text_upload *upload, const struct input *files, size_t count)
{
    struct run defaults;
    run_init(&defaults);
    upload->warnings = json_array();
    struct reading reading = {.format = upload->format,
                              .partial = upload->partial,
                              .defaults = &defaults,
                              .warnings = upload->warnings,
                              .take = keep,
                              .context = upload};
    upload->ok = formats_read(files, count, &reading, &upload->err);
    run_free(&defaults);
}

void text_upload_read(struct text_upload *upload, const char *text)
{
    /* Without a terminator, so that the sanitizers see any read past the end. */
    size_t size = strlen(text);
    char *copy = memory_new(size ? size : 1, 1);
    for (size_t i = 0; i < size; i++)
        copy[i] = text[i];
    text_upload_read_files(upload, &(struct input){.data = copy, .size = size}, 1);
    free(copy);
}

void text_upload_free(struct text_upload *upload)
{
    for (size_t i = 0; i < upload->count; i++)
        run_free(&upload->runs[i]);
    free(upload->runs);
    json_decref(upload->warnings);
    *upload = (struct text_upload){0};
}

struct text_upload text_accepted(const char *text)
{
    struct text_upload upload = {0};
    text_upload_read(&upload, text);
    if (!upload.ok)
        fail_msg("refused at line %ld (%s):\n%.400s", upload.err.line, upload.err.message, text);
    return upload;
}

void text_upload_print(const struct text_upload *upload, struct buffer *out)
{
    for (size_t i = 0; i < upload->count; i++) {
        json_t *object = run_to_json(&upload->runs[i]);
        json_write(out, object);
        buffer_add_char(out, '\n');
        json_decref(object);
    }
}

void assert_same_runs(const char *text, const char *clean)
{
    struct text_upload got = text_accepted(text), wanted = text_accepted(clean);
    struct buffer got_json = {0}, wanted_json = {0};
    text_upload_print(&got, &got_json);
    text_upload_print(&wanted, &wanted_json);
    if (strcmp(got_json.data, wanted_json.data) != 0) {
        fprintf(stderr, "%s\nwas read as\n%swanted\n%s", text, got_json.data, wanted_json.data);
        fail();
    }
    buffer_free(&got_json);
    buffer_free(&wanted_json);
    text_upload_free(&got);
    text_upload_free(&wanted);
}

void assert_text_refused(const char *text, long line, const char *field, const char *words)
{
    struct text_upload upload = {0};
    text_upload_read(&upload, text);
    const struct error *err = &upload.err;
    if (upload.ok)
        fail_msg("accepted:\n%.400s", text);
    if (err->line != line || (field && strcmp(err->field, field) != 0) || !strstr(err->message, words))
        fail_msg("%.300s\nwas refused at line %ld, field '%s': %s", text, err->line, err->field, err->message);
    text_upload_free(&upload);
}

void assert_text_warns(const char *text, const char *code, const char *words)
{
    struct text_upload upload = text_accepted(text);
    bool found = false;
    for (size_t i = 0; i < json_array_size(upload.warnings); i++) {
        const json_t *warning = json_array_get(upload.warnings, i);
        found |= strcmp(json_string_value(json_object_get(warning, "code")), code) == 0 &&
                 strstr(json_string_value(json_object_get(warning, "message")), words);
    }
    if (!found)
        fail_msg("no warning %s with '%s' for:\n%.400s", code, words, text);
    text_upload_free(&upload);
}

char *text_of_file(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t size = 0;
    assert_non_null(file);
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    fclose(file);
    return text;
}
