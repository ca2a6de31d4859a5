/* Matching names whatever their case and Unicode composition. PostgreSQL cannot do it under the C locale. */
#pragma once

#include "base/memory.h"

/* The case-folded, composed form of valid UTF-8: the key under which a name is stored and looked up. */
char *fold_key(struct arena *arena, const char *name);

/* Orders like strcmp() on the keys. Quick for ASCII. */
int fold_compare(const char *a, const char *b);
