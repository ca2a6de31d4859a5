/* Loaded models, shared by all requests. */
#include "store/upload.h"

#include <stdlib.h>

struct upload_cache *upload_cache_new(void)
{
    return NULL;
}

void upload_cache_free(struct upload_cache *cache)
{
    free(cache);
}
