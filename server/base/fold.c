/* Case folding through utf8proc, which ASCII does not need. */
#include "base/fold.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static int lower(unsigned char character)
{
    return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
}

char *fold_key(struct arena *arena, const char *name)
{
    char *key = arena_text(arena, name);
    unsigned char seen = 0;
    for (char *at = key; *at; at++) {
        seen |= (unsigned char)*at;
        *at = (char)lower((unsigned char)*at);
    }
    utf8proc_uint8_t *folded = NULL;
    if (seen >= 0x80 && utf8proc_map((const utf8proc_uint8_t *)name, 0, &folded,
                                     UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD) >= 0)
        key = arena_text(arena, (const char *)folded);
    free(folded);
    return key;
}

int fold_compare(const char *a, const char *b)
{
    const unsigned char *x = (const unsigned char *)a, *y = (const unsigned char *)b;
    for (; (*x | *y) < 0x80; x++, y++) {
        if (*x == *y) {
            if (!*x)
                return 0;
        } else if (lower(*x) != lower(*y)) {
            /* A combining mark that follows would turn either letter into another. */
            if ((*x && x[1] >= 0x80) || (*y && y[1] >= 0x80))
                break;
            return lower(*x) - lower(*y);
        }
    }
    struct arena arena = {0};
    int order = strcmp(fold_key(&arena, a), fold_key(&arena, b));
    arena_free(&arena);
    return order;
}
