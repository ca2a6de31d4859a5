/* Recognisers see every upload, so each tool's fuzzer exercises all of them. */
#include "tool_input.h"

#include "base/text.h"
#include "formats/tools/tools.h"
#include "round_trip.h"

void fuzz_tool(const char *format, const uint8_t *data, size_t size)
{
    struct input input = {.data = (const char *)data, .size = size};
    if (text_valid_length(input.data, size) != size)
        return;
    for (const struct reader *reader = tool_readers; reader->name; reader++)
        reader->recognises(&input);
    fuzz_round_trip(format, data, size);
}
