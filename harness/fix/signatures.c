#include "fix/signatures.h"

#include <string.h>

static void propose_kernel_mark(Editor *editor, Function function)
{
    if (function.body.end && syntax_is(editor->code, function.name - 1, " void "))
        editor_put_before(editor, function.name - 1, editor->is_cuda ? "__global__ " : "__kernel ");
    editor_propose(editor);
}

/* Only sizes are added: a kernel that lacks an array has not been written yet. */
static void propose_last_parameters(Editor *editor, Function kernel, const char *wanted)
{
    g_auto(GStrv) parts = g_strsplit_set(wanted, ",)", -1);
    const guint have = function_parameters(editor->code, kernel).count;
    if (!have || have >= g_strv_length(parts))
        return;
    const char *added = "";
    for (char **part = parts + have; *part && **part; part++)
        added = editor_printf(editor, "%s,%s", added, *part);
    if (*added && !strchr(added, '*'))
        editor_put_after(editor, kernel.parameters.end - 1, added);
    editor_propose(editor);
}

static Span number_type(const Syntax *code, Span parameter)
{
    static const char types[] = " unsigned signed int uint long ulong short float double ";
    Span type = {find_word(code, parameter, types), 0};
    for (type.end = type.first; syntax_is(code, type.end, types);)
        type.end++;
    return type;
}

/* Turns integers into floats, or the reverse, wherever the launch passes the other. */
static void propose_types(Editor *editor, Function kernel, const char *wanted)
{
    g_auto(GStrv) parts = g_strsplit(wanted, ",", -1);
    const Parameters parameters = function_parameters(editor->code, kernel);
    for (int i = 0; i < parameters.count && parts[i]; i++) {
        const Span type = number_type(editor->code, parameters.items[i].span);
        const bool wants_float = strstr(parts[i], "float ");
        if (wants_float != syntax_is(editor->code, type.first, " float ") &&
            !strstr(parts[i], "void *"))
            editor_replace(editor, type, wants_float ? "float" : "unsigned int");
    }
    editor_propose(editor);
}

void signatures_propose_fit(Editor *editor, const Misfit *misfit, const Signatures *kernels)
{
    const Function wanted = function_named(editor->code, misfit->kernel);
    if (misfit->reason == MISFIT_COUNT)
        propose_last_parameters(editor, wanted, misfit->wanted);
    if (misfit->reason == MISFIT_KIND)
        propose_types(editor, wanted, misfit->wanted);
    if (misfit->reason != MISFIT_NAME)
        return;
    propose_kernel_mark(editor, wanted);
    FOR_ITEMS (kernel, *kernels) {
        const Function found = function_named(editor->code, kernel->name);
        if (found.body.end && !wanted.body.end)
            editor_replace_word(editor, found.name, misfit->kernel);
        editor_propose(editor);
    }
}

static void exchange_dimensions(Editor *editor, Span body)
{
    const Syntax *code = editor->code;
    for (int at = body.first; at < body.end; at++)
        if (syntax_is(code, at - 2, " get_global_id get_local_id get_group_id get_local_size ") &&
            syntax_is(code, at, " 0 1 "))
            editor_replace_word(editor, at, syntax_is(code, at, " 0 ") ? "1" : "0");
        else if (syntax_is(code, at - 2, " threadIdx blockIdx blockDim ") &&
                 syntax_is(code, at, " x y "))
            editor_replace_word(editor, at, syntax_is(code, at, " x ") ? "y" : "x");
}

static Span parameter_called(Editor *editor, const Parameters *parameters, const char *name)
{
    FOR_ITEMS (parameter, *parameters)
        if (g_str_equal(editor_word(editor, parameter->name), name))
            return parameter->span;
    return (Span){0, 0};
}

void signatures_propose_exchange(Editor *editor, const WrongCause *cause)
{
    const Function kernel = function_named(editor->code, cause->kernel);
    const Parameters parameters = function_parameters(editor->code, kernel);
    const Span first = parameter_called(editor, &parameters, cause->first);
    const Span second = parameter_called(editor, &parameters, cause->second);
    if (cause->kind == CAUSE_DIMENSIONS) {
        exchange_dimensions(editor, kernel.body);
    } else if (cause->kind == CAUSE_ARGUMENTS && first.end && second.end) {
        editor_replace(editor, first, editor_text(editor, second));
        editor_replace(editor, second, editor_text(editor, first));
    }
    editor_propose(editor);
}

void signatures_propose_const(Editor *editor, const NamePairs *inputs)
{
    const Syntax *code = editor->code;
    FOR_ITEMS (pair, *inputs) {
        const Parameters parameters = function_parameters(code, function_named(code, pair->name));
        g_auto(GStrv) names = g_strsplit_set(pair->value, "`, ", -1);
        for (char **name = names; *name; name++) {
            const Span span = parameter_called(editor, &parameters, *name);
            if (span.end)
                editor_put_before(editor,
                                  span.first + syntax_is(code, span.first, " __global global "),
                                  "const ");
        }
    }
    editor_propose(editor);
}
