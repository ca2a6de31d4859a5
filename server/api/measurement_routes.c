/* The routes of measurements. */
#include "api/api.h"

const struct route measurement_routes[] = {{0}};
