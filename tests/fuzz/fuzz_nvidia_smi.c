/* Fuzzes the reader of nvidia-smi's logs. */
#include "tool_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_tool("nvidia-smi", data, size);
    return 0;
}
