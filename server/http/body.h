/* A request's body, from the pieces that arrive to request->files. */
#pragma once

#include <microhttpd.h>

#include "http/http.h"
#include "http/spool.h"

struct body {
    struct request *request;
    struct error *err;
    struct spool spool;
    struct MHD_PostProcessor *multipart;
    const char *charset;
    struct part *parts;
    size_t part_count;
};

/* These report to `err`, which the body keeps. */
bool body_begin(struct body *body, struct MHD_Connection *connection, struct request *request, const char *spool_dir,
                struct error *err);
bool body_add(struct body *body, const char *bytes, size_t size);

/* Sets request->files. A form's plain fields (`curl -F nodes=4`) are added to request->query instead. */
bool body_end(struct body *body);

void body_free(struct body *body); /* accepts all zeros */
