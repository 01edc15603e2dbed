#include "fix/guards.h"

#include "fix/conditions.h"
#include "review/index_guard.h"

#define JUMPS " return continue break "

enum {
    MAX_GUARDS_TIGHTENED = 3,
    MAX_SUBSCRIPTS = 8, /* On one line. */
};

/* A subscript, by the token of its array's name. */
typedef struct {
    Editor *editor;
    Function function;
    Parameters parameters;
    int at;
} Access;

static Access access_at(Editor *editor, int at)
{
    const Function function = function_at(editor->code, at);
    return (Access){editor, function, function_parameters(editor->code, function), at};
}

static bool is_size(const Access *access, int at)
{
    return names_size(access->editor->code, &access->parameters, at);
}

static bool is_buffer_subscript(const Access *access, int at)
{
    const Syntax *code = access->editor->code;
    return syntax_is(code, at + 1, " [ ") && parameter_named(code, &access->parameters, at);
}

static bool waits_for_others(Editor *editor, Span span)
{
    return g_regex_match_simple("barrier|_sync|group_(reduce|scan|broadcast|copy|strided)",
                                editor_text(editor, span), G_REGEX_RAW, 0);
}

/* What an operator in a guard should be if the guard lets too much through, or NULL. */
static const char *tighter_operator(const Access *access, int at, bool is_for_buffer)
{
    const Syntax *code = access->editor->code;
    if (!syntax_is(code, at, COMPARISONS "|| && "))
        return NULL;
    const Nest nest = nest_around(code, at);
    const bool leaves = statement_only_jumps(code, nest_innermost(&nest), JUMPS);
    if (syntax_is(code, at, " || && "))
        return is_size(access, at - 1) && syntax_is(code, at, leaves ? " && " : " || ")
                   ? (leaves ? "||" : "&&")
                   : NULL;
    if (is_size(access, at - 1))
        return syntax_is(code, at, leaves ? " < " : " >= ") ? (leaves ? "<=" : ">") : NULL;
    if (syntax_is(code, at, " <= "))
        return leaves ? NULL : "<";
    return syntax_is(code, at, " > ") && (is_size(access, at + 1) || (leaves && !is_for_buffer))
               ? ">="
               : NULL;
}

/* Takes the "+ 1" or "- 1" off a size that something is compared with. */
static bool drop_one(const Access *access, int at, const char *sign)
{
    Editor *editor = access->editor;
    const bool has_one = syntax_is(editor->code, at, COMPARISONS) && is_size(access, at + 1) &&
                         syntax_is(editor->code, at + 2, sign) &&
                         syntax_is(editor->code, at + 3, " 1 1u 1U ");
    if (has_one)
        editor_replace(editor, (Span){at + 1, at + 4}, editor_word(editor, at + 1));
    return has_one;
}

static bool tighten(const Access *access, int at, bool is_for_buffer)
{
    if (drop_one(access, at, " + "))
        return true;
    const char *tighter = tighter_operator(access, at, is_for_buffer);
    /* "i <= n - 1" is tight already. */
    if (!tighter || (syntax_is(access->editor->code, at + 2, " - ") &&
                     syntax_is(access->editor->code, at + 3, " 1 1u 1U ")))
        return false;
    editor_replace_word(access->editor, at, tighter);
    return true;
}

/* One line at a time, the nearest first. */
static void propose_tighter_guards(const Access *access, bool is_for_buffer)
{
    Editor *editor = access->editor;
    const Token *tokens = editor->code->tokens;
    int lines = 0;
    for (int at = access->at; at > access->function.body.first && lines < MAX_GUARDS_TIGHTENED;) {
        bool has_changed = false;
        for (const int line = tokens[at].line;
             at > access->function.body.first && tokens[at].line == line; at--)
            has_changed |= tighten(access, at, is_for_buffer);
        editor_propose(editor);
        lines += has_changed;
    }
}

/* Exchanges the two sizes that a line compares with, or its one size for the only other. */
static void exchange_sizes(const Access *access, Span line)
{
    Editor *editor = access->editor;
    int compared[2], count = 0, other = 0, others = 0;
    for (int at = line.first; at < line.end && count < 2; at++)
        if (syntax_is(editor->code, at - 1, COMPARISONS) && is_size(access, at))
            compared[count++] = at;
    FOR_ITEMS (parameter, access->parameters)
        if (count == 1 && parameter->is_size &&
            parameter != parameter_named(editor->code, &access->parameters, compared[0]))
            other = parameter->name, others++;
    if (count == 2)
        editor_replace_word(editor, compared[1], editor_word(editor, compared[0]));
    if (count == 2 || others == 1)
        editor_replace_word(editor, compared[0],
                            editor_word(editor, count == 2 ? compared[1] : other));
    editor_propose(editor);
}

static void propose_other_sizes(const Access *access)
{
    const Syntax *code = access->editor->code;
    for (int at = access->at; at > access->function.body.first && access->function.body.end;) {
        const Span line = line_span(code, code->tokens[at].line);
        exchange_sizes(access, line);
        at = line.first - 1;
    }
}

void guards_propose_wider(Editor *editor)
{
    for (Function function = function_next(editor->code, 0); function.body.end;
         function = function_next(editor->code, function.body.end)) {
        const Access access = access_at(editor, function.name);
        for (int at = function.body.first; at < function.body.end; at++)
            drop_one(&access, at, " - ");
        editor_propose(editor);
    }
}

static void add_to_condition(Editor *editor, Span statement, const char *condition)
{
    const Span old = syntax_inside(editor->code, statement.first + 1);
    const bool needs_brackets = syntax_walk(editor->code, old.first, 1, " || ? ") < old.end;
    editor_put_before(editor, old.first,
                      editor_printf(editor, "%s && %s", condition, needs_brackets ? "(" : ""));
    if (needs_brackets)
        editor_put_after(editor, old.end - 1, ")");
}

static void put_under_if(Editor *editor, Span statement, const char *condition)
{
    const Token *tokens = editor->code->tokens;
    if (statement_is_plain_if(editor->code, statement)) {
        add_to_condition(editor, statement, condition);
        return;
    }
    const bool gets_own_line = editor_starts_line(editor, statement.first) &&
                               tokens[statement.first].line == tokens[statement.end - 1].line;
    const char *gap = gets_own_line ? editor_printf(editor, "%s%s%s", editor->newline,
                                                    editor_indent(editor, statement.first),
                                                    editor_indent_step(editor, statement.first))
                                    : " ";
    editor_put_before(editor, statement.first, editor_printf(editor, "if (%s)%s", condition, gap));
}

/* The value that is assigned or declared, where the access is part of one; else an empty span. */
static Span assigned_value(const Access *access, Span statement)
{
    const Syntax *code = access->editor->code;
    for (int at = statement.first; at < access->at;) {
        const int sign = syntax_walk(code, at, 1, " = , ; ");
        const Span value = {sign + 1, syntax_walk(code, at, 1, " , ; ")};
        if (syntax_is(code, sign, " = ") && span_has(value, access->at))
            return value;
        at = value.end + 1;
    }
    return (Span){0, 0};
}

/* Reads zero instead, in each subscript of the value that has the access's index. */
static void read_conditionally(const Access *access, Span value, const char *condition)
{
    Editor *editor = access->editor;
    const Syntax *code = editor->code;
    const Span index = syntax_inside(code, access->at + 1);
    bool is_simple = find_word(code, value, " ? ( ") < 0;
    for (int at = value.first; at < value.end; at++)
        is_simple &=
            !syntax_is(code, at, " [ ") || spans_match(code, syntax_inside(code, at), index);
    if (is_simple || (value.first == access->at && value.end == index.end + 1)) {
        editor_put_before(editor, value.first, editor_printf(editor, "%s ? ", condition));
        editor_put_after(editor, value.end - 1, " : 0");
        return;
    }
    for (int at = value.first; at < value.end; at++)
        if (syntax_is(code, at + 1, " [ ") &&
            spans_match(code, syntax_inside(code, at + 1), index)) {
            editor_put_before(editor, at, editor_printf(editor, "(%s ? ", condition));
            editor_put_after(editor, syntax_inside(code, at + 1).end, " : 0)");
        }
}

/* A variable or a tile needs a value even where there is nothing to read, but an output does not.
 * Returns the end of what is now guarded. */
static int guard_access(const Access *access, const char *condition)
{
    Editor *editor = access->editor;
    const Nest nest = nest_around(editor->code, access->at);
    const Span statement = nest_innermost(&nest);
    if (!statement.end)
        return access->at + 1;
    if (syntax_is(editor->code, statement.first, " if ")) {
        add_to_condition(editor, statement, condition);
        return statement_body(editor->code, statement).end;
    }
    const Span value = syntax_is(editor->code, statement.first, " for while ")
                           ? (Span){0, 0}
                           : assigned_value(access, statement);
    if (value.end && !is_buffer_subscript(access, statement.first)) {
        read_conditionally(access, value, condition);
        return value.end;
    }
    put_under_if(editor, nest_with_condition(editor->code, &nest), condition);
    return statement.end;
}

/* The end of the statement in the function's body after which all of the condition's variables
 * exist; zero if one is declared deeper. */
static int place_for_return(const Access *access, const Condition *condition)
{
    const Syntax *code = access->editor->code;
    int end = access->function.body.first + 1;
    for (int part = 0; part < condition->count; part++)
        for (int at = condition->lesser[part].first; at < condition->lesser[part].end; at++) {
            if (!is_word(code, at) || syntax_is(code, at + 1, " ( . ") ||
                syntax_is(code, at - 1, " . "))
                continue;
            const Nest nest = nest_around(code, declaration_of(code, at));
            if (nest.count > 2 ||
                (nest.count == 2 && syntax_is(code, nest.items[1].first, " for ")))
                return 0;
            end = MAX(end, nest_innermost(&nest).end);
        }
    return end;
}

static void propose_return(const Access *access, const Condition *condition, int first_access)
{
    Editor *editor = access->editor;
    const int place = place_for_return(access, condition);
    const Span body = access->function.body;
    if (!place || place > first_access || waits_for_others(editor, (Span){place, body.end}))
        return;
    const char *indent = editor_indent(editor, body.first + 1);
    editor_add_statement(
        editor, place - 1, indent,
        editor_printf(editor, "if (%s)", condition_text(editor, condition, false)));
    editor_add_statement(editor, place - 1,
                         editor_printf(editor, "%s%s", indent, editor_indent_step(editor, place)),
                         "return;");
    editor_propose(editor);
}

/* The index of a kernel's last write shows best which work-items have nothing to do. */
static void propose_returns(const Access *access)
{
    const Syntax *code = access->editor->code;
    int write = access->at;
    for (int at = access->at; at < access->function.body.end; at++)
        if (is_buffer_subscript(access, at) &&
            syntax_is(code, syntax_inside(code, at + 1).end + 1, ASSIGNMENTS))
            write = at;
    const Conditions conditions = conditions_for_buffer(access->editor, write);
    FOR_ITEMS (condition, conditions)
        propose_return(access, condition, access->at);
}

static void propose_new_guards(const Access *access, const Finding *finding)
{
    Editor *editor = access->editor;
    const bool is_before_start = finding->index < 0 || finding->index >= G_MAXINT32;
    if (finding->is_buffer && !is_before_start)
        propose_returns(access);
    if (finding->kind == FINDING_RACE)
        return;
    const Conditions conditions = is_before_start      ? conditions_for_start(editor, access->at)
                                  : finding->is_buffer ? conditions_for_buffer(editor, access->at)
                                                       : conditions_for_array(editor, access->at);
    FOR_ITEMS (condition, conditions) {
        guard_access(access, condition_text(editor, condition, true));
        editor_propose(editor);
    }
}

/* A private array that is one too short. */
static void propose_longer_array(const Access *access, const Finding *finding)
{
    Editor *editor = access->editor;
    const int name = declaration_of(editor->code, access->at);
    const Span size = syntax_inside(editor->code, name + 1);
    if (finding->is_buffer || finding->is_local || finding->index != finding->length ||
        !syntax_is(editor->code, name + 1, " [ ") || syntax_is(editor->code, size.end + 1, " [ "))
        return;
    editor_lengthen(editor, size);
    editor_propose(editor);
}

void guards_propose(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    const Span line = line_span(code, finding->line);
    if (line.first == line.end)
        return;
    const char *name = editor_printf(editor, " %s ", finding->array);
    const bool is_named = find_word(code, line, name) >= 0;
    const bool is_missing =
        index_guard_find(editor->start, editor->end - editor->start, finding->line, finding->array)
            .kind == GUARD_MISSING;
    Access access = access_at(editor, line.end - 1);
    if (!is_missing)
        propose_tighter_guards(&access, finding->is_buffer);
    /* An unrolled loop's later subscripts are the ones that its condition does not cover. */
    for (int at = line.end - 1, subscripts = 0; at >= line.first; at--) {
        if (!syntax_is(code, at + 1, is_named ? " [ + " : " [ ") || !is_word(code, at) ||
            (is_named && !syntax_is(code, at, name)) || subscripts++ >= MAX_SUBSCRIPTS)
            continue;
        const Access subscript = access_at(editor, at);
        if (syntax_is(code, at + 1, " + ")) {
            propose_returns(&subscript);
            continue;
        }
        propose_longer_array(&subscript, finding);
        propose_new_guards(&subscript, finding);
    }
    if (is_missing)
        propose_tighter_guards(&access, finding->is_buffer);
    if (finding->is_buffer && finding->kind != FINDING_RACE)
        propose_other_sizes(&access);
}

static void propose_staying(Editor *editor, Span early_return, bool guards_reads)
{
    const Syntax *code = editor->code;
    const char *condition = condition_negated(editor, syntax_inside(code, early_return.first + 1));
    Access access = access_at(editor, early_return.first);
    editor_delete(editor, early_return);
    for (access.at = early_return.end; access.at < access.function.body.end; access.at++)
        if (is_buffer_subscript(&access, access.at) &&
            (guards_reads ||
             syntax_is(code, syntax_inside(code, access.at + 1).end + 1, ASSIGNMENTS)))
            access.at = guard_access(&access, condition) - 1;
    editor_propose(editor);
}

void guards_propose_instead_of_return(Editor *editor, Function kernel)
{
    for (int at = kernel.body.first + 1; at < kernel.body.end - 1;) {
        const Span statement = statement_at(editor->code, at);
        if (statement_only_jumps(editor->code, statement, " return ") &&
            statement_is_plain_if(editor->code, statement)) {
            /* A tile's loads that have guards of their own must keep just those. */
            const bool has_guards =
                find_word(editor->code, (Span){statement.end, kernel.body.end}, " ? ") >= 0;
            propose_staying(editor, statement, !has_guards);
            propose_staying(editor, statement, has_guards);
        }
        at = statement.end;
    }
}
