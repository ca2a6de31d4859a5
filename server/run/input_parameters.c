/* A name runs from the last separator or value up to '='; a value is one word. Whatever is not plainly one number
 * (n=4k, n=1,000) gives no parameter. */
#include "run/input_parameters.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

#define SEPARATORS ",;()[]{}&\t\r\n"

/* Whether the digits after a comma continue the number, rather than start a name such as 2d=1. */
static bool continues_past_comma(const char *end)
{
    return end[0] == ',' && isdigit((unsigned char)end[1]) && end[1 + strcspn(end + 1, SEPARATORS " =")] != '=';
}

static bool is_name(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)name[i]))
            return false;
    return length > 0 && length <= RUN_NAME_MAX;
}

/* In "./solve --size=9", the name is the flag alone. */
static const char *name_start(const char *start, const char *equals)
{
    for (const char *at = start; at < equals; at++)
        if (strchr(SEPARATORS, *at) || (*at == '-' && (at == start || at[-1] == ' ')))
            start = at + 1;
    return start;
}

static struct numbers pairs_of(struct run *run)
{
    struct numbers pairs = {0};
    const char *start = run->input, *equals;
    while (start && (equals = strchr(start, '='))) {
        const char *name = name_start(start, equals), *value = equals + 1 + strspn(equals + 1, " ");
        size_t name_length = (size_t)(equals - name), value_length = strcspn(value, SEPARATORS " ");
        name = text_trim(name, &name_length);
        bool empty = value > equals + 1 && memchr(value, '=', value_length);
        start = empty ? value : value + value_length;
        double number;
        if (!is_name(name, name_length) || !number_parse(value, value_length, &number))
            continue;
        name = arena_slice(&run->arena, name, name_length);
        if (continues_past_comma(start))
            run_warn(run, "input_parameter", "input gives no parameter '%s': the comma in its value is ambiguous",
                     name);
        else
            numbers_add(&run->arena, &pairs, name, number);
    }
    return pairs;
}

void input_parameters_add(struct run *run)
{
    struct numbers pairs = pairs_of(run);
    for (size_t i = 0; i < pairs.count; i++) {
        struct named_number pair = pairs.items[i];
        double held = numbers_get(&run->parameters, pair.name);
        if (isnan(held))
            numbers_add(&run->arena, &run->parameters, pair.name, pair.value);
        else if (held != pair.value)
            run_warn(run, "input_parameter", "input says %s=%.15g, but the parameter is %.15g, which stands", pair.name,
                     pair.value, held);
    }
}

void input_parameters_remove(struct run *run)
{
    struct numbers pairs = pairs_of(run);
    size_t kept = 0;
    for (size_t i = 0; i < run->parameters.count; i++)
        if (numbers_get(&pairs, run->parameters.items[i].name) != run->parameters.items[i].value)
            run->parameters.items[kept++] = run->parameters.items[i];
    run->parameters.count = kept;
}
