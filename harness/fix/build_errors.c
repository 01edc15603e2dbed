#include "fix/build_errors.h"

#include <string.h>

#include "review/hints.h"

#define SPACES " __global global __local local __constant constant __private private "
#define UNKNOWN_NAME                                                                               \
    "(?:undeclared identifier|unknown type name|(?:declaration of|undeclared) function) '(\\w+)'"

/* Each character of the first text is taken for the one at its place in the second. */
static const char look_alikes[] = "аеорсухіјѕкпАВЕКМНОРСТХІУοινΑΒΕΗΙΚΜΝΟΡΤΧ–—−‐‑×∗“”‘’;";
static const char meant_letters[] = "aeopcyxijsknABEKMHOPCTXIYoivABEHIKMNOPTX-----**\"\"'';";

static void append_plain(GString *text, gunichar character)
{
    const char *found = g_utf8_strchr(look_alikes, -1, character);
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    if (character < 0x80)
        g_string_append_c(text, (char)character);
    else if (found)
        g_string_append_c(text, meant_letters[g_utf8_pointer_to_offset(look_alikes, found)]);
    else if (character == 0x2264 || character == 0x2265 || character == 0x2260)
        g_string_append(text, character == 0x2264 ? "<=" : character == 0x2265 ? ">=" : "!=");
    else if (g_unichar_fully_decompose(character, true, parts, G_N_ELEMENTS(parts)) == 1)
        g_string_append_unichar(text, parts[0] < 0x80 ? parts[0] : character);
    else
        g_string_append_unichar(text, character);
}

/* NULL unless all of the token can be put into ASCII. */
static char *plain_spelling(const Token *token)
{
    /* A file that is not UTF-8 and has a look-alike in its code was typed on Russian Windows. */
    g_autofree char *typed =
        g_utf8_validate_len(token->text, token->length, NULL)
            ? g_strndup(token->text, token->length)
            : g_convert(token->text, token->length, "UTF-8", "CP1251", NULL, NULL, NULL);
    if (!typed || g_str_is_ascii(typed))
        return NULL;
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = typed; *at; at = g_utf8_next_char(at))
        if (g_unichar_type(g_utf8_get_char(at)) != G_UNICODE_FORMAT)
            append_plain(plain, g_utf8_get_char(at));
    return g_str_is_ascii(plain->str) ? g_strdup(plain->str) : NULL;
}

bool build_errors_mend_characters(Editor *editor)
{
    g_autoptr(GArray) tokens = tokens_of_bytes(editor->file->bytes);
    bool has_any = false;
    FOR_VALUES (const Token, token, tokens) {
        g_autofree char *plain = token->kind == TOKEN_STRING ? NULL : plain_spelling(token);
        if (plain)
            editor_change_bytes(editor, token->text, token->text + token->length, plain);
        has_any |= plain != NULL;
    }
    return has_any;
}

/* An error, with the first token at or after its column, and what its pattern captured. */
typedef struct {
    Editor *editor;
    const BuildError *error;
    int at;
    const char *captured;
} Objection;

static int token_at_column(const Editor *editor, const BuildError *error)
{
    const Syntax *code = editor->code;
    const Span line = line_span(code, error->line);
    if (line.first == line.end)
        return line.first;
    const char *start = code->tokens[line.first].text;
    while (start > editor->start && start[-1] != '\n' && start[-1] != '\r')
        start--;
    if (start == editor->start && editor->end - start >= 3 && memcmp(start, UTF8_BOM, 3) == 0)
        start += strlen(UTF8_BOM);
    int at = line.first;
    while (at < line.end && code->tokens[at].text - start + 1 < error->column)
        at++;
    return at;
}

static void put_expected(const Objection *objection)
{
    Editor *editor = objection->editor;
    const int at = objection->at;
    if (*objection->captured == '}')
        editor_put_after(editor, editor->code->count - 1,
                         editor_printf(editor, "%s}", editor->newline));
    else if (*objection->captured == ';' && syntax_is(editor->code, at, " : , "))
        editor_replace_word(editor, at, ";");
    else if (*objection->captured == ']' && syntax_is(editor->code, at, " ) "))
        editor_replace_word(editor, at, "]");
    else
        editor_put_after(editor, at - 1, objection->captured);
}

static void delete_extra(const Objection *objection)
{
    editor_delete(objection->editor, (Span){objection->at, objection->at + 1});
}

static void put_meant(const Objection *objection)
{
    editor_replace_word(objection->editor, objection->at, objection->captured);
}

static void put_struct_tag(const Objection *objection)
{
    editor_put_before(objection->editor, objection->at, "struct ");
}

static void put_opencl_spelling(const Objection *objection)
{
    Editor *editor = objection->editor;
    const char *meant = editor->is_cuda ? NULL : hint_opencl_spelling(objection->captured);
    const int at = find_word(editor->code, line_span(editor->code, objection->error->line),
                             editor_printf(editor, " %s ", objection->captured));
    if (!meant || at < 0)
        return;
    /* A whole call stands for "threadIdx.x" or "__syncthreads()". */
    const bool is_call = g_str_has_suffix(meant, ")");
    if (is_call && syntax_is(editor->code, at + 2, " y z "))
        meant = editor_printf(editor, "%.*s%d)", (int)strlen(meant) - 2, meant,
                              syntax_is(editor->code, at + 2, " y ") ? 1 : 2);
    editor_replace(editor, (Span){at, at + (is_call ? 3 : 1)}, meant);
}

/* Whether they differ by at most one letter that is added, dropped, changed or swapped. */
static bool is_one_slip_from(const char *typed, const char *name)
{
    while (*typed && g_ascii_tolower(*typed) == g_ascii_tolower(*name))
        typed++, name++;
    const char *typed_rest = typed + !!*typed, *name_rest = name + !!*name;
    return g_str_equal(typed_rest, name_rest) || g_str_equal(typed_rest, name) ||
           g_str_equal(typed, name_rest) ||
           (*typed && *name && *typed == *name_rest && *name == *typed_rest &&
            g_str_equal(typed + 2, name + 2));
}

/* Clang declares a built-in function only once it is used, and so never suggests one. */
static void put_built_in(const Objection *objection)
{
    static const char *const names[] = {
        "get_global_id",   "get_local_id",        "get_group_id",
        "get_global_size", "get_local_size",      "get_num_groups",
        "barrier",         "atomic_add",          "atomic_inc",
        "__syncthreads",   "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (is_one_slip_from(objection->captured, names[i]))
            editor_replace_word(objection->editor, objection->at, names[i]);
}

static void mark_for_device(const Objection *objection)
{
    const Syntax *code = objection->editor->code;
    const Function helper = function_named(code, objection->captured);
    int first = helper.name;
    while (is_word(code, first - 1) || syntax_is(code, first - 1, " * & "))
        first--;
    if (objection->editor->is_cuda && helper.body.end &&
        find_word(code, (Span){first, helper.name}, " __device__ ") < 0)
        editor_put_before(objection->editor, first, "__device__ ");
}

/* A header in angle brackets is the host's: a kernel has all that it needs built in. */
static void drop_include(const Objection *objection)
{
    Editor *editor = objection->editor;
    g_autoptr(GArray) all = tokens_of_bytes(editor->file->bytes);
    const Syntax whole = {(const Token *)all->data, (int)all->len, NULL};
    const Span line = line_span(&whole, objection->error->line);
    if (line.first + 2 < line.end && syntax_is(&whole, line.first + 2, " < "))
        editor_delete_tokens(editor, &whole.tokens[line.first], &whole.tokens[line.end - 1]);
}

static void put_space(Editor *editor, Span declaration, const char *space)
{
    if (find_word(editor->code, declaration, SPACES) < 0)
        editor_put_before(editor, declaration.first, editor_printf(editor, "%s ", space));
}

static const Parameter *parameter_at(const Parameters *parameters, int at)
{
    FOR_ITEMS (parameter, *parameters)
        if (span_has(parameter->span, at))
            return parameter;
    return NULL;
}

static void put_global(const Objection *objection)
{
    const Syntax *code = objection->editor->code;
    const Parameters parameters = function_parameters(code, function_at(code, objection->at));
    const Parameter *parameter = parameter_at(&parameters, objection->at);
    if (parameter)
        put_space(objection->editor, parameter->span, "__global");
}

/* The pointer that lost its address space is a helper's parameter, a cast or a variable. */
static void put_lost_space(const Objection *objection)
{
    Editor *editor = objection->editor;
    const Syntax *code = editor->code;
    const int at = objection->at;
    if (g_str_has_prefix(objection->error->message, "passing")) {
        const int bracket = syntax_walk(code, at - 1, -1, "");
        int position = 0;
        for (int comma = bracket; (comma = syntax_walk(code, comma + 1, 1, " , ")) < at;)
            position++;
        const Parameters parameters =
            function_parameters(code, function_named(code, editor_word(editor, bracket - 1)));
        if (position < parameters.count)
            put_space(editor, parameters.items[position].span, objection->captured);
    } else if (g_str_has_prefix(objection->error->message, "casting")) {
        put_space(editor, syntax_inside(code, at), objection->captured);
    } else {
        const int name = declaration_of(code, at - syntax_is(code, at, " = "));
        put_space(editor, (Span){syntax_walk(code, name, -1, " ; } ") + 1, name},
                  objection->captured);
    }
}

/* A parameter that is subscripted lacks its "*", and any other must lose its address space. */
static void mend_qualified_number(const Objection *objection)
{
    Editor *editor = objection->editor;
    const Syntax *code = editor->code;
    const Function function = function_at(code, objection->at);
    const Parameters parameters = function_parameters(code, function);
    const Parameter *parameter = parameter_at(&parameters, objection->at);
    if (!parameter)
        return;
    const int space = find_word(code, parameter->span, SPACES);
    if (syntax_is(code, find_name(code, function.body, parameter->name) + 1, " [ "))
        editor_put_before(editor, parameter->name, "*");
    else
        editor_delete(editor, (Span){space, space + 1});
}

static void drop_const(const Objection *objection)
{
    const Syntax *code = objection->editor->code;
    const Nest nest = nest_around(code, objection->at);
    const int target = nest_innermost(&nest).first;
    const int name = declaration_of(code, target + syntax_is(code, target, " * "));
    const int word =
        find_word(code, (Span){syntax_walk(code, name, -1, " , ; } ") + 1, name}, " const ");
    editor_delete(objection->editor, (Span){word, word + 1});
}

static void return_nothing(const Objection *objection)
{
    editor_replace_word(objection->editor, objection->at - 1, "void");
}

static void name_dimension(const Objection *objection)
{
    const Syntax *code = objection->editor->code;
    const int at = objection->at + 2 * is_word(code, objection->at);
    if (syntax_is(code, at - 2,
                  " get_global_id get_local_id get_group_id get_local_size get_global_size "))
        editor_put_before(objection->editor, at, "0");
    else if (syntax_is(code, at - 2, " barrier "))
        editor_put_before(objection->editor, at, "CLK_LOCAL_MEM_FENCE");
}

/* Clang prints its fix-its only along with the source lines, which a build log must not hold. Its
 * messages say the same. */
static const struct {
    const char *pattern;
    void (*mend)(const Objection *objection);
} remedies[] = {
    {UNKNOWN_NAME, put_opencl_spelling},
    {"did you mean (?:to use )?'([\\w.>-]+)'\\?$", put_meant},
    {UNKNOWN_NAME, put_built_in},
    {"(?:call to|undeclared identifier|__host__ function) '(\\w+)'", mark_for_device},
    {UNIT_MISSING_INCLUDE, drop_include},
    {"^expected '([;)\\]}(])'", put_expected},
    {"^extraneous (?:closing brace|'.' )", delete_extra},
    {"^unexpected ';' before", delete_extra},
    {"^must use 'struct' tag", put_struct_tag},
    {"^pointer arguments to kernel functions must reside", put_global},
    {"(__global|__local|__constant) .*changes address space of pointer", put_lost_space},
    {"^parameter may not be qualified with an address space", mend_qualified_number},
    {"^read-only variable is not assignable|with const-qualified type", drop_const},
    {"must have void return type", return_nothing},
    {"^too few arguments|^no matching function for call to '(?:get_|barrier)", name_dimension},
};

bool build_errors_mend(Editor *editor, const BuildError *error)
{
    const guint before = editor->changes.count;
    for (size_t i = 0; i < G_N_ELEMENTS(remedies) && editor->changes.count == before; i++) {
        g_autoptr(GRegex) pattern = g_regex_new(remedies[i].pattern, 0, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, error->message, 0, &match))
            continue;
        g_autofree char *captured = g_match_info_fetch(match, 1);
        remedies[i].mend(&(Objection){editor, error, token_at_column(editor, error), captured});
    }
    return editor->changes.count > before;
}
