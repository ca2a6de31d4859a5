/* The worker pool, and waiting for its jobs. The queue itself is in PostgreSQL. */
#pragma once

#include "store/db.h"

struct job_board;

/* Listens for news of jobs and starts `workers` threads, which may be 0. Outlasts a database that comes and goes. */
struct job_board *jobs_start(struct pool *pool, const char *conninfo, int workers);

/* Wakes every waiting request, and has the workers put their jobs back in the queue. Returns at once. */
void jobs_interrupt(struct job_board *board);

/* Interrupts, waits for the threads and frees. Accepts NULL. */
void jobs_stop(struct job_board *board);
