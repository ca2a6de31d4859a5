/* The routes of models. */
#include "api/api.h"

const struct route model_routes[] = {{0}};
