/* A growing string of bytes. All zeros is an empty buffer; once anything was added, data[size] is 0. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_add_number(struct buffer *buffer, double value); /* as number_format() */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns room for `size` more bytes and a terminator; buffer_commit() then says how many were written. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

const char *buffer_text(const struct buffer *buffer); /* never NULL */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
