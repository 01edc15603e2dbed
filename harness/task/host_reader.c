#include "task/host_reader.h"

#include <string.h>

#include "submission/tokens.h"

enum {
    /* These keep the time linear, and stop `b = a + a; c = b + b...` from doubling for ever. */
    MAX_EXPRESSION_TOKENS = 256,
    MAX_VALUE_BYTES = 1024,
    MAX_ARGUMENTS = 15,
    MAX_PARAMETERS = 4,
};

/* A variable or macro. Its value is C in terms of the task's sizes, or NULL when unknown. */
typedef struct Binding {
    char *name, *value;
    bool is_geometry;
    int parameters; /* Of a function, in whose value they are $0, $1 and so on. */
    int depth;
    struct Binding *shadowed;
} Binding;

typedef struct {
    const cJSON *settings;
    const Token *tokens;
    guint count;
    GHashTable *visible; /* name -> Binding */
    GPtrArray *stack;    /* Binding, innermost last. */
    int depth, parentheses;
    int conditionals;  /* Open #if lines. */
    bool is_declaring; /* The statement began with a type, so a comma brings another variable. */
    bool chose_opencl;
    HostReading *reading;
} Reader;

typedef struct {
    guint first, end;
} Span;

static bool is(const Reader *reader, guint at, const char *text)
{
    return at < reader->count && token_is(&reader->tokens[at], text);
}

static bool is_one_of(const Reader *reader, guint at, const char *const *texts)
{
    while (*texts && !is(reader, at, *texts))
        texts++;
    return *texts;
}
#define IS_ONE_OF(reader, at, ...) is_one_of(reader, at, (const char *const[]){__VA_ARGS__, NULL})

static bool is_word(const Reader *reader, guint at)
{
    return at < reader->count && reader->tokens[at].kind == TOKEN_WORD;
}

static bool is_setting(const Reader *reader, guint at, const char *key)
{
    return is(reader, at, json_string(reader->settings, key, ""));
}

static char *text_at(const Reader *reader, guint at)
{
    return g_strndup(reader->tokens[at].text, reader->tokens[at].length);
}

static bool is_size(const Reader *reader, guint at)
{
    JSON_FOREACH (size, json_get(reader->settings, "sizes"))
        if (is(reader, at, size->valuestring))
            return true;
    return false;
}

static Binding *look_up(const Reader *reader, guint at)
{
    g_autofree char *name = text_at(reader, at);
    return g_hash_table_lookup(reader->visible, name);
}

static void binding_free(void *data)
{
    Binding *binding = data;
    g_free(binding->name);
    g_free(binding->value);
    g_free(binding);
}

static Binding *declare(Reader *reader, guint at)
{
    Binding *binding = g_new(Binding, 1);
    *binding = (Binding){text_at(reader, at), NULL, false, 0, reader->depth, look_up(reader, at)};
    g_ptr_array_add(reader->stack, binding);
    g_hash_table_replace(reader->visible, binding->name, binding);
    return binding;
}

static void leave_block(Reader *reader)
{
    reader->depth = MAX(reader->depth - 1, 0);
    while (reader->stack->len) {
        Binding *last = reader->stack->pdata[reader->stack->len - 1];
        if (last->depth <= reader->depth)
            return;
        if (last->shadowed)
            g_hash_table_replace(reader->visible, last->shadowed->name, last->shadowed);
        else
            g_hash_table_remove(reader->visible, last->name);
        g_ptr_array_remove_index(reader->stack, reader->stack->len - 1);
    }
}

static void forget(Binding *binding)
{
    if (!binding)
        return;
    g_clear_pointer(&binding->value, g_free);
    binding->parameters = 0;
}

/* Up to the comma, semicolon or closing bracket that ends it. Empty if long, or if it assigns. */
static Span expression_at(const Reader *reader, guint first)
{
    int open = 0;
    for (guint at = first; at < reader->count && at < first + MAX_EXPRESSION_TOKENS; at++) {
        const Token *token = &reader->tokens[at];
        if (token->kind != TOKEN_SYMBOL)
            continue;
        if (token_is(token, "="))
            break;
        open += (strchr("({[", *token->text) != NULL) - (strchr(")}]", *token->text) != NULL);
        if (open < 0 || (open == 0 && strchr(",;", *token->text)))
            return (Span){first, at};
    }
    return (Span){first, first};
}

/* The arguments after an opening bracket; zero when there are none or too many. */
static int arguments_at(const Reader *reader, guint bracket, Span *arguments)
{
    int count = 0;
    for (guint at = bracket; at == bracket || is(reader, at, ","); at = arguments[count++].end) {
        if (count == MAX_ARGUMENTS)
            return 0;
        arguments[count] = expression_at(reader, at + 1);
        if (arguments[count].end == at + 1)
            return 0;
    }
    return count;
}

/* The first token after the words of an integer type. */
static guint past_integer_type(const Reader *reader, guint first)
{
    guint end = first;
    while (end < first + 5 && IS_ONE_OF(reader, end, "unsigned", "int", "long", "uint", "size_t",
                                        "uint32_t", "uint64_t", "std", ":", "const"))
        end++;
    return end;
}

/* The length of a cast to an integer type, which changes nothing at these sizes; else zero. */
static guint cast_length(const Reader *reader, guint at)
{
    const bool is_named = is(reader, at, "static_cast");
    const guint first = at + 1 + is_named;
    const guint end = past_integer_type(reader, first);
    return end > first && is(reader, first - 1, is_named ? "<" : "(") &&
                   is(reader, end, is_named ? ">" : ")")
               ? end + 1 - at
               : 0;
}

static bool append_operand(const Reader *reader, guint at, GString *value)
{
    g_autofree char *text = text_at(reader, at);
    const Binding *binding = look_up(reader, at);
    char *suffix = text;
    const guint64 number = g_ascii_strtoull(text, &suffix, 0);
    if (is_size(reader, at))
        g_string_append(value, text);
    else if (binding && binding->value && !binding->is_geometry && !binding->parameters)
        g_string_append(value, binding->value);
    else if (suffix > text && number <= G_MAXUINT32 && !suffix[strspn(suffix, "uUlL")])
        g_string_append_printf(value, "%uLL", (unsigned)number);
    else
        return false;
    return true;
}

static char *translate(const Reader *reader, Span span);

/* Returns the call's last token, or zero when it is not one of a known function. */
static guint append_call(const Reader *reader, guint name, GString *value)
{
    const Binding *function = is(reader, name + 1, "(") ? look_up(reader, name) : NULL;
    Span spans[MAX_ARGUMENTS];
    const int count = function ? function->parameters : 0;
    if (!count || arguments_at(reader, name + 1, spans) != count)
        return 0;
    g_autoptr(GString) call = g_string_new(function->value);
    for (int i = 0; i < count; i++) {
        g_autofree char *argument = translate(reader, spans[i]);
        if (!argument)
            return 0;
        g_string_replace(call, (char[]){'$', '0' + i, '\0'}, argument, 0);
    }
    g_string_append(value, call->str);
    return spans[count - 1].end;
}

/* Only numbers, sizes and binary operators come out, so the result is always valid C. */
static char *translate(const Reader *reader, Span span)
{
    g_autoptr(GString) value = g_string_new(NULL);
    bool wants_operand = true, has_operator = false;
    int open = 0;
    for (guint at = span.first; at < span.end && value->len < MAX_VALUE_BYTES; at++) {
        const Token *token = &reader->tokens[at];
        if (wants_operand && cast_length(reader, at)) {
            at += cast_length(reader, at) - 1;
        } else if (is(reader, at, wants_operand ? "(" : ")")) {
            open += wants_operand ? 1 : -1;
            g_string_append_c(value, *token->text);
        } else if (wants_operand && is(reader, at + 1, "(")) {
            if (!(at = append_call(reader, at, value)))
                return NULL;
            wants_operand = false;
        } else if (wants_operand && append_operand(reader, at, value)) {
            wants_operand = false;
        } else if (!wants_operand && IS_ONE_OF(reader, at, "+", "-", "*", "/", "%", "<<", ">>")) {
            g_string_append_printf(value, " %.*s ", (int)token->length, token->text);
            wants_operand = true;
            has_operator = true;
        } else {
            return NULL;
        }
        if (open < 0)
            return NULL;
    }
    if (wants_operand || open || value->len >= MAX_VALUE_BYTES)
        return NULL;
    return g_strdup_printf(has_operator ? "(%s)" : "%s", value->str);
}

static bool depends_on_size(const Reader *reader, const char *value)
{
    JSON_FOREACH (size, json_get(reader->settings, "sizes"))
        if (strstr(value, size->valuestring))
            return true;
    return false;
}

/* The constructor takes the group's sizes, then the whole range's. */
static char *translate_geometry(const Reader *reader, guint bracket)
{
    Span spans[MAX_ARGUMENTS];
    const int count = arguments_at(reader, bracket, spans);
    if (count != 2 && count != 4 && count != 6)
        return NULL;
    g_autoptr(GString) local = g_string_new(NULL);
    g_autoptr(GString) global = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        g_autofree char *value = translate(reader, spans[i]);
        GString *range = i < count / 2 ? local : global;
        /* A range spelled as a number may be the program's own size, which is not ours. */
        if (!value ||
            (range == global && !depends_on_size(reader, value) && !g_str_equal(value, "1LL")))
            return NULL;
        g_string_append_printf(range, "%s%s", range->len ? ", " : "", value);
    }
    return g_strdup_printf("CLG_RANGE(%s), CLG_RANGE(%s)", global->str, local->str);
}

/* `name`, or a constructor's call with any namespace before it. */
static char *geometry_of(const Reader *reader, Span span)
{
    guint at = span.first;
    while (is_word(reader, at) && is(reader, at + 1, ":") && is(reader, at + 2, ":"))
        at += 3;
    if (is_setting(reader, at, "geometry") && IS_ONE_OF(reader, at + 1, "(", "{"))
        return translate_geometry(reader, at + 1);
    const Binding *binding = span.end == span.first + 1 ? look_up(reader, span.first) : NULL;
    return binding && binding->is_geometry ? g_strdup(binding->value) : NULL;
}

static bool append_argument(const Reader *reader, Span span, GString *launch)
{
    g_autofree char *first = text_at(reader, span.first);
    JSON_FOREACH (buffer, json_get(reader->settings, "buffers"))
        if (span.end == span.first + 1 && g_str_has_prefix(first, buffer->string)) {
            g_string_append_printf(launch, ", clg_buffer(plan, \"%s\")", buffer->valuestring);
            return true;
        }
    g_autofree char *value = translate(reader, span);
    if (value)
        g_string_append_printf(launch, ", clg_integer(\"%s\", %s)",
                               is_size(reader, span.first) ? first : "value", value);
    return value;
}

/* `object.launch(geometry, arguments...)`, where the object's name ends with the kernel's. */
static void read_launch(Reader *reader, guint object)
{
    g_autofree char *name = text_at(reader, object);
    JSON_FOREACH (prefix, json_get(reader->settings, "other_objects"))
        if (g_str_has_prefix(name, prefix->valuestring))
            return;
    const cJSON *kernel = json_first(json_get(reader->settings, "kernels"));
    char **known = (char **)reader->reading->launches->pdata;
    for (; kernel && !g_str_has_suffix(name, kernel->valuestring); kernel = kernel->next)
        known++;
    reader->reading->mentions_launch = true;
    if (!kernel)
        return;
    Span spans[MAX_ARGUMENTS];
    const int count = arguments_at(reader, object + 3, spans);
    g_autofree char *geometry = count > 1 ? geometry_of(reader, spans[0]) : NULL;
    g_autoptr(GString) launch = g_string_new(geometry);
    bool is_clear = geometry;
    for (int i = 1; is_clear && i < count; i++)
        is_clear = append_argument(reader, spans[i], launch);
    if (is_clear && !*known)
        *known = g_strdup(launch->str);
    if ((!is_clear || !g_str_equal(*known, launch->str)) && !reader->reading->unclear_line)
        reader->reading->unclear_line = reader->tokens[object].line;
}

static void read_api_choice(Reader *reader, guint bracket)
{
    Span spans[MAX_ARGUMENTS];
    const int count = arguments_at(reader, bracket, spans);
    g_autofree char *choice = count ? text_at(reader, spans[count - 1].end - 1) : g_strdup("");
    const char *other = json_string(json_get(reader->settings, "other_apis"), choice, NULL);
    reader->chose_opencl |= !other;
    reader->reading->other_api = reader->chose_opencl ? NULL : other;
}

static void read_assignment(Reader *reader, guint name)
{
    const Span span = expression_at(reader, name + 2);
    char *geometry = geometry_of(reader, span), *value = geometry ?: translate(reader, span);
    const bool follows_type =
        is_word(reader, name - 1) && !IS_ONE_OF(reader, name - 1, "else", "do");
    const bool declares = follows_type || (reader->is_declaring && is(reader, name - 1, ","));
    reader->is_declaring = declares;

    /* What the program's own sizes are made from would be wrong at ours. */
    for (guint at = span.first; is_size(reader, name) && at < span.end; at++)
        forget(look_up(reader, at));

    Binding *binding = declares ? declare(reader, name) : look_up(reader, name);
    forget(binding);
    /* In a branch, a loop or an #if, it may or may not happen. */
    const bool is_certain = !reader->parentheses && !reader->conditionals &&
                            (declares || (binding && binding->depth == reader->depth &&
                                          IS_ONE_OF(reader, name - 1, ";", "{", "}")));
    if (is_certain) {
        binding->value = g_steal_pointer(&value);
        binding->is_geometry = geometry;
    }
    g_free(value);
}

/* Of `(int a, int b) { return EXPRESSION; }`, when the expression names only the parameters. */
static char *translate_function(Reader *reader, guint bracket, int *count)
{
    Reader body = *reader;
    g_autoptr(GHashTable) visible = body.visible = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) stack = body.stack = g_ptr_array_new_with_free_func(binding_free);
    guint at = bracket;
    for (*count = 0; *count < MAX_PARAMETERS && is(reader, at, *count ? "," : "("); ++*count) {
        const guint name = past_integer_type(reader, at + 1);
        if (name == at + 1 || !is_word(reader, name) || is_size(reader, name))
            return NULL;
        declare(&body, name)->value = g_strdup_printf("$%d", *count);
        at = name + 1;
    }
    if (!is(reader, at, ")") || !is(reader, at + 1, "{") || !is(reader, at + 2, "return"))
        return NULL;
    return translate(&body, expression_at(reader, at + 3));
}

/* A lambda that captures nothing, or a function that returns an integer. */
static bool read_function(Reader *reader, guint name)
{
    const bool is_lambda = is(reader, name - 1, "auto") && is(reader, name + 1, "=") &&
                           is(reader, name + 2, "[") && is(reader, name + 3, "]");
    if (!is_lambda && (is(reader, name - 1, ":") || past_integer_type(reader, name - 1) != name))
        return false;
    int count = 0;
    g_autofree char *value = translate_function(reader, name + (is_lambda ? 4 : 1), &count);
    /* A second definition is an overload, or the other branch of an #if. */
    if (!value || look_up(reader, name) || reader->conditionals)
        return false;
    Binding *function = declare(reader, name);
    function->value = g_steal_pointer(&value);
    function->parameters = count;
    return true;
}

static void read_word(Reader *reader, guint at)
{
    if (is(reader, at + 1, "=")) {
        read_assignment(reader, at);
    } else if (is(reader, at + 1, ".") && is_setting(reader, at + 2, "launch")) {
        read_launch(reader, at);
    } else if (is_setting(reader, at, "api_call") && is(reader, at + 1, "(")) {
        read_api_choice(reader, at + 1);
    } else if (is_setting(reader, at - 1, "geometry") && IS_ONE_OF(reader, at + 1, "(", "{")) {
        char *geometry = reader->conditionals ? NULL : translate_geometry(reader, at + 1);
        Binding *binding = declare(reader, at);
        binding->value = geometry;
        binding->is_geometry = true;
    } else if (IS_ONE_OF(reader, at + 1, "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=",
                         "^=", "++", "--") ||
               IS_ONE_OF(reader, at - 1, "++", "--", "&") ||
               (is_word(reader, at - 1) && !is(reader, at - 1, "return") &&
                IS_ONE_OF(reader, at + 1, ";", ",", ")", "(", "{"))) {
        /* It is changed, handed out by address, or declared anew in a way not followed here. */
        forget(look_up(reader, at));
    }
}

static void read_define(Reader *reader, Span line)
{
    const guint name = line.first + 2;
    char *value = translate(reader, (Span){name + 1, line.end});
    /* A macro's text is pasted, so only one that needs no brackets is a value. */
    const bool is_atom =
        line.end == name + 2 ||
        (is(reader, name + 1, "(") && expression_at(reader, name + 2).end == line.end - 1);
    const Binding *earlier = look_up(reader, name);
    /* Two definitions are the branches of an #if. */
    if (!is_atom || (earlier && g_strcmp0(earlier->value, value) != 0))
        g_clear_pointer(&value, g_free);
    declare(reader, name)->value = value;
}

/* Returns its last token. */
static guint read_directive(Reader *reader, guint first)
{
    guint end = first + 1;
    while (end < reader->count && reader->tokens[end].in_directive &&
           !reader->tokens[end].starts_directive)
        end++;
    if (is(reader, first + 1, "define") && end > first + 3)
        read_define(reader, (Span){first, end});
    else if (IS_ONE_OF(reader, first + 1, "if", "ifdef", "ifndef"))
        reader->conditionals++;
    else if (is(reader, first + 1, "endif") && reader->conditionals)
        reader->conditionals--;
    return end - 1;
}

static void read_symbol(Reader *reader, guint at)
{
    if (is(reader, at, "{"))
        reader->depth++;
    else if (is(reader, at, "}"))
        leave_block(reader);
    else if (is(reader, at, "("))
        reader->parentheses++;
    else if (is(reader, at, ")") && reader->parentheses)
        reader->parentheses--;
    else if (is(reader, at, ";"))
        reader->is_declaring = false;
}

HostReading *host_reader_read(const cJSON *settings, const char *text, size_t size)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(binding_free);
    g_autoptr(GHashTable) visible = g_hash_table_new(g_str_hash, g_str_equal);
    HostReading *reading = g_new0(HostReading, 1);
    reading->launches = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(reading->launches, cJSON_GetArraySize(json_get(settings, "kernels")));
    Reader reader = {.settings = settings,
                     .tokens = (const Token *)tokens->data,
                     .count = tokens->len,
                     .visible = visible,
                     .stack = stack,
                     .reading = reading};
    for (guint at = 0; at < reader.count; at++) {
        if (reader.tokens[at].starts_directive)
            at = read_directive(&reader, at);
        else if (!is_word(&reader, at))
            read_symbol(&reader, at);
        else if (!read_function(&reader, at))
            read_word(&reader, at);
    }
    return reading;
}

void host_reading_free(HostReading *reading)
{
    g_ptr_array_unref(reading->launches);
    g_free(reading);
}
