/* GPU power from one nvidia-smi that reports in a loop. Its readings are integrated here rather than uploaded as they
 * are, since it starts before the command and only this process knows which of them fall within the run. */
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "power.h"

enum { GPUS_MAX = 256, FIRST_READING_MS = 10000 };

/* A reading stands until the next one, but not for longer than this. */
static const double SILENCE_MAX_S = 5;

/* "0, 43.85". Returns the GPU's index, or -1. */
static int take_line(struct gpus *gpus, const char *line, size_t length)
{
    const char *comma = memchr(line, ',', length);
    double index = 0;
    if (!comma || !number_parse(line, (size_t)(comma - line), &index) || index < 0 || index >= GPUS_MAX)
        return -1;
    length -= (size_t)(comma + 1 - line);
    const char *value = text_trim(comma + 1, &length);
    return number_parse(value, length, &gpus->watts[(int)index]) ? (int)index : -1;
}

/* True when a GPU was heard of that had been heard of before: the first round is then complete. */
static bool take_lines(struct gpus *gpus)
{
    bool repeated = false;
    char *line = gpus->unread.data;
    for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        int index = take_line(gpus, line, (size_t)(end - line));
        gpus->failed |= index < 0;
        if (index >= 0 && (size_t)index < gpus->count)
            repeated = true;
        else if (index >= 0)
            gpus->count = (size_t)index + 1;
    }
    gpus->unread.size = strlen(line);
    memmove(gpus->unread.data, line, gpus->unread.size + 1);
    return repeated;
}

static void stop(struct gpus *gpus)
{
    tool_kill(&gpus->reporter);
    buffer_free(&gpus->unread);
}

bool gpus_open(struct client *client, struct gpus *gpus)
{
    static const char *const arguments[] = {
        "nvidia-smi", "--query-gpu=index,power.draw", "--format=csv,noheader,nounits", "-lms", "100", NULL};
    *gpus = (struct gpus){0};
    if (!tool_start(client, &gpus->reporter, arguments))
        return false;
    gpus->watts = arena_new(&client->arena, GPUS_MAX, sizeof *gpus->watts);
    bool complete = false;
    while (!complete && !gpus->failed && tool_read(&gpus->reporter, &gpus->unread, FIRST_READING_MS))
        complete = take_lines(gpus);
    gpus->heard_at_s = gpus->joules_at_s = clock_monotonic_s();
    if (complete && !gpus->failed)
        return true;
    client_note(client,
                "no gpu power: `nvidia-smi --query-gpu=power.draw --format=csv` does not give it for every GPU");
    stop(gpus);
    return false;
}

void gpus_update(struct gpus *gpus, double now_s)
{
    if (!gpus->reporter.pid)
        return;
    for (size_t i = 0; i < gpus->count; i++)
        gpus->joules += gpus->watts[i] * (now_s - gpus->joules_at_s);
    gpus->joules_at_s = now_s;
    gpus->failed |= now_s - gpus->heard_at_s > SILENCE_MAX_S;
    while (tool_read(&gpus->reporter, &gpus->unread, 0)) {
        take_lines(gpus);
        gpus->heard_at_s = now_s;
    }
    gpus->failed |= tool_has_ended(&gpus->reporter);
    if (gpus->failed)
        stop(gpus);
}

bool gpus_close(struct client *client, struct gpus *gpus)
{
    stop(gpus);
    if (gpus->failed)
        client_note(client, "no gpu power: nvidia-smi stopped giving it while the command ran");
    return !gpus->failed;
}
