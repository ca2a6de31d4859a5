/* Bodies of the type multipart/form-data (RFC 7578), and the parameters of the headers that describe them. */
#pragma once

#include "base/input.h"
#include "http/http.h"

/* The value of a header's parameter, such as charset, without quotes and as valid UTF-8; or NULL. `header` may be. */
const char *header_parameter(struct arena *arena, const char *header, const char *name);

/* Makes each part of `whole` one of request->files, pointing into it. A plain field, as from `curl -F nodes=4`, joins
 * request->query instead. */
bool form_split(struct request *request, const struct input *whole, const char *content_type, struct error *err);
