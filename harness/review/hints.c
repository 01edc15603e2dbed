#include "review/hints.h"

#include <string.h>

#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"

enum {
    MAX_NAME = 64
};

/* The first pattern found in the compiler's message gives the hint. */
static const struct {
    const char *pattern, *hint;
} by_message[] = {
    {"conflict marker",
     N_("A merge was left unfinished here. Keep the version that you want and delete the lines "
        "`<<<<<<<`, `=======` and `>>>>>>>`.")},
    {"pointer arguments to kernel functions|kernel parameter cannot be declared as a pointer",
     N_("A kernel's arrays live in the device's memory, and their type must say so: write "
        "`__global` before it, as in `__global const float *a`.")},
    {"changes address space of pointer",
     N_("A pointer with no qualifier points to private memory. Repeat `__global` or `__local` "
        "wherever the pointer is copied, in a helper function's parameters too.")},
    {"parameter may not be qualified with an address space",
     N_("`__global` is for pointers only. Pass a number as plain `unsigned int n`; if this is an "
        "array, its `*` is missing.")},
    {"variadic arguments are not allowed|requires a named (argument|parameter) before '\\.\\.\\.'",
     N_("The `...` is a placeholder: replace it with the kernel's arguments from the statement.")},
    {"kernel must have void return type",
     N_("A kernel returns nothing: declare it `__kernel void` and write the result to a buffer.")},
    {"variable length arrays are not supported",
     N_("An array's size must be known at compile time. Use a `#define` for it, not a variable or "
        "`get_local_size`.")},
    {"cannot be declared in local address space|local address space can only be declared",
     N_("Declare a `__local` array at the top level of the kernel's body, and pass it to helper "
        "functions as a pointer.")},
    {"program scope variable must reside",
     N_("A value outside any function must be `__constant`, or a `#define`.")},
    {"call to '(_cl_)?atom(ic)?_",
     N_("Atomics take a `__global` or `__local` pointer to `int` or `unsigned int`. Check the "
        "type and the `&`; there is no atomic addition of floats.")},
    {"call to '(_cl_)?(min|max|clamp)' is ambiguous",
     N_("The arguments must have one type. Cast one of them: `get_global_id` gives `size_t`, and "
        "a plain number is `int`.")},
    {"subscripted value is not an array", N_("A buffer has one dimension, with the rows one after "
                                             "another: write `a[y * width + x]`, not "
                                             "`a[y][x]`.")},
    {"read-only variable is not assignable",
     N_("This array is declared `const`. Inputs should be, but the output must not.")},
};

static const struct {
    const char *written, *meant;
} other_spellings[] = {
    {"threadIdx", "get_local_id(0)"},
    {"blockIdx", "get_group_id(0)"},
    {"blockDim", "get_local_size(0)"},
    {"gridDim", "get_num_groups(0)"},
    {"__global__", "__kernel"},
    {"__shared__", "__local"},
    {"__syncthreads", "barrier(CLK_LOCAL_MEM_FENCE)"},
    {"atomicAdd", "atomic_add"},
    {"sqrtf", "sqrt"},
    {"fabsf", "fabs"},
    {"logf", "log"},
    {"expf", "exp"},
    {"uint32_t", "uint"},
    {"uint64_t", "ulong"},
    {"int32_t", "int"},
    {"int64_t", "long"},
};

static const char cxx_words[] =
    " std static_cast reinterpret_cast nullptr constexpr template namespace ";

static bool is_cyrillic(gunichar character)
{
    return g_unichar_get_script(character) == G_UNICODE_SCRIPT_CYRILLIC;
}

/* A name wholly of foreign letters compiles, so this is asked only about a line that did not. */
static const char *foreign_character_hint(const Token *token)
{
    if (!g_utf8_validate_len(token->text, token->length, NULL))
        return _("This line has a letter that is not Latin, outside a comment. Retype "
                 "it with the English keyboard layout.");
    for (const char *at = token->text; at < token->text + token->length;
         at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (character < 0x80)
            continue;
        if (!is_cyrillic(character))
            return text_intern_printf(
                _("This line has the character U+%04X, which usually comes "
                  "with text pasted from a slide or a chat. Retype the line."),
                character);
        g_autofree char *word = g_strndup(token->text, token->length);
        g_autofree char *name = text_shorten(word, MAX_NAME);
        g_autofree char *letter = g_utf8_substring(at, 0, 1);
        return text_intern_printf(
            _("The letter `%s` in `%s` is Cyrillic (U+%04X), however Latin it "
              "may look. Retype the name with the English keyboard layout."),
            letter, name, character);
    }
    return NULL;
}

const char *hint_opencl_spelling(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_spellings); i++)
        if (g_str_equal(word, other_spellings[i].written))
            return other_spellings[i].meant;
    return NULL;
}

static const char *word_hint(const Token *token)
{
    g_autofree char *word = g_strndup(token->text, token->length);
    const char *meant = hint_opencl_spelling(word);
    return meant ? text_intern_printf(_("OpenCL has no `%s`: write `%s`."), word, meant)
                 : foreign_character_hint(token);
}

static bool is_quoted_in(const char *message, const Token *token)
{
    g_autofree char *quoted = g_strdup_printf("'%.*s'", (int)token->length, token->text);
    return strstr(message, quoted);
}

static bool is_defined_later(const GArray *tokens, const Token *name)
{
    FOR_VALUES (const Token, token, tokens)
        if (token > name && token->depth == 0 && token->length == name->length &&
            memcmp(token->text, name->text, name->length) == 0 && token_is(token + 1, "("))
            return true;
    return false;
}

static const char *undeclared_hint(const GArray *tokens, const Token *token)
{
    bool is_constant = token->length > 1;
    for (size_t i = 0; i < token->length; i++)
        is_constant &= !g_ascii_islower(token->text[i]);
    if (is_constant)
        return _("If your host program passes this constant with `-D`, also give it a "
                 "default in the kernel file, between `#ifndef` and `#endif`.");
    if (is_defined_later(tokens, token))
        return _("A function must stand above its first use: move it up.");
    /* The declaration may be the one with the wrong letter. */
    for (const Token *other = token; other-- > (const Token *)tokens->data;) {
        const char *hint = other->kind == TOKEN_WORD ? foreign_character_hint(other) : NULL;
        if (hint && g_utf8_validate_len(other->text, other->length, NULL) &&
            g_utf8_strlen(other->text, other->length) == (long)token->length)
            return hint;
    }
    return NULL;
}

static const char *line_hint(const GArray *tokens, int line, const char *message)
{
    /* A stray character often shows only as a syntax error. */
    const bool is_about_characters = text_has_match(message, "expected|UTF-8|non-ASCII|character");
    /* Looking back from every use of the name would take quadratic time on a long line. */
    bool may_look_back = strstr(message, "undeclared identifier");
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        if (token->line != line || token->kind == TOKEN_STRING)
            continue;
        if (token_is_among(token, cxx_words))
            return _("Kernels are written in OpenCL C, not C++: there are no templates, "
                     "references or `std::`, and `min`, `max` and `sqrt` are built in.");
        if (i + 2 < tokens->len && token->length > 4 && memcmp(token->text, "get_", 4) == 0 &&
            token_is(token + 2, ")") && strstr(message, "too few arguments"))
            return _("Name the dimension, as in `get_global_id(0)`.");
        const bool is_named = token->kind == TOKEN_WORD && is_quoted_in(message, token);
        const char *hint = is_named || is_about_characters ? word_hint(token) : NULL;
        if (!hint && is_named && may_look_back) {
            hint = undeclared_hint(tokens, token);
            may_look_back = false;
        }
        if (hint)
            return hint;
    }
    return NULL;
}

const char *hint_for_build_error(const Unit *unit, int line, const char *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(by_message); i++)
        if (text_has_match(message, by_message[i].pattern))
            return _(by_message[i].hint);
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    return line_hint(tokens, line, message);
}

const char *hint_for_characters(const Unit *unit, int line)
{
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    const char *hint = NULL;
    FOR_VALUES (const Token, token, tokens)
        if (!hint && token->line == line && token->kind != TOKEN_STRING)
            hint = foreign_character_hint(token);
    return hint;
}

/* The line of the first call of function, with that argument unless it is NULL; else zero. */
static int call_line(const GArray *tokens, const char *function, const char *argument)
{
    const Token *token = (const Token *)tokens->data;
    for (guint i = 0; i + 2 < tokens->len; i++)
        if (token_is(&token[i], function) &&
            (!argument || token[i + 2].kind != TOKEN_NUMBER || *token[i + 2].text == *argument))
            return token[i].line;
    return 0;
}

static const char *index_hint(const GArray *tokens, int *line)
{
    const int global = call_line(tokens, "get_global_id", NULL);
    const int local = call_line(tokens, "get_local_id", NULL);
    const int group = call_line(tokens, "get_group_id", NULL);
    *line = global ? global : MAX(local, group);
    if (!*line && (*line = call_line(tokens, "get_global_size", NULL)))
        return _("`get_global_size` is the number of work-items, the same for all of "
                 "them. The index of one is `get_global_id(0)`.");
    if (local && !global && !group)
        return _("`get_local_id` starts again from 0 in every work-group, so all groups "
                 "work on the same few elements. The index in the whole array is "
                 "`get_global_id(0)`.");
    if (group && !global && !local)
        return _("`get_group_id` is the same for a whole work-group. The index of one "
                 "work-item is `get_global_id(0)`.");
    if (global && !local && !group && !call_line(tokens, "get_global_id", "0"))
        return _("Dimensions are counted from 0, and the first is never asked for. In a "
                 "one-dimensional launch the index is `get_global_id(0)`.");
    return NULL;
}

/* The line that adds to the array, when no other use in a function's body could have set it. */
static int accumulation_line(const GArray *tokens, const char *array)
{
    const Token *token = (const Token *)tokens->data;
    int line = 0;
    for (guint i = 0; i < tokens->len; i++) {
        if (token[i].depth <= 0 || i < 2 || !token_is(&token[i], array))
            continue;
        const bool is_atomic = token_is(&token[i - 2], "atomic_add");
        while (i + 1 < tokens->len && !token_is_among(&token[i], " += = ; "))
            i++;
        if (!is_atomic && !token_is(&token[i], "+="))
            return 0;
        line = token[i].line;
    }
    return line;
}

const char *hint_for_wrong_answer(const Unit *unit, const char *unset_output, int *line)
{
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    const char *hint = index_hint(tokens, line);
    if (!hint && unset_output && (*line = accumulation_line(tokens, unset_output)))
        return text_intern_printf(
            _("`%s` starts as garbage, not as zeros, and this line adds to it. "
              "Assign to it, or clear it first."),
            unset_output);
    return hint;
}
