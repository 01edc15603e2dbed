#include "review/index_guard.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"

enum {
    MAX_TOKENS_AROUND = 1000, /* On each side of the line, to bound the work. */
};

/* The tokens from first up to, but without, end. */
typedef struct {
    int first, end;
} Span;

/* What is known at the access: lesser < greater, lesser <= greater, or that they are equal. */
typedef struct {
    Span lesser;
    bool is_loose;
    int line;
} Bound;

typedef struct {
    const Token *tokens;
    int count, access;
    GArray *bounds; /* The nearest condition's come first. */
} Code;

/* Whether the token is one of the words, each of which has a space before and after it. */
static bool is_among(const Code *code, int at, const char *words)
{
    if (at < 0 || at >= code->count)
        return false;
    g_autofree char *word =
        g_strdup_printf(" %.*s ", (int)code->tokens[at].length, code->tokens[at].text);
    return strstr(words, word);
}

/* Walks forwards or backwards, over whole brackets, to the first of the stops or to a bracket that
 * encloses the start. */
static int walk_to(const Code *code, int at, int step, const char *stops)
{
    for (int depth = 0; at >= 0 && at < code->count; at += step) {
        if (!depth && is_among(code, at, stops))
            break;
        const Token *token = &code->tokens[at];
        if (token->kind == TOKEN_SYMBOL)
            depth += step * (!!strchr("([{", *token->text) - !!strchr(")]}", *token->text));
        if (depth < 0)
            break;
    }
    return at;
}

static Span inside(const Code *code, int bracket)
{
    return (Span){bracket + 1, walk_to(code, bracket + 1, 1, "")};
}

static bool has_access(const Code *code, Span span)
{
    return span.first <= code->access && code->access < span.end;
}

/* Its end is its last ";" or "}". */
static Span statement(const Code *code, int first)
{
    const int end = walk_to(code, first, 1, " ; { ");
    return (Span){first, is_among(code, end, " { ") ? inside(code, end).end : end};
}

static bool always_leaves(const Code *code, Span body)
{
    const int first = body.first + is_among(code, body.first, " { ");
    const int jump = walk_to(code, first, 1, " return continue break if ");
    return jump < body.end && !is_among(code, jump, " if ");
}

static char *text_of(const Code *code, int at)
{
    return g_strndup(code->tokens[at].text, code->tokens[at].length);
}

static bool has_name(const Code *code, GHashTable *names, int at)
{
    g_autofree char *name = text_of(code, at);
    return g_hash_table_contains(names, name);
}

/* Those that are subtracted are left out, since an upper bound on them does not limit the sum. */
static void add_names(const Code *code, Span span, GHashTable *names)
{
    for (int at = span.first; at < span.end; at++)
        if (code->tokens[at].kind == TOKEN_WORD && !is_among(code, at - 1, " - "))
            g_hash_table_add(names, text_of(code, at));
}

/* Adds the names that the expression is computed from. Returns whether it changes from one
 * work-item, or one turn of a loop, to the next. */
static bool trace(const Code *code, Span expression, GHashTable *names)
{
    add_names(code, expression, names);
    bool varies = false;
    for (int at = code->access; at >= 0; at--) {
        if (!has_name(code, names, at))
            continue;
        varies |= is_among(code, at + 1, " ++ += ") || is_among(code, at - 1, " ++ ");
        if (is_among(code, at + 1, " = += "))
            add_names(code, (Span){at + 2, walk_to(code, at + 2, 1, " ; , ")}, names);
    }
    return varies || g_hash_table_contains(names, "get_global_id") ||
           g_hash_table_contains(names, "get_local_id") ||
           g_hash_table_contains(names, "get_group_id") ||
           g_hash_table_contains(names, "threadIdx") || g_hash_table_contains(names, "blockIdx");
}

static bool ends_with_one(const Code *code, Span span, const char *sign)
{
    return is_among(code, span.end - 2, sign) && is_among(code, span.end - 1, " 1 1u 1U ");
}

static void add_bounds(Code *code, Span condition, bool holds)
{
    static const char stops[] = " && || ; , ? : = ";
    for (int at = condition.first; at < MIN(condition.end, code->access); at++) {
        if (is_among(code, at, " ! "))
            return;
        const bool is_equal = is_among(code, at, holds ? " == " : " != ");
        if (!is_equal && !is_among(code, at, " < <= > >= "))
            continue;
        const Span left = {walk_to(code, at - 1, -1, stops) + 1, at};
        const Span right = {at + 1, walk_to(code, at + 1, 1, stops)};
        const bool rises = is_equal || is_among(code, at, " < <= ") == holds;
        const Span greater = rises ? right : left;
        const bool is_loose = is_among(code, at, " <= >= ") == holds
                                  ? !ends_with_one(code, greater, " - ")
                                  : ends_with_one(code, greater, " + ");
        const Bound bound = {rises ? left : right, is_loose && !is_equal, code->tokens[at].line};
        g_array_append_val(code->bounds, bound);
    }
}

static void add_statement_bounds(Code *code, int keyword)
{
    const Span condition = inside(code, keyword + 1), body = statement(code, condition.end + 1);
    if (has_access(code, (Span){condition.first, body.end}))
        add_bounds(code, condition, true);
    else if (is_among(code, keyword, " if ") &&
             (always_leaves(code, body) || (is_among(code, body.end + 1, " else ") &&
                                            has_access(code, statement(code, body.end + 2)))))
        add_bounds(code, condition, false);
}

/* Goes back from the access, past the blocks that have ended before it. */
static void collect_bounds(Code *code)
{
    for (int at = code->access; at >= 0; at--)
        if (is_among(code, at, " } "))
            at = walk_to(code, at - 1, -1, "");
        else if (is_among(code, at, " if for while "))
            add_statement_bounds(code, at);
        else if (is_among(code, at, " ? ") && walk_to(code, at, 1, " ; , ") > code->access)
            add_bounds(code, (Span){walk_to(code, at - 1, -1, " ; , = ") + 1, at},
                       walk_to(code, at, 1, " : ") > code->access);
}

static bool mentions(const Code *code, Span span, GHashTable *names)
{
    for (int at = span.first; at < span.end; at++)
        if (has_name(code, names, at))
            return true;
    return false;
}

/* Whether another bound keeps the same variable from its limit. */
static bool is_tightened(const Code *code, const Bound *loose)
{
    g_autoptr(GHashTable) names = text_table_new(NULL);
    add_names(code, loose->lesser, names);
    FOR_VALUES (const Bound, other, code->bounds)
        if (!other->is_loose && mentions(code, other->lesser, names))
            return true;
    return false;
}

static bool has_unbounded_id(const Code *code, GHashTable *sources, GHashTable *bounded)
{
    for (int at = 0; at < code->access; at++)
        if (is_among(code, at + 1, " = ") && is_among(code, at + 2, " get_global_id ") &&
            has_name(code, sources, at) && !has_name(code, bounded, at))
            return true;
    return false;
}

static IndexGuard guard_of_access(Code *code)
{
    g_autoptr(GHashTable) sources = text_table_new(NULL);
    if (!trace(code, inside(code, code->access + 1), sources))
        return (IndexGuard){GUARD_UNKNOWN, 0};
    g_autoptr(GArray) bounds = code->bounds = g_array_new(false, false, sizeof(Bound));
    collect_bounds(code);
    g_autoptr(GHashTable) bounded = text_table_new(NULL);
    FOR_VALUES (const Bound, bound, bounds) {
        g_autoptr(GHashTable) names = text_table_new(NULL);
        if (!mentions(code, bound->lesser, sources) || !trace(code, bound->lesser, names))
            continue;
        if (bound->is_loose && !is_tightened(code, bound))
            return (IndexGuard){GUARD_LOOSE, bound->line};
        trace(code, bound->lesser, bounded);
    }
    const bool is_tight = g_hash_table_size(bounded) && !has_unbounded_id(code, sources, bounded);
    return (IndexGuard){is_tight ? GUARD_TIGHT : GUARD_MISSING, 0};
}

IndexGuard index_guard_find(const char *text, size_t size, int line, const char *array)
{
    g_autoptr(GArray) all = tokens_scan(text, size);
    const Token *tokens = (const Token *)all->data;
    for (int at = 0; at + 1 < (int)all->len; at++) {
        if (tokens[at].line != line || !token_is(&tokens[at], array) ||
            !token_is(&tokens[at + 1], "["))
            continue;
        const int first = MAX(at - MAX_TOKENS_AROUND, 0);
        const int end = MIN(at + MAX_TOKENS_AROUND, (int)all->len);
        return guard_of_access(&(Code){tokens + first, end - first, at - first, NULL});
    }
    return (IndexGuard){GUARD_UNKNOWN, 0};
}
