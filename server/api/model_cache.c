/* Loaded models, shared by all requests. */
#include "api/model_cache.h"

#include <stdlib.h>

struct model_cache *model_cache_new(void)
{
    return NULL;
}

void model_cache_free(struct model_cache *cache)
{
    free(cache);
}
