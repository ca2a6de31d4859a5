/* Cuts an expression into tokens. As in perf, the longest match wins and a tie goes to keyword, then number, then
 * name. Unlike perf, no character is passed over in silence. */
#include "expr/lexer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const keywords[] = {"if", "else", "and", "or", "not"};
static const char *const symbols[] = {"<=", ">=", "==", "!=", "<", ">", "+", "-", "*",
                                      "/",  "%",  "&",  "|",  "^", "(", ")", ","};

/* Other languages' spellings. They are tried before the symbols that they start with. */
static const struct {
    const char *text, *cure;
} slips[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"<>", "write '!='"},
    {"=>", "write '>='"},
    {"=<", "write '<='"},
    {"**", "there is no power; multiply instead"},
    {"\u201c", "use straight quotes"},
    {"\u2018", "use straight quotes"},
};

bool expr_fail(struct error *err, int column, const char *format, ...)
{
    char message[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return error_set(err, ERR_INVALID, NULL, "column %d: %s", column, message);
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void advance(struct lexer *lexer, size_t length)
{
    for (; length > 0; length--)
        lexer->column += !is_continuation(*lexer->at++);
}

static void skip_spaces(struct lexer *lexer)
{
    for (;;) {
        size_t length = text_starts_with(lexer->at, "\u00a0") ? 2 : strspn(lexer->at, " \t\r\n");
        if (length == 0)
            return;
        advance(lexer, length);
    }
}

static size_t number_length(const char *text)
{
    size_t whole = strspn(text, DIGITS), length = whole;
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    if (whole == 0 && length <= 1)
        return 0;
    if (text[length] != 'e' && text[length] != 'E')
        return length;
    size_t sign = text[length + 1] == '-' || text[length + 1] == '+';
    size_t exponent = strspn(text + length + 1 + sign, DIGITS);
    return exponent ? length + 1 + sign + exponent : length;
}

/* Adds what stands between the quote at `text` and its partner, in which a doubled quote stands for itself. Returns
 * the length with the quotes, or 0 if there is no partner. */
static size_t read_quoted(const char *text, struct buffer *out)
{
    for (size_t i = 1; text[i]; i++) {
        if (text[i] == text[0] && text[++i] != text[0])
            return i;
        buffer_add_char(out, text[i]);
    }
    return 0;
}

/* A bare '=' belongs to a name only between a PMU's two '@', so that `nodes==4` needs no spaces. */
static size_t read_name(const char *text, struct buffer *out)
{
    bool in_pmu = false;
    size_t length = 0;
    for (;;) {
        char next = text[length];
        if (next == '\\' && text[length + 1] && strchr("-,=", text[length + 1])) {
            buffer_add_char(out, text[length + 1]);
            length += 2;
        } else if (next == '@') {
            in_pmu = !in_pmu;
            buffer_add_char(out, '/');
            length++;
        } else if (next && (strchr(WORD_CHARACTERS ".:?", next) || (next == '=' && in_pmu))) {
            buffer_add_char(out, next);
            length++;
        } else {
            return length;
        }
    }
}

static bool take_quoted(struct lexer *lexer, struct buffer *text, struct error *err)
{
    size_t length = read_quoted(lexer->at, text);
    if (length == 0)
        return expr_fail(err, lexer->column, "this %c is never closed", *lexer->at);
    advance(lexer, length);
    return true;
}

static bool take_number(struct lexer *lexer, size_t length, struct token *token, struct buffer *text, struct error *err)
{
    buffer_clear(text);
    buffer_add(text, lexer->at, length);
    token->kind = TOKEN_NUMBER;
    if (!number_parse(lexer->at, length, &token->number))
        return expr_fail(err, lexer->column, "the number %.40s is out of range", text->data);
    advance(lexer, length);
    return true;
}

/* `text` holds the name's first `length` bytes as read; a part in backticks may follow, as in param:`ckp L1`. */
static bool take_name(struct lexer *lexer, size_t length, struct token *token, struct buffer *text, struct error *err)
{
    token->kind = TOKEN_NAME;
    advance(lexer, length);
    if (*lexer->at == '`')
        return take_quoted(lexer, text, err) && (text->size > 0 || expr_fail(err, token->column, "the name is empty"));
    if (strcmp(text->data, "NaN") == 0) {
        token->kind = TOKEN_NUMBER;
        token->number = NAN;
    }
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (strcasecmp(text->data, keywords[i]) == 0) {
            token->kind = TOKEN_SYMBOL;
            memcpy(text->data, keywords[i], text->size);
        }
    }
    return true;
}

static bool take_symbol(struct lexer *lexer, struct token *token, struct buffer *text, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (text_starts_with(lexer->at, slips[i].text))
            return expr_fail(err, lexer->column, "unexpected '%s'; %s", slips[i].text, slips[i].cure);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (text_starts_with(lexer->at, symbols[i])) {
            token->kind = TOKEN_SYMBOL;
            buffer_add_text(text, symbols[i]);
            advance(lexer, text->size);
            return true;
        }
    }
    int length = 1;
    while (is_continuation(lexer->at[length]))
        length++;
    const char *cure = "put a name that holds it in `backticks`, or text in 'quotes'";
    if (*lexer->at == '=' || *lexer->at == '!')
        cure = *lexer->at == '=' ? "write '=='" : "write 'not'";
    return expr_fail(err, lexer->column, "unexpected '%.*s'; %s", length, lexer->at, cure);
}

static bool take_token(struct lexer *lexer, struct token *token, struct buffer *text, struct error *err)
{
    const char *at = lexer->at;
    if (*at == '"' || *at == '\'') {
        token->kind = TOKEN_STRING;
        return take_quoted(lexer, text, err);
    }
    size_t word = *at == '#' ? strspn(at + 1, WORD_CHARACTERS) : 0;
    if (word > 0) {
        token->kind = TOKEN_LITERAL;
        buffer_add(text, at + 1, word);
        advance(lexer, word + 1);
        return true;
    }
    size_t number = number_length(at), name = read_name(at, text);
    if (number > 0 && number >= name)
        return take_number(lexer, number, token, text, err);
    if (name > 0 || *at == '`')
        return take_name(lexer, name, token, text, err);
    return take_symbol(lexer, token, text, err);
}

bool lexer_next(struct lexer *lexer, struct token *token, struct error *err)
{
    skip_spaces(lexer);
    *token = (struct token){.kind = TOKEN_END, .column = lexer->column};
    struct buffer text = {0};
    bool ok = !*lexer->at || take_token(lexer, token, &text, err);
    token->text = arena_text(lexer->arena, buffer_text(&text));
    buffer_free(&text);
    return ok;
}
