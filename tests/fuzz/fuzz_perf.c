/* Fuzzes the reader of perf stat's three forms. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("perf", data, size);
    return 0;
}
