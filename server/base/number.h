/* Numbers to and from text, exactly and whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NUMBER_TEXT_SIZE = 32 };

/* The whole of text[0..length) as a finite decimal number: no spaces, separators, hexadecimal, inf or nan. */
bool number_parse(const char *text, size_t length, double *value);

/* The whole string as a decimal integer. */
bool number_parse_integer(const char *text, int64_t *value);

/* Writes the shortest text that reads back as the finite `value`, terminated, and returns its length. */
size_t number_format(double value, char text[NUMBER_TEXT_SIZE]);
