#include "fix/barriers.h"

#define BARRIERS " barrier work_group_barrier __syncthreads "
/* These order one work-item's own accesses, or one warp's, and are taken for barriers. */
#define FENCES                                                                                     \
    " mem_fence read_mem_fence write_mem_fence __threadfence __threadfence_block __syncwarp "
#define LOOPS " for while do "

/* Two accesses that race, the one that stands first in the source first. */
typedef struct {
    Editor *editor;
    const char *barrier;
    Nest first, second;
    int level; /* Of the outermost statements that hold only one of them, or else of their own. */
} Race;

static const char *fence_for(const Finding *finding)
{
    return finding->is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
}

static void propose_other_fence(Editor *editor, const Finding *finding)
{
    const int call = find_word(editor->code, line_span(editor->code, finding->via_line), BARRIERS);
    if (call < 0)
        return;
    const Span flags = {call + 2, syntax_walk(editor->code, call + 2, 1, " , ")};
    editor_replace(editor, flags, fence_for(finding));
    editor_propose(editor);
    editor_put_after(editor, flags.end - 1, editor_printf(editor, " | %s", fence_for(finding)));
    editor_propose(editor);
}

static void propose_barriers_for_fences(const Race *race)
{
    const Syntax *code = race->editor->code;
    for (int at = race->first.items[0].first; at < race->first.items[0].end; at++)
        if (syntax_is(code, at, FENCES))
            editor_replace(race->editor, statement_at(code, at), race->barrier);
    editor_propose(race->editor);
}

/* The level of the outermost statement above the given one that starts with such a word, or zero.
 */
static int level_of(const Syntax *code, const Nest *nest, int below, const char *words)
{
    for (int level = 1; level < below; level++)
        if (syntax_is(code, nest->items[level].first, words))
            return level;
    return 0;
}

static const char *element_type(Editor *editor, int array)
{
    const Syntax *code = editor->code;
    int at = declaration_of(code, array);
    const int start = syntax_walk(code, at, -1, " ; ");
    while (at > start && !syntax_is(code, at, " float double int uint unsigned long ulong "))
        at--;
    return at > start
               ? editor_text(editor, (Span){at - syntax_is(code, at - 1, " unsigned "), at + 1})
               : NULL;
}

/* For a statement that reads a neighbour's element and writes its own. */
static void propose_read_before_write(const Race *race)
{
    Editor *editor = race->editor;
    const Syntax *code = editor->code;
    const Span store = nest_innermost(&race->first),
               whole = nest_with_condition(code, &race->first);
    const int sign = syntax_walk(code, store.first, 1, ASSIGNMENTS "; ");
    const char *type = element_type(editor, store.first);
    int level = race->first.count - 1;
    while (level > 0 && race->first.items[level].first != whole.first)
        level--;
    if (!type || !level || !syntax_is(code, sign, ASSIGNMENTS) ||
        !syntax_is(code, race->first.items[level - 1].first, " { "))
        return;
    const Span value = {sign + 1, store.end - 1};
    const char *read = editor_text(editor, value);
    if (whole.first != store.first)
        read = editor_printf(editor, "%s ? %s : 0",
                             editor_text(editor, syntax_inside(code, whole.first + 1)), read);
    editor_add_beside(editor, &race->first, level, false,
                      editor_printf(editor, "const %s fetched = %s;", type, read));
    editor_add_beside(editor, &race->first, level, false, race->barrier);
    editor_replace(editor, value, "fetched");
    if (find_word(code, race->first.items[level - 1], BARRIERS) < 0)
        editor_add_beside(editor, &race->first, level, true, race->barrier);
    editor_propose(editor);
}

static void propose_places(const Race *race)
{
    Editor *editor = race->editor;
    const Syntax *code = editor->code;
    const Span first = race->first.items[race->level], second = race->second.items[race->level];
    /* Under a condition, a barrier is likely to be missed by part of the group. */
    const int condition = level_of(code, &race->second, race->level, " if ");
    const bool repeats = level_of(code, &race->second, race->level, LOOPS);
    const bool lacks_one_between = first.first != second.first &&
                                   find_word(code, (Span){first.end, second.first}, BARRIERS) < 0;
    if (lacks_one_between && !condition)
        editor_add_beside(editor, &race->second, race->level, false, race->barrier);
    editor_propose(editor);
    /* The next turn of a loop, or the next call of a helper, may be what comes too soon. */
    const int last = condition ?: race->level;
    if (find_word(code, statement_at(code, race->second.items[last].end), BARRIERS) !=
            race->second.items[last].end &&
        (repeats || !lacks_one_between))
        editor_add_beside(editor, &race->second, last, true, race->barrier);
    editor_propose(editor);
    if (lacks_one_between && (repeats || condition)) {
        editor_add_beside(editor, &race->second, race->level, false, race->barrier);
        if (repeats)
            editor_add_beside(editor, &race->second, race->level, true, race->barrier);
        editor_propose(editor);
    }
    if (nest_innermost(&race->first).first == nest_innermost(&race->second).first)
        propose_read_before_write(race);
}

static void propose_between(Editor *editor, const Finding *finding, int one, int other)
{
    Race race = {editor,
                 editor->is_cuda ? "__syncthreads();"
                                 : editor_printf(editor, "barrier(%s);", fence_for(finding)),
                 nest_around(editor->code, MIN(one, other)),
                 nest_around(editor->code, MAX(one, other)), 1};
    const int shared = MIN(race.first.count, race.second.count);
    if (shared < 2)
        return;
    while (race.level < shared - 1 &&
           race.first.items[race.level].first == race.second.items[race.level].first)
        race.level++;
    propose_barriers_for_fences(&race);
    propose_places(&race);
}

/* The first or last mention of the array on a line, or else the line's last token. */
static int access_on(Editor *editor, int line, const char *array, bool is_last)
{
    const Span span = line_span(editor->code, line);
    const char *name = editor_printf(editor, " %s ", array);
    int found = -1;
    for (int at = span.first; at < span.end; at++)
        if (syntax_is(editor->code, at, name) && (found < 0 || is_last))
            found = at;
    return found >= 0 ? found : span.end - 1;
}

void barriers_propose_for_race(Editor *editor, const Finding *finding)
{
    if (finding->detail == DETAIL_WRONG_FENCE) {
        propose_other_fence(editor, finding);
        return;
    }
    const Syntax *code = editor->code;
    const int other_line = finding->other_line ?: finding->line;
    const int first = access_on(editor, MIN(finding->line, other_line), finding->array, false);
    const int second = access_on(editor, MAX(finding->line, other_line), finding->array, true);
    const Function helper = function_at(code, first), caller = function_at(code, second);
    if (helper.name == caller.name) {
        propose_between(editor, finding, first, second);
        return;
    }
    /* An access in a helper counts as made where the helper is called. */
    for (int call = caller.body.first;
         (call = find_name(code, (Span){call + 1, caller.body.end}, helper.name)) >= 0;)
        propose_between(editor, finding, call, second);
    const Span kernel = function_named(code, finding->kernel).body;
    if (!span_has(kernel, second))
        propose_between(editor, finding, find_name(code, kernel, helper.name),
                        find_name(code, kernel, caller.name));
}

/* The "if" ends before the barrier and starts again after it, unless that is at one of its ends. */
static void move_out(Editor *editor, const Nest *nest, int level)
{
    const Syntax *code = editor->code;
    const Span barrier = nest_innermost(nest), branch = nest->items[level];
    const Span body = statement_body(code, branch);
    const char *text = editor_text(editor, barrier), *indent = editor_indent(editor, branch.first);
    const bool is_first = barrier.first == body.first + 1;
    if (is_first || barrier.end == body.end - 1 || body.end != branch.end) {
        for (int at = branch.first; at < branch.end; at++)
            if (at == barrier.first || (at >= body.end && syntax_is(code, at, BARRIERS)))
                editor_delete(editor, statement_at(code, at));
        editor_add_beside(editor, nest, level, !is_first, text);
    } else {
        editor_add_statement(editor, barrier.first - 1, indent, "}");
        editor_add_statement(editor, barrier.first - 1, indent, text);
        editor_add_statement(editor, barrier.first - 1, indent,
                             editor_text(editor, (Span){branch.first, body.first + 1}));
        editor_delete(editor, barrier);
    }
}

/* Makes "if (c) f(x); else f(y);" one call, which all work-items reach together. */
static void propose_one_call(Editor *editor, Span branch)
{
    const Syntax *code = editor->code;
    const Span body = statement_body(code, branch), one = statement_unwrapped(code, body);
    const Span other = statement_unwrapped(code, statement_at(code, body.end + 1));
    if (body.end == branch.end || !syntax_is(code, one.first + 1, " ( ") ||
        !spans_match(code, (Span){one.first, one.first + 2}, (Span){other.first, other.first + 2}))
        return;
    const char *call = editor_printf(editor, "%s(", editor_word(editor, one.first));
    for (int left = one.first + 2, right = other.first + 2; left < one.end - 2;) {
        const Span a = {left, syntax_walk(code, left, 1, " , ")};
        const Span b = {right, syntax_walk(code, right, 1, " , ")};
        const char *argument =
            spans_match(code, a, b)
                ? editor_text(editor, a)
                : editor_printf(editor, "%s ? %s : %s",
                                editor_text(editor, syntax_inside(code, branch.first + 1)),
                                editor_text(editor, a), editor_text(editor, b));
        call = editor_printf(editor, "%s%s%s", call, left > one.first + 2 ? ", " : "", argument);
        left = a.end + 1;
        right = b.end + 1;
    }
    editor_replace(editor, branch, editor_printf(editor, "%s);", call));
    editor_propose(editor);
}

void barriers_propose_outside_if(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    const int barrier = find_word(code, line_span(code, finding->line), BARRIERS);
    const Nest nest =
        nest_around(code, finding->via_line ? line_span(code, finding->via_line).end - 1 : barrier);
    for (int level = nest.count - 2; level > 0; level--) {
        if (!syntax_is(code, nest.items[level].first, " if "))
            continue;
        if (finding->via_line)
            propose_one_call(editor, nest.items[level]);
        else
            move_out(editor, &nest, level);
        editor_propose(editor);
    }
}

void barriers_propose_wait(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    const int copy = find_word(code, line_span(code, finding->other_line ?: finding->line),
                               " async_work_group_copy async_work_group_strided_copy ");
    const Nest start = nest_around(code, copy);
    const Nest use =
        finding->other_line ? nest_around(code, line_span(code, finding->line).end - 1) : start;
    if (start.count < 2 || use.count < 2)
        return;
    if (!syntax_is(code, copy - 1, " = ")) {
        editor_put_before(editor, copy, "event_t copied = ");
        editor_add_beside(editor, &start, start.count - 1, true, "wait_group_events(1, &copied);");
        editor_propose(editor);
        return;
    }
    int level = 1;
    while (level < MIN(start.count, use.count) - 1 &&
           start.items[level].first == use.items[level].first)
        level++;
    const char *wait =
        editor_printf(editor, "wait_group_events(1, &%s);", editor_word(editor, copy - 2));
    const Span rest = {use.items[level].end, use.items[level - 1].end};
    const int late = find_word(code, rest, " wait_group_events ");
    if (late >= 0) {
        wait = editor_text(editor, statement_at(code, late));
        editor_delete(editor, statement_at(code, late));
    }
    editor_add_beside(editor, &use, level, !finding->other_line, wait);
    editor_propose(editor);
}
