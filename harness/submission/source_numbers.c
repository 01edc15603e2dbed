#include "submission/source_numbers.h"

#include <math.h>
#include <string.h>

enum {
    MAX_DEPTH = 64,
    MAX_TOKENS_READ = 200000,
    MAX_DEFINITION_TOKENS = 256,
};

typedef struct {
    TokenRange value;      /* Empty if it is not known. */
    TokenRange parameters; /* Of a macro or a function, from after its bracket. */
    bool is_dim3;          /* The value is a bracketed list. */
    bool may_be_part;
} Definition;

struct SourceNumbers {
    GHashTable *definitions; /* By name. */
    int tokens_left, depth;
};

typedef struct {
    const GivenNumber *given;
    int count;
} Names;

typedef struct {
    SourceNumbers *numbers;
    Names names, outer_names; /* A function's parameters, and the caller's of this module. */
    const Token *at, *end;
    bool has_failed;
} Reader;

static int nesting(const Token *token)
{
    return token_is_among(token, " ( [ { ") - token_is_among(token, " ) ] } ");
}

static bool is_number_type(const Token *token)
{
    return token_is_among(token, " int unsigned uint long size_t float double int32_t uint32_t "
                                 "int64_t uint64_t cl_int cl_uint cl_ulong const ");
}

const Token *source_numbers_split(TokenRange rest, TokenRange items[NUMBERS_MAX_ITEMS], int *count)
{
    *count = 0;
    int depth = 0;
    for (const Token *at = rest.first; at < rest.end && *count < NUMBERS_MAX_ITEMS; at++) {
        depth += nesting(at);
        const bool is_last = depth < 0 || (depth == 0 && token_is(at, ">>") && at + 1 < rest.end &&
                                           token_is(at + 1, ">"));
        if (is_last || (depth == 0 && token_is(at, ","))) {
            items[(*count)++] = (TokenRange){rest.first, at};
            rest.first = at + 1;
        }
        if (is_last)
            return at;
    }
    return NULL;
}

static Definition *find(const SourceNumbers *numbers, const Token *name)
{
    g_autofree char *text = g_strndup(name->text, name->length);
    return g_hash_table_lookup(numbers->definitions, text);
}

/* A name that is set twice has no one value. */
static void define(SourceNumbers *numbers, const Token *name, Definition definition)
{
    Definition *earlier = find(numbers, name);
    if (earlier)
        *earlier = (Definition){.may_be_part = earlier->may_be_part || definition.may_be_part};
    else
        g_hash_table_insert(numbers->definitions, g_strndup(name->text, name->length),
                            g_memdup2(&definition, sizeof definition));
}

/* Up to the next comma, semicolon or closing bracket; empty if that is far. */
static TokenRange one_expression(const Token *first, const Token *end)
{
    int depth = 0;
    for (const Token *at = first; at < end && at - first < MAX_DEFINITION_TOKENS; at++)
        if ((depth += nesting(at)) < 0 || (depth == 0 && token_is_among(at, " , ; ")))
            return (TokenRange){first, at};
    return (TokenRange){0};
}

/* The token after the round bracket that closes this one, or end. */
static const Token *after_brackets(const Token *open, const Token *end)
{
    TokenRange items[NUMBERS_MAX_ITEMS];
    const TokenRange rest = {
        open + 1, end - open > MAX_DEFINITION_TOKENS ? open + MAX_DEFINITION_TOKENS : end};
    const Token *close = source_numbers_split(rest, items, &(int){0});
    return close ? close + 1 : end;
}

/* Returns the token after the directive. */
static const Token *read_directive(SourceNumbers *numbers, const Token *hash, const Token *end)
{
    const Token *after = hash + 1;
    while (after < end && after->in_directive && !after->starts_directive)
        after++;
    if (after - hash < 4 || !token_is(hash + 1, "define"))
        return after;
    const Token *name = hash + 2;
    Definition macro = {.value = {name + 1, after}};
    if (token_is(name + 1, "(") && name[1].text == name->text + name->length) {
        macro.parameters = (TokenRange){name + 2, after};
        macro.value.first = after_brackets(name + 1, after);
    }
    define(numbers, name, macro);
    return after;
}

/* For a name and a bracket after a type, outside any function. */
static void read_function(SourceNumbers *numbers, const Token *name, const Token *end)
{
    const Token *body = after_brackets(name + 1, end);
    Definition function = {.parameters = {name + 2, body}};
    if (end - body > 2 && token_is(body, "{") && token_is(body + 1, "return"))
        function.value = one_expression(body + 2, end);
    if (body < end && !token_is(body, ";"))
        define(numbers, name, function);
}

static bool divides(TokenRange range)
{
    while (range.first < range.end && !token_is_among(range.first, " / /= >> >>= "))
        range.first++;
    return range.first < range.end;
}

/* For a word that has a token on either side. in_brackets is for a loop's head, and for parameters,
 * whose default value need not be the one passed. */
static void read_name(SourceNumbers *numbers, const Token *name, const Token *end, bool in_brackets,
                      bool is_later)
{
    if (token_is_among(name - 1, " . -> "))
        return;
    const Token *next = name + 1 + (end - name > 3 && token_is(name + 1, ".") ? 2 : 0);
    const bool has_list = token_is_among(name + 1, " ( { ");
    const bool is_declared =
        token_is(name - 1, ",")
            ? !in_brackets
            : name[-1].kind == TOKEN_WORD && !token_is_among(name - 1, " return else ");
    if (token_is(name + 1, "=") && is_declared && !in_brackets)
        define(numbers, name,
               (Definition){.value = one_expression(name + 2, end),
                            .may_be_part = divides(one_expression(name + 2, end))});
    else if (token_is_among(next, " = += -= *= /= %= <<= >>= |= &= ^= ++ -- ") ||
             token_is_among(name - 1, " ++ -- "))
        define(numbers, name,
               (Definition){.may_be_part =
                                in_brackets || is_later || divides(one_expression(next, end))});
    else if (has_list && is_declared && !in_brackets)
        define(numbers, name,
               (Definition){.value = one_expression(name + 1, end), .is_dim3 = true});
    else if (token_is(name - 1, "&") ||
             (is_declared && name[-1].kind == TOKEN_WORD && token_is_among(name + 1, " , ; ) : ")))
        define(numbers, name, (Definition){0});
}

/* From the end of the declaration before the place, to the end of the outermost braces round it. */
static TokenRange function_around(TokenRange file, const Token *place)
{
    const Token *first = file.first;
    int depth = 0;
    for (const Token *at = file.first; at < file.end; at++) {
        depth += at->in_directive ? 0 : nesting(at);
        if (depth > 0 || at->in_directive || !token_is_among(at, " ; } "))
            continue;
        if (at > place)
            return (TokenRange){first, at};
        first = at + 1;
    }
    return (TokenRange){first, file.end};
}

SourceNumbers *source_numbers_new(TokenRange file, const Token *place)
{
    SourceNumbers *numbers = g_new(SourceNumbers, 1);
    *numbers = (SourceNumbers){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               MAX_TOKENS_READ, 0};
    const TokenRange own = function_around(file, place);
    int depth = 0, round = 0;
    for (const Token *at = file.first; at + 1 < file.end; at++) {
        if (at->starts_directive) {
            at = read_directive(numbers, at, file.end) - 1;
            continue;
        }
        depth += nesting(at);
        round += token_is(at, "(") - token_is(at, ")");
        const bool is_own = at >= own.first && at < own.end;
        if (at->kind != TOKEN_WORD || at == file.first || (depth > 0 && !is_own))
            continue;
        if (depth == 0 && token_is(at + 1, "(") && !token_is_among(at - 1, " dim3 , = "))
            read_function(numbers, at, file.end);
        else
            read_name(numbers, at, file.end, round > 0, is_own && at > place);
    }
    return numbers;
}

static gint64 fail(Reader *reader)
{
    reader->has_failed = true;
    reader->at = reader->end;
    return 0;
}

static bool take(Reader *reader, const char *text)
{
    const bool is_next = reader->at < reader->end && token_is(reader->at, text);
    reader->at += is_next;
    return is_next;
}

static void expect(Reader *reader, const char *text)
{
    if (!take(reader, text))
        fail(reader);
}

static const GivenNumber *find_given(Names names, const Token *name)
{
    for (const GivenNumber *one = names.given; one && one < names.given + names.count; one++)
        if (one->name->length == name->length && !memcmp(one->name->text, name->text, name->length))
            return one;
    return NULL;
}

static gint64 read_choice(Reader *reader);
static void read_dim3(Reader *reader, gint64 value[3]);

/* Reads up to the closing bracket, and returns how many there were. */
static int read_list(Reader *reader, gint64 *values, int room)
{
    const char *close = take(reader, "{") ? "}" : ")";
    if (*close == ')')
        expect(reader, "(");
    int count = 0;
    do
        values[count++] = read_choice(reader);
    while (count < room && take(reader, ","));
    expect(reader, close);
    return count;
}

/* Counts the work, so that names defined through each other cannot take long. */
static void evaluate(Reader *caller, TokenRange range, Names names, bool is_list, gint64 value[3])
{
    Reader reader = {caller->numbers, names, caller->outer_names, range.first, range.end, false};
    value[0] = value[1] = value[2] = 1;
    if (!range.first || (reader.numbers->tokens_left -= range.end - range.first + 1) < 0 ||
        ++reader.numbers->depth > MAX_DEPTH)
        fail(&reader);
    else if (is_list)
        read_list(&reader, value, 3);
    else
        read_dim3(&reader, value);
    reader.numbers->depth -= !reader.has_failed;
    if (reader.has_failed || reader.at != reader.end)
        fail(caller);
}

static void evaluate_name(Reader *reader, const Token *name, gint64 value[3])
{
    const GivenNumber *given =
        find_given(reader->names, name) ?: find_given(reader->outer_names, name);
    const Definition *definition = find(reader->numbers, name);
    value[0] = given ? given->value : 1;
    value[1] = value[2] = 1;
    if (given)
        return;
    if (definition && !definition->parameters.first)
        evaluate(reader, definition->value, (Names){0}, definition->is_dim3, value);
    else
        fail(reader);
}

static void read_dim3(Reader *reader, gint64 value[3])
{
    if (take(reader, "dim3") || (reader->at < reader->end && token_is(reader->at, "{")))
        read_list(reader, value, 3);
    else if (reader->end - reader->at == 1 && reader->at->kind == TOKEN_WORD)
        evaluate_name(reader, reader->at++, value);
    else
        value[0] = read_choice(reader);
}

/* Callers give sizes that divide evenly, so rounding changes nothing. */
static gint64 read_call(Reader *reader, const Token *name)
{
    gint64 arguments[NUMBERS_MAX_ITEMS], result[3];
    const int count = read_list(reader, arguments, NUMBERS_MAX_ITEMS);
    const Definition *function = find(reader->numbers, name);
    if (!function && count == 1 && (is_number_type(name) || token_is_among(name, " ceil ceilf ")))
        return arguments[0];
    if (!function && count == 2 && token_is_among(name, " min max "))
        return token_is(name, "min") ? MIN(arguments[0], arguments[1])
                                     : MAX(arguments[0], arguments[1]);
    TokenRange parameters[NUMBERS_MAX_ITEMS];
    int wanted = 0;
    if (reader->has_failed || !function ||
        !source_numbers_split(function->parameters, parameters, &wanted) || wanted != count)
        return fail(reader);
    GivenNumber given[NUMBERS_MAX_ITEMS];
    for (int i = 0; i < count; i++)
        given[i] = (GivenNumber){parameters[i].end - 1, arguments[i]};
    evaluate(reader, function->value, (Names){given, count}, false, result);
    return result[0];
}

static gint64 read_literal(Reader *reader, const Token *token)
{
    g_autofree char *written = g_strndup(token->text, token->length);
    g_auto(GStrv) groups = g_strsplit(written, "'", -1);
    g_autofree char *text = g_strjoinv("", groups);
    char *rest = NULL;
    const double value = g_ascii_strtod(text, &rest);
    const bool is_octal = text[0] == '0' && g_ascii_isdigit(text[1]);
    return rest[strspn(rest, "uUlLfF")] || is_octal || value != floor(value) || value > 0x1p52
               ? fail(reader)
               : (gint64)value;
}

static bool take_type(Reader *reader)
{
    const Token *first = reader->at;
    while (reader->at < reader->end && is_number_type(reader->at))
        reader->at++;
    return reader->at > first;
}

static gint64 read_size_of(Reader *reader)
{
    expect(reader, "(");
    const bool is_double = take(reader, "double");
    const bool is_unsigned = take(reader, "unsigned");
    if (!is_double && !take(reader, "int") && !is_unsigned && !take(reader, "float") &&
        !take(reader, "uint") && !take(reader, "int32_t"))
        expect(reader, "uint32_t");
    expect(reader, ")");
    return is_double ? 8 : 4;
}

/* Casts between numbers change nothing here. */
static void skip_casts(Reader *reader)
{
    for (const Token *before = NULL; before != reader->at;) {
        before = reader->at;
        const bool is_cast =
            (take(reader, "(") && take_type(reader) && take(reader, ")")) ||
            (reader->at == before && take(reader, "static_cast") && take(reader, "<") &&
             take_type(reader) && take(reader, ">")) ||
            (reader->at == before && take(reader, "std") && take(reader, ":") && take(reader, ":"));
        reader->at = is_cast ? reader->at : before;
    }
}

static gint64 read_operand(Reader *reader)
{
    skip_casts(reader);
    gint64 value[3] = {0};
    if (reader->at == reader->end)
        return fail(reader);
    if (token_is(reader->at, "(")) {
        read_list(reader, value, 1);
        return value[0];
    }
    const Token *token = reader->at++;
    if (token->kind != TOKEN_WORD)
        return token->kind == TOKEN_NUMBER ? read_literal(reader, token) : fail(reader);
    if (token_is(token, "sizeof"))
        return read_size_of(reader);
    if (reader->at < reader->end && token_is(reader->at, "("))
        return read_call(reader, token);
    evaluate_name(reader, token, value);
    if (!take(reader, ".") || take(reader, "x"))
        return value[0];
    return take(reader, "y") ? value[1] : take(reader, "z") ? value[2] : fail(reader);
}

static int precedence(const Token *token)
{
    return token_is_among(token, " * / % ")       ? 5
           : token_is_among(token, " + - ")       ? 4
           : token_is_among(token, " << >> ")     ? 3
           : token_is_among(token, " < > <= >= ") ? 2
                                                  : token_is_among(token, " == != ");
}

/* No value is negative or above 2^52, so a double holds each exactly. */
static gint64 apply(Reader *reader, const Token *sign, gint64 left, gint64 right)
{
    const double a = left, b = right;
    double value = 0;
    if (token_is_among(sign, " / % "))
        value = !right ? -1 : token_is(sign, "/") ? (double)(gint64)(left / right) : left % right;
    else if (token_is_among(sign, " << >> "))
        value = floor(ldexp(a, (token_is(sign, "<<") ? 1 : -1) * (int)MIN(right, 64)));
    else if (token_is_among(sign, " * + - "))
        value = token_is(sign, "*") ? a * b : token_is(sign, "+") ? a + b : a - b;
    else
        value = a < b   ? token_is_among(sign, " < <= != ")
                : a > b ? token_is_among(sign, " > >= != ")
                        : token_is_among(sign, " <= >= == ");
    return value < 0 || value > 0x1p52 ? fail(reader) : (gint64)value;
}

static gint64 read_operations(Reader *reader, int above)
{
    gint64 value = read_operand(reader);
    while (reader->at < reader->end && precedence(reader->at) > above) {
        const Token *sign = reader->at++;
        value = apply(reader, sign, value, read_operations(reader, precedence(sign)));
    }
    return value;
}

static gint64 read_choice(Reader *reader)
{
    if (++reader->numbers->depth > MAX_DEPTH)
        return fail(reader);
    gint64 value = read_operations(reader, 0);
    if (take(reader, "?")) {
        const gint64 if_true = read_choice(reader);
        expect(reader, ":");
        const gint64 if_false = read_choice(reader);
        value = value ? if_true : if_false;
    }
    reader->numbers->depth--;
    return value;
}

bool source_numbers_evaluate(SourceNumbers *numbers, TokenRange expression,
                             const GivenNumber *given, int given_count, gint64 value[3])
{
    Reader reader = {numbers, .outer_names = {given, given_count}};
    numbers->depth = 0;
    evaluate(&reader, expression, (Names){0}, false, value);
    return !reader.has_failed;
}

const Token *source_numbers_origin(const SourceNumbers *numbers, const Token *name)
{
    const Definition *definition = find(numbers, name);
    const Token *source = definition ? definition->value.first : NULL;
    return source && definition->value.end == source + 1 && source->kind == TOKEN_WORD ? source
                                                                                       : name;
}

bool source_numbers_may_be_part(const SourceNumbers *numbers, const Token *name)
{
    const Definition *definition = find(numbers, name);
    return definition && definition->may_be_part;
}

void source_numbers_free(SourceNumbers *numbers)
{
    g_hash_table_unref(numbers->definitions);
    g_free(numbers);
}
