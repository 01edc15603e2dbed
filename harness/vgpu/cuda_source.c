#include "vgpu/cuda_source.h"

#include <string.h>

#include "submission/tokens.h"
#include "submission/unit.h"

enum {
    MAX_TEMPLATE_TOKENS = 64, /* Of the arguments in one launch. */
};

/* Something written at the top level of the file or of a namespace. */
typedef struct {
    const Token *first, *last;
    bool is_for_device, is_function, is_constexpr, is_kernel;
} Declaration;

typedef struct {
    const char *text;
    GArray *tokens; /* Token, without directives. */
    GArray *declarations;
    GHashTable *device_words;
} Outline;

static void outline_clear(Outline *outline)
{
    g_array_unref(outline->tokens);
    g_array_unref(outline->declarations);
    g_hash_table_unref(outline->device_words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

#define FOR_DECLARATIONS(one, outline)                                                             \
    for (const Declaration *(one) = (const Declaration *)(outline).declarations->data;             \
         (one) < (const Declaration *)(outline).declarations->data + (outline).declarations->len;  \
         (one)++)

static bool is_among(const Token *token, GHashTable *words)
{
    g_autofree char *word =
        token->kind == TOKEN_WORD ? g_strndup(token->text, token->length) : NULL;
    return word && g_hash_table_contains(words, word);
}

/* CUDA's own qualifiers, and the macros that stand for them. */
static GHashTable *find_device_words(const GArray *tokens)
{
    static const char *const qualifiers[] = {"__global__", "__device__", "__constant__",
                                             "__shared__", "__managed__"};
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        g_hash_table_add(words, g_strdup(qualifiers[i]));
    const Token *token = (const Token *)tokens->data, *macro = NULL;
    for (guint i = 0; i < tokens->len; i++)
        if (token[i].starts_directive)
            macro = i + 2 < tokens->len && token_is(&token[i + 1], "define") ? &token[i + 2] : NULL;
        else if (macro && token[i].in_directive && is_among(&token[i], words))
            g_hash_table_add(words, g_strndup(macro->text, macro->length));
    return words;
}

static int nesting(const Token *token)
{
    return token->kind != TOKEN_SYMBOL   ? 0
           : strchr("({[", *token->text) ? 1
                                         : -!!strchr(")}]", *token->text);
}

/* Whether a brace here opens a namespace or an extern "C" block. */
static bool opens_scope(const Token *first, const Token *brace)
{
    return token_is(first + (first < brace && token_is(first, "inline")), "namespace") ||
           (brace == first + 2 && token_is(first, "extern") && first[1].kind == TOKEN_STRING);
}

static Declaration read_declaration(const Token *first, const Token *end, GHashTable *device_words)
{
    Declaration one = {.first = first, .last = first};
    bool has_parameters = false, is_data = false;
    int depth = 0, angles = 0;
    for (const Token *at = first; at < end; at++) {
        one.last = at;
        one.is_for_device |= is_among(at, device_words);
        if (depth == 0) {
            if (token_is(at, ";") || nesting(at) < 0 ||
                (token_is(at, "{") && opens_scope(first, at)))
                break;
            if (at == first || !token_is(at - 1, "operator"))
                angles += token_is(at, "<") - token_is(at, ">") - 2 * token_is(at, ">>");
            has_parameters |= token_is(at, "(");
            is_data |= angles <= 0 && !has_parameters &&
                       (token_is(at, "struct") || token_is(at, "class") || token_is(at, "union") ||
                        token_is(at, "enum") ||
                        (token_is(at, "=") && at > first && !token_is(at - 1, "operator")));
            one.is_constexpr |= token_is(at, "constexpr");
            /* A misspelt qualifier must stay for the compiler to name. */
            one.is_kernel |=
                g_str_has_prefix(at->text, "__global") || g_str_has_prefix(at->text, "__kernel");
            one.is_function |= token_is(at, "{") && has_parameters && !is_data;
        }
        depth += nesting(at);
        if (depth == 0 && one.is_function)
            break;
    }
    return one;
}

static Outline outline_new(const GString *source)
{
    g_autoptr(GArray) all = tokens_scan(source->str, source->len);
    Outline outline = {source->str, g_array_new(false, false, sizeof(Token)),
                       g_array_new(false, false, sizeof(Declaration)), find_device_words(all)};
    for (guint i = 0; i < all->len; i++)
        if (!g_array_index(all, Token, i).in_directive)
            g_array_append_val(outline.tokens, g_array_index(all, Token, i));
    const Token *at = (const Token *)outline.tokens->data;
    for (const Token *end = at + outline.tokens->len; at < end;) {
        const Declaration one = read_declaration(at, end, outline.device_words);
        g_array_append_val(outline.declarations, one);
        at = one.last + 1;
    }
    return outline;
}

/* Directives inside it stay, since their #endif may stand outside. */
static void drop(GString *source, const Outline *outline, const Declaration *one)
{
    for (const Token *token = one->first; token <= one->last; token++) {
        char *const start = source->str + (token->text - outline->text);
        for (char *at = start; at < start + token->length; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

/* A kernel template becomes code only where a launch such as sum<256><<<...>>> names it. */
static void keep_launched_templates(const Declaration *host, GString *uses)
{
    for (const Token *at = host->first + 1; at < host->last; at++) {
        if (!token_is(at, "<<") || !token_is(at + 1, "<") || *at[-1].text != '>')
            continue;
        const Token *name = at - 1;
        for (int angles = 0; name > host->first && at - name < MAX_TEMPLATE_TOKENS;) {
            angles += token_is(name, ">") + 2 * token_is(name, ">>") - token_is(name, "<");
            name--;
            if (!angles)
                break;
        }
        while (name - 3 > host->first && token_is(name - 1, ":") && token_is(name - 2, ":"))
            name -= 3;
        g_string_append_printf(uses, "\nvoid clgrade_use_%zu() { (void)&", uses->len);
        for (; name < at; name++)
            g_string_append_printf(uses, "%.*s%s", (int)name->length, name->text,
                                   token_is(name, ":") ? "" : " ");
        g_string_append(uses, "; }");
    }
}

/* A kernel's types can be read only from its C++ symbol, so extern "C" goes too. */
static GString *without_includes(GBytes *source)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(source, &size) ?: "";
    g_autoptr(GRegex) unwanted =
        g_regex_new("^[ \\t]*#[ \\t]*(include\\b|error " UNIT_MISSING_INCLUDE
                    ")[ \\t]*(<[^>\\n]*>|\"[^\"\\n]*\")|"
                    "\\b(extern[ \\t]*\"C)(\")",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    GString *text = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int done = 0;
    for (g_regex_match_full(unwanted, data, size, 0, 0, &match, NULL); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        g_string_append_len(text, data + done, start - done);
        g_string_append(text, data[start] == 'e' ? "extern \"C++\"" : "");
        done = end;
    }
    return g_string_append_len(text, data + done, size - done);
}

GString *cuda_source_for_device(GBytes *source)
{
    GString *text = without_includes(source);
    g_auto(Outline) outline = outline_new(text);
    g_autoptr(GString) uses = g_string_new(NULL);
    FOR_DECLARATIONS(one, outline)
    if (one->is_function && !one->is_for_device && !one->is_constexpr && !one->is_kernel) {
        keep_launched_templates(one, uses);
        drop(text, &outline, one);
    }
    return g_string_append(text, uses->str);
}

static GMatchInfo *match_errors(const char *log, const char *message)
{
    g_autofree char *pattern =
        g_strconcat("^kernel\\.cl:(\\d+):\\d+: (?:fatal )?error: ", message, NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    GMatchInfo *match = NULL;
    g_regex_match(regex, log, 0, &match);
    return match;
}

static guint matched_line(const GMatchInfo *match)
{
    g_autofree char *number = g_match_info_fetch(match, 1);
    return g_ascii_strtoull(number, NULL, 10);
}

#define UNKNOWN_NAME                                                                               \
    "(?:use of undeclared identifier|unknown type name|no (?:template|member|type) named|"         \
    "expected (?:namespace|class) name)"

static bool has_line(const Declaration *one, int line)
{
    return one->first->line <= line && line <= one->last->line;
}

/* Kernels may still need the rest of a structure whose member function is for the host. */
static bool drop_host_members(GString *source, const Outline *outline, const Declaration *type,
                              int line)
{
    bool has_dropped = false;
    const Token *at = type->first;
    while (at < type->last && !token_is(at, "{"))
        at++;
    for (at++; at < type->last;) {
        const bool is_label =
            token_is(at + 1, ":") &&
            (token_is(at, "public") || token_is(at, "private") || token_is(at, "protected"));
        const Declaration member =
            read_declaration(at, is_label ? at + 2 : type->last, outline->device_words);
        if (member.is_function && !member.is_for_device && !member.is_constexpr &&
            has_line(&member, line)) {
            drop(source, outline, &member);
            has_dropped = true;
        }
        at = member.last + 1;
    }
    return has_dropped;
}

bool cuda_source_drop_unknown(GString *source, const char *log)
{
    /* Tokens point into the text, and must not change while parts of it are dropped. */
    g_autoptr(GString) before = g_string_new_len(source->str, source->len);
    g_auto(Outline) outline = outline_new(before);
    bool has_dropped = false;
    g_autoptr(GMatchInfo) match = match_errors(log, UNKNOWN_NAME);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        const int line = matched_line(match);
        FOR_DECLARATIONS(one, outline)
        {
            if (!has_line(one, line))
                continue;
            if (!one->is_function && drop_host_members(source, &outline, one, line)) {
                has_dropped = true;
            } else if (!one->is_for_device &&
                       (!one->is_function ||
                        g_str_has_prefix(one->first->text, "void clgrade_use_"))) {
                drop(source, &outline, one);
                has_dropped = true;
            }
        }
    }
    return has_dropped;
}

char *cuda_source_lacked_name(const char *log, guint *line)
{
    static const char *const lacked[] = {
        "'\\w+(?:<.*>)?' is unavailable: clgrade cannot run (.*)",
        UNKNOWN_NAME " '(\\w+)' in (?:namespace )?'(?:std|cooperative_groups|nvcuda)",
        /* Names with two underscores are NVIDIA's, except for the usual slips and OpenCL's. */
        UNKNOWN_NAME
        " '((?!__(?:sync_?h?threads?|sync|shared|global|device|constant|kernel|local)_*')"
        "__\\w+|cub|thrust|cutlass|cute|cuda\\w*|cu[A-Z]\\w+|curand\\w*|"
        "CUDART_\\w+|nv_\\w+|tex\\dD\\w*|surf\\dD\\w*|malloc|free|clock(?:64)?|"
        "atomic[A-Z][a-zA-Z]+_(?:block|system)|h2?tanh\\w*|"
        "l?l(?:rint|round)f?|(?:frexp|modf|ldexp|scalbn|ilogb|remquo|sincos|"
        "sincospi|nan|nearbyint|rcbrt|rhypot|r?norm\\w*|erf\\w+|[jy][01n])f?|M_\\w+|"
        "u?int_(?:fast|least)\\d+_t|U?(?:INT\\d+|LONG|SHRT|S?CHAR)_(?:MAX|MIN|C))'",
        "(?:invalid|unknown) .* in (asm)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lacked); i++) {
        g_autoptr(GMatchInfo) match = match_errors(log, lacked[i]);
        if (g_match_info_matches(match)) {
            *line = matched_line(match);
            return g_match_info_fetch(match, 2);
        }
    }
    return NULL;
}

guint cuda_source_template_line(const GString *source)
{
    g_auto(Outline) outline = outline_new(source);
    FOR_DECLARATIONS(one, outline)
    if (one->is_kernel && token_is(one->first, "template"))
        return one->first->line;
    return 0;
}
