#include "task/input_words.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MINUS_SIGN = 0x2212,
    MAX_QUOTED_BYTES = 40,
};

static bool is_blank(gunichar character)
{
    return g_unichar_isspace(character) || g_unichar_type(character) == G_UNICODE_FORMAT;
}

/* A spreadsheet's #N/A or #DIV/0! must not hide the rest of its row. */
static bool starts_comment(const char *at)
{
    if (*at != '#')
        return g_str_has_prefix(at, "//");
    return !g_unichar_isupper(g_utf8_get_char(at + 1)) ||
           g_unichar_islower(g_utf8_get_char(g_utf8_next_char(at + 1)));
}

static const char *end_of_content(const char *line)
{
    while (*line && !strchr("\r\n", *line) && !starts_comment(line))
        line++;
    return line;
}

static const char *next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return at + (g_str_has_prefix(at, "\r\n") ? 2 : *at != '\0');
}

/* A semicolon or a tab only counts between two words, since people also end and indent lines with
 * them. */
static char find_separator(const char *text)
{
    for (; *text; text = next_line(text)) {
        char last_word = 0, between = 0;
        for (const char *at = text, *end = end_of_content(text); at < end; at++) {
            if (*at == ';' || (*at == '\t' && !between))
                between = *at;
            if (strchr(" ;\t", *at))
                continue;
            if (between && last_word && !strchr(",:=", last_word))
                return between;
            last_word = *at;
            between = 0;
        }
    }
    return ',';
}

static void split_line(const char *text, InputLine *line)
{
    const char *end = end_of_content(text);
    g_autoptr(GString) word = g_string_new(NULL);
    InputWord next = {0};
    bool is_quoted = false;
    for (const char *at = text; at <= end; at = g_utf8_next_char(at)) {
        const gunichar character = at < end ? g_utf8_get_char(at) : ' ';
        const bool ends_cell = !is_quoted && character == (gunichar)line->separator;
        const bool assigns = character == ':' || character == '=';
        is_quoted ^= character == '"';
        if (!ends_cell && !assigns && character != '"' && character != ';' &&
            !is_blank(character)) {
            g_string_append_unichar(word, character == MINUS_SIGN ? '-' : character);
            continue;
        }
        if (word->len) {
            next.text = text_intern(word->str);
            g_array_append_val(line->words, next);
            g_string_truncate(word, 0);
            next.follows_blank = false;
        }
        next.cell += ends_cell;
        next.follows_blank |= is_blank(character);
        line->has_cells |= ends_cell;
        line->has_assign |= assigns;
    }
}

bool input_words_visit(const char *text, bool (*visit)(const InputLine *line, void *user_data),
                       void *user_data)
{
    const char separator = find_separator(text);
    for (int number = 1; *text; text = next_line(text), number++) {
        g_autoptr(GArray) words = g_array_new(false, false, sizeof(InputWord));
        InputLine line = {.number = number, .words = words, .separator = separator};
        split_line(text, &line);
        /* A rule such as "-----" is only decoration. */
        const char *first = words->len ? g_array_index(words, InputWord, 0).text : "";
        const bool is_rule = words->len == 1 && strlen(first) > 2 && !first[strspn(first, "-_*`~")];
        if (words->len && !is_rule && !visit(&line, user_data))
            return false;
    }
    return true;
}

bool input_word_is_numeric(const char *word)
{
    char *end = NULL;
    g_ascii_strtod(word, &end);
    return !*end || *word == '#' || g_ascii_isdigit(word[strspn(word, "+-.[({")]);
}

static bool refuse(const char *word, const char *cause, GError **error)
{
    g_autofree char *shown = text_shorten(word, MAX_QUOTED_BYTES);
    return error_set(error, ERROR_USAGE, "\"%s\" %s", shown, cause);
}

static bool read_number(const char *word, double *value, GError **error)
{
    const char *digits = word + strspn(word, "+-");
    if (text_has_match(digits, "^[1-9][0-9]{0,2},[0-9]{3}$"))
        return refuse(word, "could be a fraction or thousands: use a point, or drop the comma",
                      error);
    if (digits[0] == '0' && g_ascii_isdigit(digits[1]))
        return refuse(word,
                      "looks like part of a number: use a decimal point, and do not group digits",
                      error);
    g_autofree char *plain = g_strdelimit(g_strdup(word), ",", '.');
    char *end = NULL;
    *value = g_ascii_strtod(plain, &end);
    const bool has_suffix = end > plain && strchr("fFuU", *end);
    if (end == plain || (*end && (!has_suffix || end[1])))
        return refuse(word, "is not a number", error);
    const bool is_spelled_out = g_ascii_isalpha(*digits);
    return is_spelled_out || isfinite((float)*value) || refuse(word, "is too large", error);
}

bool input_word_read(const char *word, clg_type type, guint32 *bits, GError **error)
{
    double value = 0;
    if (!read_number(word, &value, error))
        return false;
    if (type == CLG_FLOAT) {
        memcpy(bits, &(float){(float)value}, sizeof *bits);
        return true;
    }
    if (type == CLG_UINT && !(value == floor(value) && value >= 0 && value <= G_MAXUINT32))
        return refuse(word, "is not a whole number from 0 to 4294967295", error);
    if (type == CLG_INT && !(value == floor(value) && value >= G_MININT32 && value <= G_MAXINT32))
        return refuse(word, "is not a whole number from -2147483648 to 2147483647", error);
    *bits = (guint32)(gint64)value;
    return true;
}
