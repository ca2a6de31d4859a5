/* Threads take task numbers from one atomic counter. */
#include "model/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { HELPERS_MAX = 63 };

struct tasks {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static bool run_next(struct tasks *tasks)
{
    size_t index = atomic_fetch_add(&tasks->next, 1);
    if (index < tasks->count)
        tasks->task(tasks->context, index);
    return index < tasks->count;
}

static void *help(void *tasks)
{
    while (run_next(tasks))
        continue;
    return NULL;
}

bool parallel_run(const struct progress *progress, double from, double to, size_t count,
                  void (*task)(void *context, size_t index), void *context, struct error *err)
{
    struct tasks tasks = {.task = task, .context = context, .count = count};
    pthread_t helpers[HELPERS_MAX];
    int started = 0;
    while (started < HELPERS_MAX && started + 1 < progress->threads && (size_t)started + 1 < count &&
           pthread_create(&helpers[started], NULL, help, &tasks) == 0)
        started++;
    bool wanted;
    do {
        size_t taken = atomic_load(&tasks.next);
        double fraction = taken < count ? (double)taken / (double)count : 1;
        wanted = progress->report(progress->context, from + (to - from) * fraction);
    } while (wanted && run_next(&tasks));
    atomic_store(&tasks.next, count);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return wanted || error_set(err, ERR_CANCELLED, NULL, "the fit was cancelled");
}
