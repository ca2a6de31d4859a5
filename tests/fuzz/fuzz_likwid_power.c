/* Fuzzes the readers of likwid-powermeter and LIKWID's timeline. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("likwid-powermeter", data, size);
    fuzz_tool("likwid-timeline", data, size);
    return 0;
}
