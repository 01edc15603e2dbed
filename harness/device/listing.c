#include "device/listing.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

#define IR_NAME "(?:[\\w.$-]++|\"[^\"\\n]*+\")"

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static char *replace(char *taken_text, const char *pattern, const char *replacement)
{
    g_autofree char *text = taken_text;
    g_autoptr(GRegex) regex = compile(pattern);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL) ?: g_steal_pointer(&text);
}

typedef struct {
    GHashTable *globals, *locals; /* Name -> its number, from 1. */
} Names;

static guint number_of(GHashTable *table, const char *name)
{
    if (!g_hash_table_contains(table, name))
        g_hash_table_insert(table, g_strdup(name), GUINT_TO_POINTER(g_hash_table_size(table) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name));
}

/* Numbers what declarations captures, and lets rename rewrite each of the uses. */
static char *rename_all(char *taken_text, const char *declarations, const char *uses,
                        GRegexEvalCallback rename)
{
    g_autofree char *text = taken_text;
    g_autoptr(GHashTable) globals = text_table_new(NULL);
    g_autoptr(GHashTable) locals = text_table_new(NULL);
    g_autoptr(GRegex) declaration = compile(declarations);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(declaration, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        number_of(globals, name);
    }
    g_autoptr(GRegex) use = compile(uses);
    return g_regex_replace_eval(use, text, -1, 0, 0, rename, &(Names){globals, locals}, NULL)
               ?: g_steal_pointer(&text);
}

static gboolean rename_in_ir(const GMatchInfo *match, GString *out, void *user_data)
{
    Names *names = user_data;
    g_autofree char *word = g_match_info_fetch(match, 0);
    if (g_str_has_prefix(word, "%struct.") || g_str_has_prefix(word, "%union.")) {
        g_string_append_printf(out, "%%type%u", number_of(names->globals, word));
    } else if (*word == '%') {
        g_string_append_printf(out, "%%%u", number_of(names->locals, word + 1));
    } else if (g_str_has_suffix(word, ":")) {
        word[strlen(word) - 1] = '\0';
        g_string_append_printf(out, "%%%u:", number_of(names->locals, word));
    } else if (g_hash_table_contains(names->globals, word)) {
        g_string_append_printf(out, "@symbol%u", number_of(names->globals, word));
    } else {
        if (g_str_equal(word, "define"))
            g_hash_table_remove_all(names->locals);
        g_string_append(out, word);
    }
    return false;
}

char *listing_from_ir(const char *ir)
{
    /* The library's functions follow from their names. */
    char *text =
        replace(g_strdup(ir),
                "^define [^@\\n]*+@(?:_Z\\d|_cl_|_+pocl_|__printf).*+\\n(?:(?!}).*+\\n)*+}\\n", "");
    /* Of the metadata only hints for loops change the code. */
    text = replace(text, "^![0-9]++ = (.*\"llvm\\.loop.*)", "hint \\1");
    text = replace(
        text, "^(?:[;!]|source_filename|target |attributes |declare |@\\S++ = external).*", "");
    text =
        replace(text, " ++; preds = .*|,? !(?:tbaa|dbg|kernel_arg)\\S*+ ![0-9]++| [!#][0-9]++", "");
    text = replace(text, "\\A\\n++|(?<=\\n)\\n++", "");
    return rename_all(text, "^(?:define (?![^@\\n]*spir_kernel)[^@\\n]*+)?(@" IR_NAME ")",
                      "c\"[^\"\\n]*+\"|[%@]" IR_NAME "|^" IR_NAME ":|^define", rename_in_ir);
}

static gboolean rename_in_ptx(const GMatchInfo *match, GString *out, void *user_data)
{
    const Names *names = user_data;
    g_autofree char *word = g_match_info_fetch(match, 0);
    const char *suffix = g_strrstr(word, "_param_") ?: word + strlen(word);
    g_autofree char *name = g_strndup(word, suffix - word);
    if (g_hash_table_contains(names->globals, name))
        g_string_append_printf(out, "symbol%u%s", number_of(names->globals, name), suffix);
    else
        g_string_append(out, word);
    return false;
}

char *listing_from_ptx(const char *ptx)
{
    char *text = replace(g_strdup(ptx), "//.*|^[ \\t]*+\\.(?:loc|file)\\s.*", "");
    text = replace(replace(text, "[ \\t]++$", ""), "\\A\\n++|(?<=\\n)\\n++", "");
    text = replace(text, "[ \\t]++", " ");
    return rename_all(text,
                      "^ ?(?:\\.visible )?\\.(?:shared|const|global|func) "
                      "(?:\\.align [0-9]++ |\\.\\w++ |\\([^)\\n]*+\\) )*+([\\w$]++)",
                      "(?<![\\w$%.])[A-Za-z_$][\\w$]*+(?!\\.)", rename_in_ptx);
}
