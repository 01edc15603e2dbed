#include "course/table.h"

#include <csv.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "submission/tokens.h"

enum {
    TABLE_MAX_ROWS = 100000,
    TABLE_MAX_COLUMNS = 1000,
    MAX_ROWS_ABOVE_HEADER = 30,
};

typedef struct Reader Reader;
struct Reader {
    const TableColumn *columns;
    void (*take_row)(Reader *reader);
    GPtrArray *cells;
    int line, row_line, rows_seen;
    bool is_done;
    GError *error;

    char separator;
    int header_line, header_score;
    GPtrArray *header; /* The key of each column, or NULL. */
    cJSON *rows;
};

static bool is_padding(const char *character)
{
    const gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || g_unichar_type(code) == G_UNICODE_FORMAT;
}

static void on_cell(void *data, size_t size, void *context)
{
    Reader *reader = context;
    g_autofree char *text = g_strndup(size ? data : "", size);
    const char *start = text, *end = text + size;
    while (start < end && is_padding(start))
        start = g_utf8_next_char(start);
    while (start < end && is_padding(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    if (reader->cells->len == 0)
        reader->row_line = reader->line;
    if (reader->cells->len < TABLE_MAX_COLUMNS)
        g_ptr_array_add(reader->cells, g_strndup(start, end - start));
    else if (start < end && reader->rows && !reader->error)
        error_set(&reader->error, ERROR_USAGE, "line %d: the limit is %d columns", reader->line,
                  TABLE_MAX_COLUMNS);
}

static void on_row(int terminator G_GNUC_UNUSED, void *context)
{
    Reader *reader = context;
    GPtrArray *cells = reader->cells;
    while (cells->len && !*(char *)cells->pdata[cells->len - 1])
        g_ptr_array_set_size(cells, cells->len - 1);
    if (cells->len && !reader->is_done && !reader->error) {
        reader->rows_seen++;
        reader->take_row(reader);
    }
    reader->is_done |= reader->error != NULL;
    g_ptr_array_set_size(cells, 0);
}

/* Feeds the parser a line at a time, so that rows know their lines. */
static void read_rows(Reader *reader, const char *text, char separator)
{
    struct csv_parser parser;
    csv_init(&parser, 0); /* Not strict: people type Anna "Ann" Lee without doubling quotes. */
    csv_set_delim(&parser, separator);
    reader->line = reader->rows_seen = 0;
    reader->is_done = false;
    int row_start = 1;
    while (*text && !reader->is_done) {
        size_t length = strcspn(text, "\r\n");
        length += g_str_has_prefix(text + length, "\r\n") ? 2 : text[length] != '\0';
        reader->line++;
        const int rows_before = reader->rows_seen;
        csv_parse(&parser, text, length, on_cell, on_row, reader);
        row_start = reader->rows_seen > rows_before ? reader->line + 1 : row_start;
        text += length;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, on_cell, on_row, reader) != 0 && reader->rows && !reader->error)
        error_set(&reader->error, ERROR_USAGE, "line %d: a quotation mark is never closed",
                  row_start);
    csv_free(&parser);
    g_ptr_array_set_size(reader->cells, 0);
}

static const char *key_of_heading(const TableColumn *columns, const char *heading)
{
    g_autofree char *word = g_strconcat("|", text_letters(heading), "|", NULL);
    for (const TableColumn *column = columns; column->key; column++)
        if (strstr(column->headings, word))
            return column->key;
    return NULL;
}

/* The header is the first row with the most known headings, under whichever separator gives it. */
static void consider_as_header(Reader *reader)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    int score = 0;
    for (guint i = 0; i < reader->cells->len; i++) {
        const char *key = key_of_heading(reader->columns, reader->cells->pdata[i]);
        score += key && !g_ptr_array_find(keys, key, NULL) ? TABLE_MAX_COLUMNS : 0;
        g_ptr_array_add(keys, (void *)key);
    }
    score += score && keys->len > 1;
    if (score > reader->header_score) {
        g_ptr_array_unref(reader->header);
        reader->header = g_steal_pointer(&keys);
        reader->header_score = score;
        reader->header_line = reader->row_line;
    }
    reader->is_done = reader->rows_seen > MAX_ROWS_ABOVE_HEADER;
}

static bool repeats_header(const Reader *reader)
{
    for (guint i = 0; i < reader->header->len; i++) {
        const char *key = reader->header->pdata[i];
        if (key && (i >= reader->cells->len ||
                    key != key_of_heading(reader->columns, reader->cells->pdata[i])))
            return false;
    }
    return true;
}

/* A "# comment", or a rule such as "-----". */
static bool is_decoration(const GPtrArray *cells)
{
    const char *text = cells->pdata[0];
    return cells->len == 1 && (g_str_has_prefix(text, "# ") || !text[strspn(text, "-=_*`~")]);
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool holds_numbers(const Reader *reader, guint position)
{
    for (const TableColumn *column = reader->columns; column->key; column++)
        if (position < reader->header->len && column->key == reader->header->pdata[position])
            return column->kind == TABLE_NUMBER;
    return false;
}

/* A decimal comma without quotes puts the fraction into the next cell. */
static void check_split_numbers(Reader *reader, const cJSON *row)
{
    char **cells = (char **)reader->cells->pdata;
    for (guint i = 0; reader->separator == ',' && i + 1 < reader->cells->len && !reader->error; i++)
        if (holds_numbers(reader, i) && !holds_numbers(reader, i + 1) &&
            is_digits(cells[i] + (*cells[i] == '+')) && is_digits(cells[i + 1]))
            table_refuse(row, &reader->error,
                         "%1$s,%2$s could be one number or two cells: write %1$s.%2$s for one, or "
                         "%1$s.0,%2$s for two",
                         cells[i], cells[i + 1]);
}

static void add_row(Reader *reader)
{
    const GPtrArray *cells = reader->cells;
    if (reader->row_line <= reader->header_line || is_decoration(cells) || repeats_header(reader))
        return;
    cJSON *row = json_append_object(reader->rows);
    json_set_number(row, "line", reader->row_line);
    check_split_numbers(reader, row);
    if (reader->error)
        return;
    if (reader->rows_seen > TABLE_MAX_ROWS)
        table_refuse(row, &reader->error, "the limit is %d rows", TABLE_MAX_ROWS);
    else if (cells->len > reader->header->len)
        table_refuse(row, &reader->error,
                     "there are more cells than headings: put quotes around text with a '%c'",
                     reader->separator);
    for (guint i = 0; i < reader->header->len && !reader->error; i++) {
        const char *key = reader->header->pdata[i];
        const char *cell = i < cells->len ? cells->pdata[i] : "";
        const char *earlier = key ? json_string(row, key, NULL) : NULL;
        if (earlier && *cell && !g_str_equal(earlier, cell))
            table_refuse(row, &reader->error, "two columns give the %s: \"%s\" and \"%s\"", key,
                         earlier, cell);
        else if (key && !earlier)
            json_set_string(row, key, *cell ? cell : NULL);
    }
}

static bool find_header(Reader *reader, const char *text, GError **error)
{
    reader->take_row = consider_as_header;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        const int best = reader->header_score;
        read_rows(reader, text, *separator);
        if (reader->header_score > best)
            reader->separator = *separator;
    }
    if (reader->header_score)
        return true;
    g_autoptr(GString) keys = g_string_new(NULL);
    for (const TableColumn *column = reader->columns; column->key; column++)
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", column->key);
    return error_set(error, ERROR_USAGE, "there is no header row with any of these: %s", keys->str);
}

cJSON *table_parse(const char *text, size_t size, const TableColumn *columns, GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL))
        return error_set_null(error, ERROR_USAGE, "it is not UTF-8 text: save it as \"CSV UTF-8\"");
    g_autofree char *terminated = g_strndup(text, size);
    const char *body = terminated + (g_str_has_prefix(terminated, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    Reader reader = {.columns = columns, .cells = cells, .header = g_ptr_array_new()};
    if (find_header(&reader, body, error)) {
        reader.rows = cJSON_CreateArray();
        reader.take_row = add_row;
        read_rows(&reader, body, reader.separator);
    }
    g_ptr_array_unref(reader.header);
    if (!error_pass(error, &reader.error))
        g_clear_pointer(&reader.rows, cJSON_Delete);
    return reader.rows;
}

cJSON *table_load(const char *path, const TableColumn *columns, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, TABLE_MAX_BYTES, error);
    if (!bytes)
        return NULL;
    return table_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), columns, error)
               ?: error_prefix_null(error, "%s: ", path);
}

const char *table_cell(const cJSON *row, const char *key)
{
    return text_intern(json_string(row, key, NULL));
}

bool table_has_column(const cJSON *row, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(row, key) != NULL;
}

bool table_refuse(const cJSON *row, GError **error, const char *format, ...)
{
    g_autofree char *cause = TEXT_FROM_ARGUMENTS(format);
    return error_set(error, ERROR_USAGE, "line %.0f: %s", json_number(row, "line", 0), cause);
}
