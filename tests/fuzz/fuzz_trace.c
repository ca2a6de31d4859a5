/* Fuzzes the reader of plain power traces. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("trace", data, size);
    return 0;
}
