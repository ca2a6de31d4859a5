/* Storing uploads. */
#pragma once

struct upload_cache *upload_cache_new(void);
void upload_cache_free(struct upload_cache *cache);
