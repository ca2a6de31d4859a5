/* Fuzzes the reader of likwid-perfctr's tables. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("likwid", data, size);
    return 0;
}
