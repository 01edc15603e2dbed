#include "base/text.h"

#include <string.h>

#define ELLIPSIS "…"

char *text_from_bytes(GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_utf8_make_valid(size ? data : "", size);
}

static bool is_printable(gunichar character)
{
    const GUnicodeType type = g_unichar_type(character);
    return character == '\n' || character == '\t' ||
           (type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
            type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR);
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (character != '\r' || at[1] != '\n')
            g_string_append_unichar(out, is_printable(character) ? character : 0xFFFD);
    }
    return g_string_free(out, false);
}

char *text_for_terminal(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *out = g_string_sized_new(strlen(printable));
    bool line_is_blank = true;
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, character);
        /* The Actions runner obeys "::" at the start of a line and "##[" anywhere in it. */
        if ((line_is_blank && g_str_has_prefix(at, "::")) || g_str_has_prefix(at, "#["))
            g_string_append_c(out, ' ');
        line_is_blank = character == '\n' || (line_is_blank && g_unichar_isspace(character));
    }
    return g_string_free(out, false);
}

char *text_shorten(const char *text, size_t max_bytes)
{
    char *valid = g_utf8_make_valid(text, strnlen(text, max_bytes + 4));
    if (strlen(valid) <= max_bytes)
        return valid;
    if (max_bytes < strlen(ELLIPSIS)) {
        *valid = '\0';
        return valid;
    }
    char *cut = g_utf8_find_prev_char(valid, valid + max_bytes - strlen(ELLIPSIS) + 1);
    memcpy(cut, ELLIPSIS, sizeof ELLIPSIS);
    return valid;
}

/* GitHub's parser knows no code span of more than 80 backticks, and lets 255 close any fence, so a
 * longer run could not be enclosed. */
static char *printable_with_short_runs(const char *text)
{
    enum {
        MAX_BACKTICKS = 64
    };
    g_autofree char *printable = text_printable(text);
    GString *out = g_string_sized_new(strlen(printable));
    size_t run = 0;
    for (const char *at = printable; *at; at++) {
        if (*at == '`' && run && run % MAX_BACKTICKS == 0)
            g_string_append_c(out, ' ');
        run = *at == '`' ? run + 1 : 0;
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

static char *backticks_beyond(const char *text, size_t at_least)
{
    size_t length = at_least, run = 0;
    for (const char *at = text; *at; at++) {
        run = *at == '`' ? run + 1 : 0;
        length = MAX(length, run + 1);
    }
    return g_strnfill(length, '`');
}

char *text_markdown_code(const char *text)
{
    g_autofree char *line = g_strdelimit(printable_with_short_runs(text), "\n\t", ' ');
    g_autofree char *ticks = backticks_beyond(line, 1);
    const char *padding = ticks[1] || !*line ? " " : "";
    return g_strconcat(ticks, padding, line, padding, ticks, NULL);
}

/* Backslashes do not stop GitHub from linking and mentioning; only a code span does. */
static bool is_plain_word(const char *word, bool starts_line)
{
    static const char *const active = "[\\\\`*_\\[\\]<>#@&|~$]|(?<!\\d):\\S|:[^\\d]|www\\.|gh-\\d|"
                                      "\\b(?=\\d*[a-f])[0-9a-f]{7,40}\\b";
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new(active, G_REGEX_CASELESS, 0, NULL));
    const char *after_digits = word + strspn(word, "0123456789");
    if (starts_line && (strspn(word, "-+=") || (after_digits > word && strlen(after_digits) == 1 &&
                                                strspn(after_digits, ".)"))))
        return false;
    return !g_regex_match(pattern, word, 0, NULL);
}

/* The length of a simple `span` and its closing punctuation, or zero. */
static size_t span_length(const char *text)
{
    const char *close = *text == '`' ? strchr(text + 1, '`') : NULL;
    if (!close || close == text + 1)
        return 0;
    const char *end = close + 1 + strspn(close + 1, ".,;:)");
    return *end == ' ' || !*end ? end - text : 0;
}

char *text_markdown(const char *text)
{
    g_autofree char *line = g_strstrip(g_strdelimit(text_printable(text), "\n\t", ' '));
    GString *out = g_string_new(NULL);
    for (const char *at = line; *at; at += strspn(at, " ")) {
        const size_t span = span_length(at), length = span ? span : strcspn(at, " ");
        size_t core = length;
        while (!span && core > 1 && at != line && strchr(".,;:", at[core - 1]))
            core--;
        g_autofree char *word = g_strndup(at, core);
        const bool keep = span || is_plain_word(word, at == line);
        g_autofree char *code = keep ? NULL : text_markdown_code(word);
        g_string_append_printf(out, "%s%s%.*s", at == line ? "" : " ", keep ? word : code,
                               (int)(length - core), at + core);
        at += length;
    }
    return g_string_free(out, false);
}

char *text_markdown_fence(const char *text, const char *language)
{
    g_autofree char *block = g_strchomp(printable_with_short_runs(text));
    g_autofree char *fence = backticks_beyond(block, 3);
    return g_strdup_printf("%s%s\n%s\n%s\n", fence, language, block, fence);
}

const char *text_score(double score)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    size_t length = strlen(g_ascii_formatd(digits, sizeof digits, "%.2f", score));
    while (digits[length - 1] == '0')
        length--;
    return text_keep(g_strndup(digits, digits[length - 1] == '.' ? length - 1 : length));
}

const char *text_fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    return text_keep(g_strstrip(g_utf8_normalize(folded, -1, G_NORMALIZE_ALL_COMPOSE)));
}

const char *text_letters(const char *text)
{
    GString *letters = g_string_new(NULL);
    for (const char *at = text_fold(text); *at; at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(letters, g_utf8_get_char(at));
    return text_keep(g_string_free(letters, false));
}

bool text_equal_folded(const char *left, const char *right)
{
    return text_fold(left) == text_fold(right);
}

/* g_intern_string leaks its whole table each time that it grows, so its memory is quadratic. */
const char *text_intern_path(const char *path)
{
    static GMutex lock;
    static GStringChunk *texts;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    texts = texts ?: g_string_chunk_new(1 << 16);
    return path ? g_string_chunk_insert_const(texts, path) : NULL;
}

const char *text_keep(char *taken)
{
    g_autofree char *text = taken;
    return text_intern_path(text);
}

const char *text_intern(const char *text)
{
    return text ? text_keep(g_utf8_make_valid(text, -1)) : NULL;
}

const char *text_intern_printf(const char *format, ...)
{
    g_autofree char *text = TEXT_FROM_ARGUMENTS(format);
    return text_intern(text);
}

const char *text_hash(const char *text)
{
    return text_keep(g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1));
}

const char *text_hash_bytes(GBytes *bytes)
{
    return text_keep(g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes));
}

void text_list_add(GPtrArray *list, const char *text)
{
    g_ptr_array_add(list, (char *)text_intern(text));
}

void text_list_add_once(GPtrArray *list, const char *text)
{
    if (!text_list_has(list, text))
        text_list_add(list, text);
}

bool text_list_has(const GPtrArray *list, const char *text)
{
    return g_ptr_array_find((GPtrArray *)list, text_intern_path(text), NULL);
}

const char *text_list_join(const GPtrArray *list, guint most)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(list->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)list->pdata[i]);
    if (list->len > most)
        g_string_append_printf(text, " and %u more", list->len - most);
    return text_keep(g_string_free(text, false));
}

/* By default the byte 0x85, which is part of many letters, would end a line too. */
static const GRegex *compiled(const char *pattern)
{
    static GMutex lock;
    static GHashTable *known;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    known = known ?: text_table_new(NULL);
    if (!g_hash_table_contains(known, pattern))
        g_hash_table_insert(known, g_strdup(pattern),
                            g_regex_new(pattern, G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL));
    return g_hash_table_lookup(known, pattern);
}

bool text_has_match(const char *text, const char *pattern)
{
    return g_regex_match(compiled(pattern), text, 0, NULL);
}

GStrv text_match(const char *text, const char *pattern)
{
    const GRegex *regex = compiled(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    const int count = g_regex_get_capture_count(regex) + 1;
    GStrv groups = g_regex_match(regex, text, 0, &match) ? g_new0(char *, count + 1) : NULL;
    for (int i = 0; groups && i < count; i++)
        groups[i] = g_match_info_fetch(match, i) ?: g_strdup("");
    return groups;
}

char *text_replace(const char *text, const char *pattern, const char *replacement)
{
    return g_regex_replace(compiled(pattern), text, -1, 0, replacement, 0, NULL);
}

GHashTable *text_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

char *text_to_base64(GBytes *bytes)
{
    return g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *text_from_base64(const char *text)
{
    gsize size = 0;
    guchar *data = g_base64_decode(text, &size);
    return g_bytes_new_take(data, size);
}
