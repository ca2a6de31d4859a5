/* The tokens of an expression, for its parser. */
#pragma once

#include "base/memory.h"

enum token_kind { TOKEN_END, TOKEN_NUMBER, TOKEN_STRING, TOKEN_NAME, TOKEN_LITERAL, TOKEN_SYMBOL };

struct token {
    enum token_kind kind; /* keywords are symbols */
    int column;
    const char *text; /* without quotes and escapes */
    double number;
};

/* `at` starts at valid, terminated UTF-8 and `column` at 1. */
struct lexer {
    struct arena *arena;
    const char *at;
    int column;
};

bool lexer_next(struct lexer *lexer, struct token *token, struct error *err);

/* Sets ERR_INVALID with a message that starts with the column. Returns false. */
bool expr_fail(struct error *err, int column, const char *format, ...) PRINTF_LIKE(3, 4);
