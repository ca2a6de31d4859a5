/* The routes of runs. */
#include "api/api.h"

const struct route run_routes[] = {{0}};
