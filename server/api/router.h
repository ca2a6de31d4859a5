/* From a request to its route's handler, and from an error to its reply. */
#pragma once

#include "api/api.h"
#include "base/embedded.h"
#include "http/server.h"

#define API_PREFIX "/api/v1"

/* The tables of the routes under API_PREFIX, NULL-terminated. */
extern const struct route *const api_tables[];

/* The routes outside it, and the description of the API inside it. */
extern const struct route site_routes[], description_routes[];

/* The file of the web page at a path, or NULL; and the route that serves any of them. */
const struct embedded *site_page_find(const char *path);
extern const struct route site_page_route;

struct http_handler router_handler(struct service *service);

/* The names that the route's query may hold, NULL-terminated. One such as "tag:*" stands for all with that prefix. */
const char **route_query_names(struct arena *arena, const struct route *route);

/* Refuses a name that the route does not take, or that stands twice. */
bool route_check_query(const struct route *route, struct request *request, struct error *err);

/* Whether a query parameter is one of a selection's keys. */
bool query_is_selection(const char *name);
