/* For the fuzzers of JSON, tables and MuMMI's pages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes by `format`, and aborts unless each run that comes out reads back the same from its JSON and from its
 * CSV, and each refusal has a message. */
void fuzz_round_trip(const char *format, const uint8_t *data, size_t size);
