#include "task/input_file.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "task/input_sizes.h"
#include "task/input_words.h"

enum {
    FIELDS = CLG_MAX_TASK_BUFFERS + CLG_MAX_SIZES,
    MAX_QUOTED_BYTES = 40,
};

/* What a file may name: an input or a size. */
typedef struct {
    const char *name; /* NULL where the task has none. */
    clg_type type;
    GArray *values; /* InputValue */
    guint rows, row_length;
    int uneven_line; /* The first whose row is not as long as the first row. */
    int gap_line;    /* The first on which its column is empty. */
} Field;

typedef struct {
    const clg_task *task;
    Field fields[FIELDS];
    Field *current;     /* What the next row belongs to, unless there is a header. */
    GPtrArray *columns; /* The Field under each heading, or NULL. */
    bool header_has_cells, has_values, has_point, has_comma;
    int line, title_line; /* Of a title with numbers. */
    InputFile *file;
    GError *error;
} Reader;

G_GNUC_PRINTF(3, 4) static bool refuse(Reader *reader, int line, const char *format, ...)
{
    g_autofree char *cause = TEXT_FROM_ARGUMENTS(format);
    return error_set(&reader->error, ERROR_USAGE, "line %d: %s", line, cause);
}

static char *list_inputs(const Reader *reader)
{
    GString *names = g_string_new(NULL);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        if (reader->fields[b].name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", reader->fields[b].name);
    return g_string_free(names, false);
}

static Field *find_field(Reader *reader, const char *word)
{
    Field *alike = NULL;
    for (Field *field = reader->fields; field < reader->fields + FIELDS; field++) {
        if (g_strcmp0(field->name, word) == 0)
            return field;
        if (field->name && g_ascii_strcasecmp(field->name, word) == 0)
            alike = field;
    }
    return alike;
}

static const InputWord *word_at(const InputLine *line, guint index)
{
    return &g_array_index(line->words, InputWord, index);
}

static int first_line_of(const Field *field)
{
    return g_array_index(field->values, InputValue, 0).line;
}

static bool shares_cell(const InputLine *line, guint index)
{
    return index > 0 && word_at(line, index - 1)->cell == word_at(line, index)->cell;
}

static bool add_value(Reader *reader, Field *field, const char *word)
{
    InputValue value = {.line = reader->line};
    g_autoptr(GError) cause = NULL;
    if (!input_word_read(word, field->type, &value.bits, &cause))
        return refuse(reader, reader->line, "%s: %s", field->name, cause->message);
    reader->has_point |= strchr(word, '.') != NULL;
    reader->has_comma |= strchr(word, ',') != NULL;
    if (reader->has_point && reader->has_comma)
        return refuse(reader, reader->line,
                      "the file's numbers have both points and commas: use one for fractions, and "
                      "do not group digits");
    g_array_append_val(field->values, value);
    reader->has_values = true;
    return true;
}

/* "1,5 2,5" could be two numbers or four, and "1 000;2" two or three. */
static bool check_separators(Reader *reader, const InputLine *line, guint from)
{
    bool is_tight = false, is_spaced = false, is_split = false;
    for (guint i = from + 1; i < line->words->len; i++) {
        if (word_at(line, i)->cell > word_at(line, i - 1)->cell + 1)
            return refuse(reader, line->number, "a cell between two values is empty");
        is_split |= shares_cell(line, i);
        is_spaced |= word_at(line, i)->follows_blank;
        is_tight |= !word_at(line, i)->follows_blank;
    }
    const bool is_mixed =
        line->separator == ',' ? is_tight && is_spaced : is_split && line->has_cells && is_tight;
    return !is_mixed || refuse(reader, line->number,
                               "the values are separated in two ways: use one, and write "
                               "fractions with a point");
}

static bool add_row(Reader *reader, const InputLine *line, guint from)
{
    Field *field = reader->current;
    const guint length = line->words->len - from;
    for (guint i = from; i < line->words->len; i++)
        if (!add_value(reader, field, word_at(line, i)->text))
            return false;
    if (length && field->rows++ == 0)
        field->row_length = length;
    if (length && length != field->row_length && !field->uneven_line)
        field->uneven_line = line->number;
    return check_separators(reader, line, from);
}

static bool add_to_columns(Reader *reader, const InputLine *line)
{
    const GPtrArray *columns = reader->columns;
    if (!reader->header_has_cells && line->words->len != columns->len)
        return refuse(reader, line->number, "there are %u values under %u headings",
                      line->words->len, columns->len);
    for (guint i = 0; i < line->words->len; i++) {
        const guint column = reader->header_has_cells ? word_at(line, i)->cell : i;
        if (column >= columns->len)
            return refuse(reader, line->number,
                          "there are more values than headings: write fractions with a point");
        Field *field = columns->pdata[column];
        if (field && reader->header_has_cells && shares_cell(line, i))
            return refuse(reader, line->number, "a cell of %s holds two values", field->name);
        if (field && field->gap_line)
            return refuse(reader, field->gap_line, "a cell of %s is empty", field->name);
        if (field && !add_value(reader, field, word_at(line, i)->text))
            return false;
    }
    /* Columns may differ in length, but not have holes. */
    for (Field *field = reader->fields; field < reader->fields + FIELDS; field++) {
        const GArray *values = field->values;
        const bool is_here =
            values->len && g_array_index(values, InputValue, values->len - 1).line == line->number;
        if (!is_here && !field->gap_line)
            field->gap_line = line->number;
    }
    return true;
}

static bool begin_field(Reader *reader, Field *field)
{
    field->gap_line = 0;
    return !field->values->len || refuse(reader, reader->line, "%s was already given on line %d",
                                         field->name, first_line_of(field));
}

/* The Field of each column; NULL unless the line is a row of several headings. */
static GPtrArray *read_header(Reader *reader, const InputLine *line)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    guint known = 0;
    for (guint i = 0; i < line->words->len; i++) {
        const InputWord *word = word_at(line, i);
        if (input_word_is_numeric(word->text))
            return NULL;
        const bool is_alone =
            !shares_cell(line, i) && (i + 1 == line->words->len || !shares_cell(line, i + 1));
        Field *field = is_alone || !line->has_cells ? find_field(reader, word->text) : NULL;
        g_ptr_array_set_size(columns, (line->has_cells ? word->cell : i) + 1);
        columns->pdata[columns->len - 1] = field;
        known += field != NULL;
    }
    const bool is_header = line->words->len > 1 && !line->has_assign &&
                           known >= (line->has_cells ? 1 : line->words->len);
    return is_header ? g_steal_pointer(&columns) : NULL;
}

static bool begin_columns(Reader *reader, const InputLine *line, GPtrArray *taken_columns)
{
    g_autoptr(GPtrArray) earlier G_GNUC_UNUSED = reader->columns;
    reader->columns = taken_columns;
    reader->header_has_cells = line->has_cells;
    for (guint i = 0; i < taken_columns->len; i++) {
        Field *field = taken_columns->pdata[i];
        guint first = 0;
        if (field && g_ptr_array_find(taken_columns, field, &first) && first < i)
            return refuse(reader, line->number, "two columns are headed %s", field->name);
        if (field && !begin_field(reader, field))
            return false;
    }
    return true;
}

static bool has_numbers(const InputLine *line)
{
    FOR_VALUES (const InputWord, word, line->words)
        if (input_word_is_numeric(word->text))
            return true;
    return false;
}

static bool refuse_word(Reader *reader, const InputLine *line)
{
    g_autofree char *inputs = list_inputs(reader);
    if (reader->title_line && !reader->current && input_word_is_numeric(word_at(line, 0)->text))
        return refuse(reader, reader->title_line,
                      "this begins with neither a number nor an input's name (%s). If it is a "
                      "title, put the name below it",
                      inputs);
    g_autofree char *word = text_shorten(word_at(line, 0)->text, MAX_QUOTED_BYTES);
    return refuse(reader, line->number,
                  input_word_is_numeric(word_at(line, 0)->text)
                      ? "\"%s\" belongs to no input: put its name first (%s)"
                      : "\"%s\" is neither a number nor the name of an input (%s)",
                  word, inputs);
}

static bool read_line(const InputLine *line, void *user_data)
{
    Reader *reader = user_data;
    reader->line = line->number;
    GPtrArray *columns = read_header(reader, line);
    if (columns)
        return begin_columns(reader, line, columns);
    const char *first = word_at(line, 0)->text;
    Field *named = find_field(reader, first);
    if (named && (line->words->len == 1 || line->has_assign ||
                  input_word_is_numeric(word_at(line, 1)->text))) {
        g_clear_pointer(&reader->columns, g_ptr_array_unref);
        reader->current = named;
        return begin_field(reader, named) && add_row(reader, line, 1);
    }
    const bool is_data = input_word_is_numeric(first);
    if (reader->columns && (is_data || reader->has_values || has_numbers(line)))
        return add_to_columns(reader, line);
    if (is_data && reader->current)
        return add_row(reader, line, 0);
    if (is_data || reader->has_values ||
        (line->has_assign && has_numbers(line) && !line->has_cells &&
         input_word_is_numeric(word_at(line, 1)->text)))
        return refuse_word(reader, line);
    /* A title. One with numbers may be a mistyped first row, so no row may follow without a name.
     */
    if (has_numbers(line)) {
        reader->current = NULL;
        reader->title_line = line->number;
    }
    return true;
}

static bool read_given_sizes(Reader *reader)
{
    for (int i = 0; i < CLG_MAX_SIZES; i++) {
        const Field *field = &reader->fields[CLG_MAX_TASK_BUFFERS + i];
        const GArray *values = field->values;
        if (values->len == 0)
            continue;
        const InputValue last = g_array_index(values, InputValue, MIN(values->len - 1, 1));
        if (values->len > 1 || last.bits == 0)
            return refuse(reader, last.line, "%s is a size: it takes one number, of at least 1",
                          field->name);
        reader->file->shape.size[i] = last.bits;
    }
    return true;
}

/* A matrix on one line is a single row, unless something else says how long its rows are. */
static bool read_row_lengths(Reader *reader, bool of_single_rows)
{
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++) {
        const Field *field = &reader->fields[b];
        const int size = input_sizes_of_row(reader->task, b);
        if (size < 0 || field->rows == 0 || (field->rows == 1) != of_single_rows)
            continue;
        guint64 *length = &reader->file->shape.size[size];
        if (field->uneven_line)
            return refuse(reader, field->uneven_line,
                          "this row of %s is not as long as its first, which has %u values",
                          field->name, field->row_length);
        if (*length && *length != field->row_length && field->rows > 1 && field->row_length > 1)
            return refuse(reader, first_line_of(field),
                          "the rows of %s have %u values, but %s is %" G_GUINT64_FORMAT,
                          field->name, field->row_length, reader->task->size_names[size], *length);
        *length = *length ?: field->row_length;
    }
    return true;
}

static bool find_shape(Reader *reader)
{
    guint64 lengths[CLG_MAX_TASK_BUFFERS] = {0};
    int last_line = 0;
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++) {
        const Field *field = &reader->fields[b];
        if (!field->name)
            continue;
        if (!(lengths[b] = field->values->len))
            return error_set(&reader->error, ERROR_USAGE,
                             "there are no values for %1$s: add a line such as \"%1$s: 1 2 3\"",
                             field->name);
        last_line = MAX(last_line, g_array_index(field->values, InputValue, lengths[b] - 1).line);
    }
    g_autoptr(GError) cause = NULL;
    return read_given_sizes(reader) && read_row_lengths(reader, false) &&
           read_row_lengths(reader, true) &&
           (input_sizes_solve(reader->task, lengths, &reader->file->shape, &cause) ||
            refuse(reader, last_line, "%s", cause->message));
}

static void fit_to_task(void *context)
{
    Reader *reader = context;
    if (!find_shape(reader))
        return;
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++) {
        g_ptr_array_add(buffers, g_new(guint32, reader->fields[b].values->len));
        input_file_copy(reader->file, b, buffers->pdata[b]);
    }
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++) {
        const Field *field = &reader->fields[b];
        for (guint i = 0; i < field->values->len && !reader->error; i++) {
            const char *rule =
                reader->task->input_fault(&reader->file->shape, buffers->pdata, b, i);
            if (rule)
                refuse(reader, g_array_index(field->values, InputValue, i).line,
                       "%s[%u] breaks a rule of the task: %s", field->name, i, rule);
        }
    }
}

static void reader_init(Reader *reader)
{
    const clg_task *task = reader->task;
    int inputs = 0;
    for (int i = 0; i < FIELDS; i++) {
        Field *field = &reader->fields[i];
        field->values = g_array_new(false, false, sizeof(InputValue));
        if (i >= CLG_MAX_TASK_BUFFERS) {
            field->name = task->size_names[i - CLG_MAX_TASK_BUFFERS];
            field->type = CLG_UINT;
            continue;
        }
        reader->file->values[i] = g_array_ref(field->values);
        if (!task->buffers[i].name || task->buffers[i].role != CLG_INPUT)
            continue;
        field->name = task->buffers[i].name;
        field->type = task->buffers[i].type;
        /* A task's only input needs no name. */
        reader->current = inputs++ ? NULL : field;
    }
}

InputFile *input_file_parse(const clg_task *task, const char *text, size_t size, GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL))
        return error_set_null(error, ERROR_USAGE, "it is not UTF-8 text: save it as \"CSV UTF-8\"");
    g_autoptr(InputFile) file = g_new0(InputFile, 1);
    g_autofree char *terminated = g_strndup(size ? text : "", size);
    Reader reader = {.task = task, .file = file};
    reader_init(&reader);
    if (input_words_visit(terminated, read_line, &reader))
        reference_guard(fit_to_task, &reader, &reader.error);
    g_clear_pointer(&reader.columns, g_ptr_array_unref);
    for (int i = 0; i < FIELDS; i++)
        g_array_unref(reader.fields[i].values);
    return error_pass(error, &reader.error) ? g_steal_pointer(&file) : NULL;
}

InputFile *input_file_load(const clg_task *task, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = file_read(path, INPUT_FILE_MAX_BYTES, &cause);
    if (!bytes)
        return error_set_null(error, ERROR_USAGE, "%s", cause->message);
    return input_file_parse(task, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
               ?: error_prefix_null(error, "%s: ", path);
}

void input_file_copy(const InputFile *file, int buffer, guint32 *to)
{
    for (guint i = 0; i < file->values[buffer]->len; i++)
        to[i] = g_array_index(file->values[buffer], InputValue, i).bits;
}

void input_file_free(InputFile *file)
{
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        g_array_unref(file->values[b]);
    g_free(file);
}
