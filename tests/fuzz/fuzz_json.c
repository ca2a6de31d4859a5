/* Fuzzes the cutting of JSON into runs, and their members. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_round_trip("json", data, size);
    return 0;
}
