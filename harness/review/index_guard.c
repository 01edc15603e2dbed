#include "review/index_guard.h"

#include "base/list.h"
#include "base/text.h"
#include "review/syntax.h"

enum {
    MAX_TOKENS_AROUND = 1000, /* On each side of the line, to bound the work. */
};

/* What is known at the access: lesser < greater, lesser <= greater, or that they are equal. */
typedef struct {
    Span lesser;
    bool is_loose;
    int line;
} Bound;

typedef struct {
    const Syntax *syntax;
    int access;
    GArray *bounds; /* The nearest condition's come first. */
} Code;

/* Its end is its last ";" or "}". */
static Span statement(const Code *code, int first)
{
    const int end = syntax_walk(code->syntax, first, 1, " ; { ");
    return (Span){first,
                  syntax_is(code->syntax, end, " { ") ? syntax_inside(code->syntax, end).end : end};
}

static bool always_leaves(const Code *code, Span body)
{
    const int first = body.first + syntax_is(code->syntax, body.first, " { ");
    const int jump = syntax_walk(code->syntax, first, 1, " return continue break if ");
    return jump < body.end && !syntax_is(code->syntax, jump, " if ");
}

static char *text_of(const Code *code, int at)
{
    return g_strndup(code->syntax->tokens[at].text, code->syntax->tokens[at].length);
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
        if (code->syntax->tokens[at].kind == TOKEN_WORD && !syntax_is(code->syntax, at - 1, " - "))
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
        varies |=
            syntax_is(code->syntax, at + 1, " ++ += ") || syntax_is(code->syntax, at - 1, " ++ ");
        if (syntax_is(code->syntax, at + 1, " = += "))
            add_names(code, (Span){at + 2, syntax_walk(code->syntax, at + 2, 1, " ; , ")}, names);
    }
    return varies || g_hash_table_contains(names, "get_global_id") ||
           g_hash_table_contains(names, "get_local_id") ||
           g_hash_table_contains(names, "get_group_id") ||
           g_hash_table_contains(names, "threadIdx") || g_hash_table_contains(names, "blockIdx");
}

static bool ends_with_one(const Code *code, Span span, const char *sign)
{
    return syntax_is(code->syntax, span.end - 2, sign) &&
           syntax_is(code->syntax, span.end - 1, " 1 1u 1U ");
}

static void add_bounds(Code *code, Span condition, bool holds)
{
    static const char stops[] = " && || ; , ? : = ";
    for (int at = condition.first; at < MIN(condition.end, code->access); at++) {
        if (syntax_is(code->syntax, at, " ! "))
            return;
        const bool is_equal = syntax_is(code->syntax, at, holds ? " == " : " != ");
        if (!is_equal && !syntax_is(code->syntax, at, " < <= > >= "))
            continue;
        const Span left = {syntax_walk(code->syntax, at - 1, -1, stops) + 1, at};
        const Span right = {at + 1, syntax_walk(code->syntax, at + 1, 1, stops)};
        const bool rises = is_equal || syntax_is(code->syntax, at, " < <= ") == holds;
        const Span greater = rises ? right : left;
        const bool is_loose = syntax_is(code->syntax, at, " <= >= ") == holds
                                  ? !ends_with_one(code, greater, " - ")
                                  : ends_with_one(code, greater, " + ");
        const Bound bound = {rises ? left : right, is_loose && !is_equal,
                             code->syntax->tokens[at].line};
        g_array_append_val(code->bounds, bound);
    }
}

static void add_statement_bounds(Code *code, int keyword)
{
    const Span condition = syntax_inside(code->syntax, keyword + 1),
               body = statement(code, condition.end + 1);
    if (span_has((Span){condition.first, body.end}, code->access))
        add_bounds(code, condition, true);
    else if (syntax_is(code->syntax, keyword, " if ") &&
             (always_leaves(code, body) || (syntax_is(code->syntax, body.end + 1, " else ") &&
                                            span_has(statement(code, body.end + 2), code->access))))
        add_bounds(code, condition, false);
}

/* Goes back from the access, past the blocks that have ended before it. */
static void collect_bounds(Code *code)
{
    for (int at = code->access; at >= 0; at--)
        if (syntax_is(code->syntax, at, " } "))
            at = syntax_walk(code->syntax, at - 1, -1, "");
        else if (syntax_is(code->syntax, at, " if for while "))
            add_statement_bounds(code, at);
        else if (syntax_is(code->syntax, at, " ? ") &&
                 syntax_walk(code->syntax, at, 1, " ; , ") > code->access)
            add_bounds(code, (Span){syntax_walk(code->syntax, at - 1, -1, " ; , = ") + 1, at},
                       syntax_walk(code->syntax, at, 1, " : ") > code->access);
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
        if (syntax_is(code->syntax, at + 1, " = ") &&
            syntax_is(code->syntax, at + 2, " get_global_id ") && has_name(code, sources, at) &&
            !has_name(code, bounded, at))
            return true;
    return false;
}

static IndexGuard guard_of_access(Code *code)
{
    g_autoptr(GHashTable) sources = text_table_new(NULL);
    if (!trace(code, syntax_inside(code->syntax, code->access + 1), sources))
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
        return guard_of_access(
            &(Code){&(Syntax){tokens + first, end - first, NULL}, at - first, NULL});
    }
    return (IndexGuard){GUARD_UNKNOWN, 0};
}
