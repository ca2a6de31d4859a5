/* Fuzzes the table reader, with its numbers and dates. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_round_trip("csv", data, size);
    return 0;
}
