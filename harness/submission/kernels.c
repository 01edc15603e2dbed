#include "submission/kernels.h"

#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"
#include "submission/unit.h"

enum {
    MAX_KERNELS = 256
};

GArray *kernels_new(void)
{
    return g_array_new(false, false, sizeof(KernelHead));
}

/* The token after the bracket that closes this one, or end. */
static const Token *skip_brackets(const Token *at, const Token *end, const char *open,
                                  const char *close)
{
    for (int depth = 0; at < end; at++) {
        depth += token_is(at, open) - token_is(at, close);
        if (depth <= 0)
            return at + 1;
    }
    return end;
}

/* Whether the token is that type or a vector of it. */
static bool is_type(const Token *token, const char *types)
{
    Token scalar = *token;
    while (scalar.length && g_ascii_isdigit(scalar.text[scalar.length - 1]))
        scalar.length--;
    return token_is_among(&scalar, types);
}

static void read_parameters(KernelHead *head, const Token *at, const Token *end)
{
    for (; at < end; at++) {
        bool is_array = false, is_real = false, is_integer = false, is_named = false;
        for (; at < end && !token_is(at, ","); at++) {
            is_array |= token_is(at, "*") || token_is(at, "[");
            is_real |= is_type(at, " float double half ");
            is_integer |= is_type(at, " int uint unsigned long ulong short ushort char uchar ");
            is_named |= at->kind == TOKEN_WORD && !token_is(at, "void");
        }
        head->parameters += is_named;
        head->arrays += is_array;
        head->real_arrays += is_array && is_real;
        head->integer_arrays += is_array && is_integer;
    }
}

/* Reads on from the word that marks a kernel, and returns where it stopped. */
static const Token *read_kernel(GArray *kernels, const Token *at, const Token *end)
{
    while (at + 1 < end && at->kind == TOKEN_WORD) {
        if (token_is_among(at, " __attribute__ __launch_bounds__ "))
            at = skip_brackets(at + 1, end, "(", ")");
        else if (token_is(at + 1, "("))
            break;
        else
            at++;
    }
    if (at + 1 >= end || at->kind != TOKEN_WORD)
        return at;
    KernelHead head = {.name = text_keep(g_strndup(at->text, at->length))};
    const Token *body = skip_brackets(at + 1, end, "(", ")");
    read_parameters(&head, at + 2, body - 1);
    while (body < end && !token_is(body, "{") && !token_is(body, ";"))
        body++;
    const Token *after = skip_brackets(body, end, "{", "}");
    for (const Token *inside = body + 1; inside < after; inside++)
        head.has_statements |= token_is(inside, ";");
    g_array_append_val(kernels, head);
    return after;
}

void kernels_scan(GArray *kernels, const char *text, size_t size)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    const Token *at = (const Token *)tokens->data, *end = at + tokens->len;
    while (at < end && kernels->len < MAX_KERNELS) {
        const bool starts = !at->in_directive && token_is_among(at, " __kernel kernel __global__ ");
        at = starts ? read_kernel(kernels, at + 1, end) : at + 1;
    }
}

GArray *kernels_of_units(const GPtrArray *units)
{
    GArray *kernels = kernels_new();
    FOR_EACH (const Unit, unit, units)
        kernels_scan(kernels, unit->text->str, unit->text->len);
    return kernels;
}

bool kernels_share_a_name(const GArray *kernels, const GArray *others)
{
    FOR_VALUES (const KernelHead, head, kernels)
        FOR_VALUES (const KernelHead, other, others)
            if (g_str_equal(head->name, other->name))
                return true;
    return false;
}

bool kernels_have_statements(const GArray *kernels)
{
    FOR_VALUES (const KernelHead, head, kernels)
        if (head->has_statements)
            return true;
    return false;
}

static bool is_in_capitals(const Token *token)
{
    for (size_t i = 0; i < token->length; i++)
        if (g_ascii_islower(token->text[i]))
            return false;
    return token->kind == TOKEN_WORD && token->length > 1 && g_ascii_isupper(*token->text);
}

bool kernels_need_options(const char *text, size_t size)
{
    static const char built_in[] = "^(CLK?|CUDA|FLT|DBL|HALF|HUGE|FP|M|ATOMIC)_|_(MAX|MIN|BIT)$|^("
                                   "NULL|NAN|INFINITY|MAXFLOAT)$";
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    g_autoptr(GHashTable) used = text_table_new(NULL), declared = text_table_new(NULL);
    for (guint i = 1; i + 1 < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        if (!is_in_capitals(token))
            continue;
        const bool declares = token->in_directive || token_is(token + 1, "=") ||
                              (token[-1].kind == TOKEN_WORD && !token_is(token - 1, "return"));
        g_hash_table_add(declares ? declared : used, g_strndup(token->text, token->length));
    }
    g_autoptr(GList) names = g_hash_table_get_keys(used);
    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_contains(declared, name->data) && !text_has_match(name->data, built_in))
            return true;
    return false;
}
