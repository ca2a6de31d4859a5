/* Fuzzes the reader of GEOPM's reports. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("geopm", data, size);
    return 0;
}
