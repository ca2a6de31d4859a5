/* Uploads, and the spool where they wait for a server.
 *
 * A parcel is a folder of files and a request.json that says how to send them. It is packed under a hidden name and
 * appears in the spool by one rename, complete and on disk. It leaves only after the server has acknowledged all of it.
 * The server stores a repeated upload once, so neither a crash nor two deliveries at once can double a run. */
#pragma once

#include "api.h"

/* The first request stores runs, or adds to the run that its path names. Each further one has no path: it adds a
 * measurement to the run that the first stored. */
struct parcel {
    const char *folder; /* NULL until it is opened */
    struct request *requests;
    size_t count;
};

struct request *parcel_add(struct client *client, struct parcel *parcel);

/* Sends it, trying again for up to `retry_s` while the server is unreachable. Returns the first request's reply. */
json_t *parcel_send(struct client *client, const struct parcel *parcel, double retry_s);

/* Makes its hidden folder in the spool. */
bool parcel_open(struct client *client, struct parcel *parcel);

/* Copies in the files that lie elsewhere, and makes the parcel visible. */
bool parcel_seal(struct client *client, struct parcel *parcel);

/* Sends a sealed parcel and removes it. On failure it stays, with the reason if it was refused. */
json_t *parcel_deliver(struct client *client, const struct parcel *parcel, double retry_s);

/* Says that `what` stays in the spool and why, and forgets the client's failure. */
void parcel_report_kept(struct client *client, const struct parcel *parcel, const char *what);

/* The folders of this user's parcels, oldest first. */
struct words spool_list(struct client *client);

/* Removes the hidden folders that jobs killed long ago left behind. */
void spool_tidy(struct client *client);

/* False while another process delivers it. This only saves work, so a file system without locks is no obstacle. The
 * caller closes *lock unless it is -1. */
bool parcel_claim(struct client *client, const char *folder, int *lock);

bool parcel_load(struct client *client, const char *folder, struct parcel *parcel);

/* Why the server refused it, or NULL. */
const char *parcel_refusal(struct client *client, const char *folder);

/* --retry, or its default; false for a value that is no number of seconds. */
bool spool_retry_s(struct client *client, double *seconds);

#define SPOOL_FLAG \
    { \
        "spool", FLAG_TEXT, "DIR", \
            "where uploads wait (default: JOULEBOOK_SPOOL, else ~/.local/state/joulebook/spool)" \
    }
#define RETRY_FLAG \
    { \
        "retry", FLAG_TEXT, "SECONDS", "how long to keep trying an unreachable server (default 3)" \
    }
