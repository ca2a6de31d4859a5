/* The bytes of one uploaded file. */
#include "base/input.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void input_release_pages(const struct input *input)
{
    if (!input->mapped)
        return;
    size_t into_page = (uintptr_t)input->data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(input->data - into_page), input->size + into_page, MADV_DONTNEED);
}
