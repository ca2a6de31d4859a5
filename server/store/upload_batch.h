/* Writing one batch of an upload. */
#pragma once

#include "store/run_batch.h"
#include "store/upload.h"

/* What one attempt at an upload carries from batch to batch. */
struct upload_progress {
    const struct upload_request *request;
    struct upload_result *result;
    bool locked;           /* holds the lock that large uploads take turns on */
    bool careful;          /* duplicates have been met, in this attempt or an earlier one */
    int64_t new_upload;    /* the id given to its new runs, once there are any */
    struct buffer claimed; /* a bit a run id: the stored runs that its rows stand for */
    struct buffer rows;
};

/* In a READ COMMITTED transaction. ERR_CONTENDED if another upload stored one of its runs meanwhile. */
bool upload_batch_write(struct db *db, struct upload_progress *progress, struct run_batch *batch, struct error *err);

/* The usual upload, one new run of a known group without regions or traces, as one statement outside a transaction.
 * In any other case it stores nothing and leaves result->created 0. */
bool upload_batch_write_single(struct db *db, const struct run_batch *batch, struct upload_result *result,
                               struct error *err);
