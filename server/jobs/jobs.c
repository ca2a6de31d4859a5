/* The worker pool. */
#include "jobs/jobs.h"

struct job_board *jobs_start(struct pool *pool, const char *conninfo, int workers)
{
    (void)pool, (void)conninfo, (void)workers;
    return NULL;
}

void jobs_interrupt(struct job_board *board)
{
    (void)board;
}

void jobs_stop(struct job_board *board)
{
    (void)board;
}
