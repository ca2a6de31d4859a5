/* From a file's bytes to the text that readers get: valid UTF-8 without a byte-order mark or NUL. */
#pragma once

#include "base/error.h"
#include "base/input.h"

/* Of a file in another charset than UTF-8, which is converted in memory. */
enum { DECODE_CONVERTED_BYTES_MAX = 32 << 20 };

/* *text borrows from `file`, or from *converted, which the caller frees even on failure. */
bool decode_input(const struct input *file, struct input *text, char **converted, struct error *err);
