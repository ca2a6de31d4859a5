/* Loaded models, shared by all requests. */
#pragma once

struct model_cache *model_cache_new(void);
void model_cache_free(struct model_cache *cache);
