/* The table of tools' readers. */
#include "formats/tools/tools.h"

const struct reader tool_readers[] = {
    {NULL, NULL, NULL},
};

bool tools_read(const struct input *files, const struct reader *const *readers, size_t count,
                const struct reading *reading, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!readers[i]->read(&files[i], reading, err))
            return false;
    return true;
}
