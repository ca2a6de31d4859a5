/* Fuzzes the reader of turbostat's output. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("turbostat", data, size);
    return 0;
}
