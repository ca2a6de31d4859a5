/* Checks that whatever the readers accept survives both exports. */
#include "round_trip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "formats/mummi_page.h"
#include "formats/read.h"
#include "formats/run_csv.h"
#include "formats/run_json.h"
#include "run/finish.h"

typedef bool take_run(void *context, struct run *run, struct error *err);

static bool read_bytes(const char *format, const char *data, size_t size, take_run *take, void *context,
                       struct error *err)
{
    struct run defaults;
    run_init(&defaults);
    struct reading reading = {.format = format,
                              .partial = size % 2,
                              .defaults = &defaults,
                              .warnings = json_array(),
                              .take = take,
                              .context = context};
    bool ok = formats_read(&(struct input){.data = data, .size = size}, 1, &reading, err);
    json_decref(reading.warnings);
    run_free(&defaults);
    return ok;
}

/* Warnings are left out: some are about how a value arrived. */
static void print(struct buffer *out, const struct run *run)
{
    json_t *object = run_to_json(run);
    json_object_del(object, "warnings");
    json_write(out, object);
    json_decref(object);
}

static bool finish_and_print(void *context, struct run *run, struct error *err)
{
    if (!run_finish(run, NULL, RUN_TO_STORE, err))
        return false;
    print(context, run);
    return true;
}

static void require_same(const struct buffer *exported, const struct run *run)
{
    struct buffer wanted = {0}, got = {0};
    struct error err = {0};
    print(&wanted, run);
    if (!read_bytes(NULL, exported->data, exported->size, finish_and_print, &got, &err) ||
        strcmp(wanted.data, buffer_text(&got)) != 0) {
        fprintf(stderr, "%s\nreads back as\n%s%s\nand not as\n%s\n", exported->data, buffer_text(&got), err.message,
                wanted.data);
        abort();
    }
    buffer_free(&wanted);
    buffer_free(&got);
}

static struct name_list names_of(struct arena *arena, const struct numbers *numbers)
{
    struct name_list list = {arena_new(arena, numbers->count + 1, sizeof *list.names), numbers->count};
    for (size_t i = 0; i < list.count; i++)
        list.names[i] = numbers->items[i].name;
    return list;
}

static bool export_and_read(void *context, struct run *run, struct error *err)
{
    (void)context;
    run->application = run->application ? run->application : "a";
    run->system = run->system ? run->system : "s";
    if (!run_finish(run, NULL, RUN_TO_STORE, err))
        return false;
    struct buffer out = {0};
    mummi_write_run_page(&out, run);
    buffer_clear(&out);
    print(&out, run);
    require_same(&out, run);

    run->region_count = run->trace_count = 0;
    struct csv_layout layout = {
        .counters = names_of(&run->arena, &run->counters),
        .parameters = names_of(&run->arena, &run->parameters),
        .tags = {arena_new(&run->arena, run->tags.count + 1, sizeof *layout.tags.names), run->tags.count}};
    for (size_t i = 0; i < run->tags.count; i++)
        layout.tags.names[i] = run->tags.items[i].name;
    buffer_clear(&out);
    csv_write_header(&out, &layout);
    csv_write_run(&out, &layout, run, NULL);
    /* A run that has only its regions' measurements has none in CSV. */
    if (run_finish(run, NULL, RUN_TO_STORE, err))
        require_same(&out, run);
    buffer_free(&out);
    return true;
}

void fuzz_round_trip(const char *format, const uint8_t *data, size_t size)
{
    struct error err = {0};
    if (!read_bytes(format, (const char *)data, size, export_and_read, NULL, &err) && !(err.code && err.message[0]))
        abort();
}
