/* Fuzzes the reader of PAPI's high-level output. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("papi", data, size);
    return 0;
}
