/* For the fuzzers of tools' output. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Shows the bytes to every tool's recogniser, then checks what `format` reads from them as fuzz_round_trip() does. */
void fuzz_tool(const char *format, const uint8_t *data, size_t size);
