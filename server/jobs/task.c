/* What both kinds of job need: reporting progress, and a database that may be away for a while. */
#include "jobs/task.h"

#include <math.h>
#include <poll.h>

#include "base/clock.h"

enum { PATIENCE_S = 60, RETRY_PAUSE_MS = 250 };

bool task_report(struct task *task, double progress, struct error *err)
{
    task->progress = fmin(fmax(progress, 0), 1);
    return !task->stop || error_set(err, ERR_CANCELLED, NULL, "the job was told to stop");
}

bool task_transaction(struct task *task, enum db_isolation isolation, task_work *work, void *context, struct error *err)
{
    double deadline = NAN;
    for (;;) {
        struct db *db = pool_take(task->pool, DB_JOB, err);
        bool ok = db && db_transaction(db, isolation, work, context, err);
        pool_give(db);
        if (ok || (err->code != ERR_UNAVAILABLE && err->code != ERR_CONTENDED))
            return ok;
        if (isnan(deadline))
            deadline = clock_monotonic_s() + PATIENCE_S;
        if (clock_monotonic_s() > deadline || !task_report(task, task->progress, err))
            return false;
        poll(NULL, 0, RETRY_PAUSE_MS);
    }
}
