/* Reads and writes the numbers of a stored form. */
#include "model/counters/stored.h"

#include <math.h>

#include "base/json.h"

static double number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double stored_number(const json_t *object, const char *key)
{
    return number_or_nan(json_object_get(object, key));
}

bool stored_index(const json_t *value, size_t count, size_t *index)
{
    double number = number_or_nan(value);
    if (!(number >= 0 && number < (double)count))
        return false;
    *index = (size_t)number;
    return true;
}

json_t *stored_numbers_save(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_number_or_null(values[i]));
    return array;
}

double *stored_numbers(const json_t *object, const char *key, size_t count, struct arena *arena)
{
    const json_t *array = json_object_get(object, key);
    if (!json_is_array(array) || json_array_size(array) != count)
        return NULL;
    double *values = arena_new(arena, count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = number_or_nan(json_array_get(array, i));
    return values;
}
