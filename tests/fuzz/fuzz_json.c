/* Fuzzes the cutting of JSON into runs, and their members. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* By content, so that recognising is covered too. */
    fuzz_round_trip(NULL, data, size);
    return 0;
}
