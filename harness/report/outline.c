#include "report/outline.h"

#include <string.h>

#include "base/list.h"
#include "submission/tokens.h"
#include "submission/unit.h"

#define NAME_BIT 0x80000000u

typedef struct {
    GArray *items;
    GHashTable *names; /* Hash of a word -> its item. */
    guint name_count;
} Outline;

/* FNV-1a. */
static OutlineItem hash_of(const char *text, size_t length)
{
    guint32 hash = 2166136261u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (guchar)text[i]) * 16777619u;
    return hash & ~NAME_BIT;
}

/* "__global" and "global" are one word. */
static OutlineItem hash_of_token(const Token *token)
{
    const size_t skip = token->length > 2 && memcmp(token->text, "__", 2) == 0 ? 2 : 0;
    return hash_of(token->text + skip, token->length - skip);
}

static void add_word(GHashTable *set, const char *word, const char *suffix)
{
    g_autofree char *whole = g_strconcat(word, suffix, NULL);
    g_hash_table_add(set, GUINT_TO_POINTER(hash_of(whole, strlen(whole))));
}

static GHashTable *new_keyword_set(void)
{
    g_auto(GStrv) words = g_strsplit(
        "auto bool break case const constant continue default define defined do elif else endif "
        "enum extern false for global goto if ifdef ifndef inline int32_t int64_t kernel local "
        "pragma private ptrdiff_t register restrict return signed size_t sizeof static struct "
        "switch true typedef uint32_t uint64_t undef union unroll unsigned void volatile while "
        "CLK_GLOBAL_MEM_FENCE CLK_LOCAL_MEM_FENCE FLT_MAX INFINITY INT_MAX NAN NULL UINT_MAX",
        " ", 0);
    g_auto(GStrv) types =
        g_strsplit("char uchar short ushort int uint long ulong half float double", " ", 0);
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    GHashTable *set = g_hash_table_new(NULL, NULL);
    for (char **word = words; *word; word++)
        add_word(set, *word, "");
    for (char **type = types; *type; type++)
        for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
            add_word(set, *type, widths[i]);
    return set;
}

static bool is_keyword(OutlineItem hash)
{
    static GHashTable *keywords;
    if (g_once_init_enter(&keywords))
        g_once_init_leave(&keywords, new_keyword_set());
    return g_hash_table_contains(keywords, GUINT_TO_POINTER(hash));
}

/* A word that is called without having been defined is a built-in function, and keeps its hash. */
static OutlineItem item_for_word(Outline *outline, OutlineItem hash, bool may_be_built_in)
{
    if (is_keyword(hash))
        return hash;
    void *known = g_hash_table_lookup(outline->names, GUINT_TO_POINTER(hash));
    if (known)
        return GPOINTER_TO_UINT(known);
    if (may_be_built_in)
        return hash;
    const OutlineItem item = NAME_BIT | outline->name_count++;
    g_hash_table_insert(outline->names, GUINT_TO_POINTER(hash), GUINT_TO_POINTER(item));
    return item;
}

static void add_file(Outline *outline, GBytes *bytes)
{
    g_autoptr(GArray) tokens = tokens_of_bytes(bytes);
    bool is_layout = false;
    int depth = 0;
    FOR_VALUES (const Token, token, tokens) {
        const Token *next = token + 1;
        if (token->starts_directive)
            is_layout = token_is_among(next, " line include ");
        if (token->in_directive && is_layout)
            continue;
        OutlineItem item = hash_of_token(token);
        if (token->kind == TOKEN_WORD) {
            const bool is_definition =
                token->in_directive ? token_is(token - 1, "define") : depth == 0;
            item = item_for_word(outline, item, !is_definition && token_is(next, "("));
        } else if (!token->in_directive) {
            depth += token_is(token, "{") - token_is(token, "}");
        }
        g_array_append_val(outline->items, item);
    }
}

GBytes *outline_of(GBytes *const *files, size_t count)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Outline outline = {g_array_new(false, false, sizeof(OutlineItem)), names, 0};
    /* Included files are listed after the kernel, and define what it uses. */
    for (size_t i = count; i-- > 0;)
        add_file(&outline, files[i]);
    const size_t size = outline.items->len * sizeof(OutlineItem);
    return g_bytes_new_take(g_array_free(outline.items, false), size);
}

GBytes *outline_of_files(const GPtrArray *files)
{
    const size_t count = files ? files->len : 0;
    g_autofree GBytes **contents = g_new(GBytes *, count);
    for (size_t i = 0; i < count; i++)
        contents[i] = ((const SourceFile *)files->pdata[i])->bytes;
    return outline_of(contents, count);
}

bool outline_is_name(OutlineItem item)
{
    return item & NAME_BIT;
}
