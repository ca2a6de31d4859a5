/* Fuzzes the reader of sacct's output. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("sacct", data, size);
    return 0;
}
