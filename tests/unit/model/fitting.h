/* Training tables from the text of an upload. */
#pragma once

#include "../formats/read_text.h"
#include "model/model.h"

/* The runs get ids from 1. */
struct table table_of_text(const char *text);
