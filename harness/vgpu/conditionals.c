#include "vgpu/conditionals.h"

#include <string.h>

#include "submission/tokens.h"

/* A directive that starts or ends a branch, from its "#" to the end of its last token. */
typedef struct {
    size_t start, end;
    int last_line;
} Directive;

struct Conditionals {
    GString *text;
    GArray *directives;
    char *prefix; /* A hash of the source, so that the source cannot name the functions. */
};

static size_t splice_length(const char *at, const char *end)
{
    const char *after = at + 1;
    while (after < end && *after && strchr(" \t\f\v", *after))
        after++;
    return *at == '\\' && after < end && *after == '\n' ? after + 1 - at : 0;
}

/* Leaves out splices, moving their line ends to the end of the joined line. */
static GString *join_lines(const char *text, size_t size)
{
    GString *joined = g_string_sized_new(size);
    size_t owed = 0;
    for (const char *at = text, *end = text + size; at < end;) {
        const size_t splice = *at == '\\' ? splice_length(at, end) : 0;
        if (splice) {
            owed++;
            at += splice;
            continue;
        }
        /* What is left must not make a new splice. */
        if (*at == '\n' && owed && joined->len && joined->str[joined->len - 1] == '\\')
            g_string_append(joined, "/**/");
        for (g_string_append_c(joined, *at); *at == '\n' && owed; owed--)
            g_string_append_c(joined, '\n');
        at++;
    }
    return joined;
}

/* Takes out what would hide a directive from our scanner but not from a compiler: splices,
 * trigraphs, and the NULs and unusual spaces that clang skips. */
static GString *simplify(GBytes *source)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(source, &size);
    GString *text = join_lines(data ?: "", size);
    for (char *at = text->str, *end = at + text->len; at < end; at++) {
        const gunichar wide = (guchar)*at >= 0x80 ? g_utf8_get_char_validated(at, end - at) : 0;
        if (wide && wide <= 0x3000 && (g_unichar_isspace(wide) || wide == 0x85 || wide == 0x180E))
            memset(at, ' ', g_utf8_next_char(at) - at);
        if (!*at || (at[0] == '?' && at[1] == '?' && at[2] && strchr("=/'()!<>-", at[2])))
            *at = ' ';
    }
    return text;
}

static bool is_conditional(const Token *name)
{
    static const char *const names[] = {"if",      "ifdef",    "ifndef", "elif",
                                        "elifdef", "elifndef", "else",   "endif"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (token_is(name, names[i]))
            return true;
    return false;
}

Conditionals *conditionals_new(GBytes *source)
{
    Conditionals *conditionals = g_new(Conditionals, 1);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, source);
    *conditionals = (Conditionals){simplify(source), g_array_new(false, false, sizeof(Directive)),
                                   g_strdup_printf("clgrade_%.32s_", hash)};
    const char *text = conditionals->text->str;
    g_autoptr(GArray) tokens = tokens_scan(text, conditionals->text->len);
    const Token *token = (const Token *)tokens->data;
    for (guint first = 0; first + 1 < tokens->len; first++) {
        guint last = first;
        while (token[first].starts_directive && last + 1 < tokens->len &&
               token[last + 1].in_directive && !token[last + 1].starts_directive)
            last++;
        if (last > first && is_conditional(&token[first + 1]))
            g_array_append_vals(conditionals->directives,
                                &(Directive){token[first].text - text,
                                             token[last].text + token[last].length - text,
                                             token[last].line},
                                1);
        first = last;
    }
    return conditionals;
}

GString *conditionals_marked_source(const Conditionals *conditionals, const char *qualifiers)
{
    GString *marked = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < conditionals->directives->len; i++) {
        const Directive *directive = &g_array_index(conditionals->directives, Directive, i);
        g_string_append_len(marked, conditionals->text->str + done, directive->end - done);
        g_string_append_printf(marked, "\n#define %s%u_taken\n#line %d\n", conditionals->prefix, i,
                               directive->last_line);
        done = directive->end;
    }
    g_string_append_len(marked, conditionals->text->str + done, conditionals->text->len - done);
    for (guint i = 0; i < conditionals->directives->len; i++)
        g_string_append_printf(marked,
                               "\n#ifdef %1$s%2$u_taken\n%3$s void %1$s%2$u(void) {}\n#endif\n",
                               conditionals->prefix, i, qualifiers);
    return marked;
}

static void append_part(GString *to, const GString *text, size_t start, size_t end, bool is_kept)
{
    for (size_t at = start; at < end; at++)
        if (is_kept || text->str[at] == '\n')
            g_string_append_c(to, text->str[at]);
}

GBytes *conditionals_resolve(const Conditionals *conditionals,
                             bool (*is_defined)(const char *function, void *context), void *context)
{
    GString *resolved = g_string_new(NULL);
    size_t done = 0;
    bool is_taken = true;
    for (guint i = 0; i < conditionals->directives->len; i++) {
        const Directive *directive = &g_array_index(conditionals->directives, Directive, i);
        append_part(resolved, conditionals->text, done, directive->start, is_taken);
        append_part(resolved, conditionals->text, directive->start, directive->end, false);
        g_autofree char *function = g_strdup_printf("%s%u", conditionals->prefix, i);
        is_taken = is_defined(function, context);
        done = directive->end;
    }
    append_part(resolved, conditionals->text, done, conditionals->text->len, is_taken);
    return g_string_free_to_bytes(resolved);
}

void conditionals_free(Conditionals *conditionals)
{
    g_string_free(conditionals->text, true);
    g_array_unref(conditionals->directives);
    g_free(conditionals->prefix);
    g_free(conditionals);
}
