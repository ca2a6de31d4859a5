/* The routes of metrics. */
#include "api/api.h"

const struct route metric_routes[] = {{0}};
