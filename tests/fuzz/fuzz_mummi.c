/* Fuzzes the readers of MuMMI's pasted pages. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_round_trip("mummi", data, size);
    return 0;
}
