/* The trail of changes and deletions. */
#pragma once

#include <jansson.h>

#include "store/caller.h"
#include "store/db.h"

/* Call it in the transaction that makes the change. `action` is like "run.delete"; `detail` is borrowed. */
bool audit_record(struct db *db, const struct caller *caller, const char *action, const json_t *detail,
                  struct error *err);
