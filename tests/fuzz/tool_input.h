/* For the fuzzers of tools' output. */
#pragma once

#include <stdint.h>

#include "base/input.h"
#include "run/run.h"

/* Reads the files by `format` (NULL to go by content) and leaves the last run, finished, in the initialised `run`. The
 * query's fields vary with the size of the first file. Aborts on a refusal without a message. */
bool fuzz_read_files(const char *format, const struct input *files, size_t count, struct run *run);

/* Shows the bytes to every tool's recogniser, then reads them by `format`. */
void fuzz_tool(const char *format, const uint8_t *data, size_t size);
