#include "submission/tokens.h"

#include <string.h>

#include "base/list.h"

typedef struct {
    const char *at, *end;
    int line;
} Scanner;

static bool sees(const Scanner *scanner, const char *text)
{
    const size_t length = strlen(text);
    return *scanner->at == *text && (size_t)(scanner->end - scanner->at) >= length &&
           memcmp(scanner->at, text, length) == 0;
}

/* Compilers end a line at LF, CRLF or a lone CR. */
static bool at_newline(const Scanner *scanner)
{
    return *scanner->at == '\n' || *scanner->at == '\r';
}

static void advance(Scanner *scanner)
{
    scanner->line += at_newline(scanner);
    scanner->at += sees(scanner, "\r\n") ? 2 : 1;
}

/* Skips a backslash that joins two lines. Clang allows blanks after it. */
static bool skip_splice(Scanner *scanner)
{
    if (*scanner->at != '\\')
        return false;
    Scanner ahead = *scanner;
    do
        ahead.at++;
    while (ahead.at < ahead.end && (*ahead.at == ' ' || *ahead.at == '\t'));
    if (ahead.at == ahead.end || !at_newline(&ahead))
        return false;
    advance(&ahead);
    *scanner = ahead;
    return true;
}

static bool skip_comment(Scanner *scanner)
{
    if (sees(scanner, "//")) {
        while (scanner->at < scanner->end && !at_newline(scanner))
            if (!skip_splice(scanner))
                scanner->at++;
        return true;
    }
    if (!sees(scanner, "/*"))
        return false;
    scanner->at += 2;
    while (scanner->at < scanner->end && !sees(scanner, "*/"))
        advance(scanner);
    scanner->at += scanner->at < scanner->end ? 2 : 0;
    return true;
}

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (guchar)byte >= 0x80;
}

static void scan_string(Scanner *scanner)
{
    const char quote = *scanner->at++;
    while (scanner->at < scanner->end && !at_newline(scanner)) {
        if (skip_splice(scanner))
            continue;
        const char byte = *scanner->at++;
        if (byte == quote)
            return;
        if (byte == '\\' && scanner->at < scanner->end)
            scanner->at++;
    }
}

static void scan_number(Scanner *scanner)
{
    for (scanner->at++; scanner->at < scanner->end; scanner->at++) {
        const char byte = *scanner->at;
        const bool is_exponent_sign =
            (byte == '+' || byte == '-') && strchr("eEpP", scanner->at[-1]);
        const bool is_separator =
            byte == '\'' && scanner->at + 1 < scanner->end && g_ascii_isxdigit(scanner->at[1]);
        if (!is_word_byte(byte) && byte != '.' && !is_exponent_sign && !is_separator)
            return;
    }
}

static void scan_symbol(Scanner *scanner)
{
    static const char *const longer[] = {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>",
                                         "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                         "*=",  "/=",  "%=",  "&=", "|=", "^=", "##", "%:"};
    for (size_t i = 0; i < G_N_ELEMENTS(longer); i++)
        if (sees(scanner, longer[i])) {
            scanner->at += strlen(longer[i]);
            return;
        }
    scanner->at++;
}

static TokenKind scan_token(Scanner *scanner)
{
    const char first = *scanner->at;
    if (first == '"' || first == '\'') {
        scan_string(scanner);
        return TOKEN_STRING;
    }
    if (g_ascii_isdigit(first) ||
        (first == '.' && scanner->at + 1 < scanner->end && g_ascii_isdigit(scanner->at[1]))) {
        scan_number(scanner);
        return TOKEN_NUMBER;
    }
    if (!is_word_byte(first)) {
        scan_symbol(scanner);
        return TOKEN_SYMBOL;
    }
    while (scanner->at < scanner->end && is_word_byte(*scanner->at))
        scanner->at++;
    return TOKEN_WORD;
}

GArray *tokens_scan(const char *text, size_t size)
{
    GArray *tokens = g_array_new(false, false, sizeof(Token));
    if (size == 0)
        return tokens;
    Scanner scanner = {.at = text, .end = text + size, .line = 1};
    if (sees(&scanner, UTF8_BOM))
        scanner.at += strlen(UTF8_BOM);
    bool starts_line = true, in_directive = false;
    int depth = 0;
    while (scanner.at < scanner.end) {
        if (skip_splice(&scanner) || skip_comment(&scanner))
            continue;
        if (g_ascii_isspace(*scanner.at) || *scanner.at == '\v') {
            starts_line |= at_newline(&scanner);
            advance(&scanner);
            continue;
        }
        Token token = {.text = scanner.at, .line = scanner.line};
        token.kind = scan_token(&scanner);
        token.length = scanner.at - token.text;
        token.depth = depth += (*token.text == '{') - (*token.text == '}');
        if (starts_line)
            token.starts_directive = in_directive = token_is(&token, "#") || token_is(&token, "%:");
        token.in_directive = in_directive;
        starts_line = false;
        g_array_append_val(tokens, token);
    }
    /* Cheaper than a zero-terminated array, which clears an element for each token. */
    g_array_append_vals(tokens, &(Token){0}, 1);
    return g_array_set_size(tokens, tokens->len - 1);
}

GArray *tokens_of_bytes(GBytes *bytes)
{
    return tokens_scan(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

bool token_is_among(const Token *token, const char *words)
{
    const char first = token->length ? *token->text : '\0';
    for (const char *word = words; first && (word = strchr(word, first)); word++)
        if (word[-1] == ' ' && strcspn(word, " ") == token->length &&
            memcmp(word, token->text, token->length) == 0)
            return true;
    return false;
}

char *tokens_code(const char *text, size_t size, bool with_directives)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    GString *code = g_string_new(NULL);
    FOR_VALUES (const Token, token, tokens)
        if (with_directives || !token->in_directive)
            g_string_append_c(g_string_append_len(code, token->text, token->length), ' ');
    return g_string_free(code, false);
}

bool token_is(const Token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}
