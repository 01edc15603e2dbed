/* A constant is a size if an array's length follows from it. Names are followed without regard to
 * scope, which is good enough for a starter, and the result is tried on real answers anyway. */
#include "import/size_variables.h"

#include <math.h>

#include "base/list.h"
#include "base/text.h"
#include "record/reduced_sizes.h"
#include "submission/tokens.h"

enum {
    LEAST_SIDE = 512, /* Anything shorter needs no reducing, and is more likely a group's size. */
    LONG_SIDE = 1 << 14,
    MAX_STEPS = 3,
    MAX_TOKENS = 50000,
};

typedef struct {
    const Token *first, *end;
    GHashTable *lengths; /* The names in the lengths of arrays. */
} Code;

static const Token *closing(const Code *code, const Token *open)
{
    int depth = 0;
    for (const Token *token = open; token < code->end; token++) {
        depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") -
                 token_is(token, "]");
        if (depth == 0)
            return token;
    }
    return code->end - 1;
}

static const char *word_of(const Token *token)
{
    return token->kind == TOKEN_WORD ? text_keep(g_strndup(token->text, token->length)) : "";
}

/* An allocation, or a declaration such as `vector<float> a(n)` or `float a[n]`. */
static bool opens_length(const Code *code, const Token *open)
{
    if (open < code->first + 2 || !(token_is(open, "(") || token_is(open, "[")) ||
        open[-1].kind != TOKEN_WORD)
        return false;
    const Token *before = open - 2, *close = closing(code, open);
    const bool is_declared =
        (before->kind == TOKEN_WORD && !token_is(before, "return")) || token_is(before, ">");
    const bool is_function = close + 1 < code->end && token_is(close + 1, "{");
    return text_has_match(word_of(open - 1), "(?i)alloc|resize|CreateBuffer|^assign$") ||
           (!is_function && (is_declared || (token_is(before, ",") && token_is(before - 1, ")"))));
}

static void find_lengths(const Code *code)
{
    for (const Token *open = code->first; open < code->end; open++) {
        const Token *close = opens_length(code, open) ? closing(code, open) : open;
        for (const Token *token = open; token < close; token++)
            g_hash_table_add(code->lengths, (char *)word_of(token));
    }
}

/* The least multiple of the name that is a length, or infinity. `side = name * 32` gives 32, and a
 * loop whose length runs up to the name gives 1. */
static double least_factor(const Code *code, const char *name, int steps)
{
    double least = g_hash_table_contains(code->lengths, name) ? 1 : INFINITY;
    for (const Token *token = code->first + 2; steps > 0 && isinf(least) && token + 2 < code->end;
         token++)
        if (token_is(token, name) && (token_is(token - 1, "<=") || token_is(token - 1, "<")) &&
            token_is(token + 1, ";") && token_is(token + 3 < code->end ? token + 3 : token, "*="))
            least = least_factor(code, word_of(token - 2), 0);
    for (const Token *target = code->first; steps > 0 && least > 1 && target + 2 < code->end;
         target++) {
        double factor = 1;
        bool uses_name = false;
        for (const Token *token = target + 2;
             token_is(target + 1, "=") && token < code->end && !token_is(token, ";"); token++) {
            uses_name |= token_is(token, name);
            if (token->kind == TOKEN_NUMBER)
                factor *= g_ascii_strtod(token->text, NULL);
            else if (token->kind == TOKEN_SYMBOL && !token_is(token, "*") &&
                     !token_is(token, "(") && !token_is(token, ")"))
                factor = INFINITY;
        }
        if (uses_name && factor >= 1 && !token_is(target, name))
            least = fmin(least, factor * least_factor(code, word_of(target), steps - 1));
    }
    return least;
}

static bool is_changed_later(const Code *code, const char *name)
{
    for (const Token *token = code->first; token + 1 < code->end; token++)
        if (token_is(token, name) && token[1].length == 2 && strchr("*+-/<", token[1].text[0]) &&
            !token_is(token + 1, "<=") && !token_is(token + 1, "<<") && !token_is(token + 1, "->"))
            return true;
    return false;
}

/* A small one could then not be told from the others in an answer. */
static bool has_several_values(const GArray *constants, const NamedConstant *constant)
{
    FOR_VALUES (const NamedConstant, other, constants)
        if (other != constant && g_str_equal(other->name, constant->name))
            return true;
    return false;
}

/* The passes of a sort or scan go back and forth between two buffers, once for each bit of its
 * length. So a long power of two is reduced by fours, and the answer stays in the same buffer. */
static double reduced_limit(double full, double least, double side)
{
    const double limit = MIN(MAX(ceil(least), 1), full);
    const bool is_odd_power = fmod(log2(full / limit), 2) == 1;
    return is_odd_power && side > LONG_SIDE ? limit / 2 : limit;
}

cJSON *size_variables_find(const SourceFile *main, double side)
{
    g_autofree char *text = text_from_bytes(main->bytes);
    g_autoptr(GArray) tokens = tokens_scan(text, strlen(text));
    g_autoptr(GHashTable) lengths = g_hash_table_new(g_str_hash, g_str_equal);
    const Code code = {(Token *)tokens->data, (Token *)tokens->data + MIN(tokens->len, MAX_TOKENS),
                       lengths};
    find_lengths(&code);
    g_autoptr(GArray) constants = reduced_sizes_constants(main);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *sizes = cJSON_CreateArray();
    FOR_VALUES (const NamedConstant, constant, constants) {
        if (text_has_match(constant->name, "(?i)group|tile|block|local|warp|iter|seed|value|^wg") ||
            is_changed_later(&code, constant->name) || g_hash_table_size(seen) == CLG_MAX_SIZES)
            continue;
        const double factor = least_factor(&code, constant->name, MAX_STEPS);
        const double limit = reduced_limit(constant->value, side / factor, side);
        if (isinf(factor) || factor * constant->value < LEAST_SIDE ||
            (limit >= constant->value && has_several_values(constants, constant)) ||
            !g_hash_table_add(seen, constant->name))
            continue;
        cJSON *size = json_append_object(sizes);
        json_set_string(size, "path", main->path);
        json_set_string(size, "variable", constant->name);
        json_set_number(size, "full", constant->value);
        json_set_number(size, "reduced", limit);
    }
    return sizes;
}
