/* The input files of `clgrade run`, for a task with a matrix and a vector. */
#include "tests/support/support.h"

#include "base/error.h"
#include "task/clgrade_inputs.h"
#include "task/input_file.h"

enum {
    MATRIX,
    COUNTS,
    ROUNDS = 2000,
};

static uint64_t length(const clg_shape *shape, int buffer)
{
    return buffer == MATRIX ? shape->size[0] * shape->size[1] : shape->size[2] + 2;
}

static const clg_task task = {
    .size_names = {"width", "height", "n"},
    .buffers = {{"matrix", CLG_FLOAT, CLG_INPUT},
                {"counts", CLG_INT, CLG_INPUT},
                {"out", CLG_FLOAT, CLG_OUTPUT}},
    .row_sizes = {[MATRIX] = "width"},
    .input_fault = clg_any_input,
    .length = length,
};

/* The sizes and values, or the error. */
static char *describe(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(InputFile) file = input_file_parse(&task, text, strlen(text), &error);
    assert_true(file || error_is(error, ERROR_USAGE));
    if (!file)
        return g_strdup(error->message);
    const uint64_t *size = file->shape.size;
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%dx%dx%d", (int)size[0], (int)size[1], (int)size[2]);
    for (int b = MATRIX; b <= COUNTS; b++)
        for (guint i = 0; i < file->values[b]->len; i++) {
            union {
                guint32 bits;
                float real;
            } value = {g_array_index(file->values[b], InputValue, i).bits};
            g_string_append_printf(out, " %g", b == MATRIX ? value.real : (gint32)value.bits);
        }
    return g_string_free(out, false);
}

static void files_are_read_or_refused_with_the_line(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"Matrix = 1.5f, −2\ncounts: 0x10 2.0 -3;", "2x1x1 1.5 -2 16 2 -3"},
        {"width=1\nmatrix: 1 2 // flat\ncounts 1 2 3", "1x2x1 1 2 1 2 3"},
        {"Test 1\nrow,matrix,counts,width\n0,\"1,5\",7,1\n1,2,8,\n2,,9,", "1x2x1 1.5 2 7 8 9"},
        {"height: 1\ncounts matrix\n1 4\n2 5\n3 6", "3x1x1 4 5 6 1 2 3"},
        {"", "there are no values for matrix"},
        {"1 2 3", "line 1: \"1\" belongs to no input"},
        {"matrix: 1\n\ncuonts: 1 2 3", "line 3: \"cuonts\" is neither"},
        {"matrx: 1\ncounts: 1 2 3", "line 1: \"matrx\" is neither"},
        {"matrix: 1\nmatrix: 2", "line 2: matrix was already given on line 1"},
        {"matrix\r\n1 2\r\n3 4O", "line 3: matrix: \"4O\" is not a number"},
        {"n/a,2\n3,4", "line 1: this begins with neither"},
        {"#Note\nmatrix\n#N/A,2\n3,4", "line 3: matrix: \"#N/A\" is not a number"},
        {"matrix\n1,5;2\n5.000;3", "line 3: the file's numbers have both points and commas"},
        {"matrix: 1e39", "line 1: matrix: \"1e39\" is too large"},
        {"matrix: 1,5 2,5", "line 1: the values are separated in two ways"},
        {"matrix;1,234;2", "line 1: matrix: \"1,234\" could be a fraction or thousands"},
        {"matrix: 1,000", "line 1: matrix: \"000\" looks like part of a number"},
        {"matrix: 1,,2", "line 1: a cell between two values is empty"},
        {"counts: 2.5", "line 1: counts: \"2.5\" is not a whole number"},
        {"counts: 2147483648", "line 1: counts: \"2147483648\" is not a whole number"},
        {"matrix\n1 2\n3\ncounts: 1 2 3", "line 3: this row of matrix is not as long"},
        {"width = 3\nmatrix\n1 2\n3 4\ncounts: 1 2 3", "line 3: the rows of matrix have 2"},
        {"width = 0\nmatrix: 1\ncounts: 1 2 3", "line 1: width is a size"},
        {"matrix: 1\ncounts: 1 2", "line 2: the numbers of values do not fit together"},
        {"matrix,counts\n1,1\n2,2\n3,3", "line 4: width does not follow"},
        {"matrix,counts\n1,1\n,2\n3,3", "line 3: a cell of matrix is empty"},
        {"matrix,counts\n1,5,1", "line 2: there are more values than headings"},
        {"matrix counts\n1", "line 2: there are 1 values under 2 headings"},
        {"matrix,counts,matrix", "line 1: two columns are headed matrix"},
        {"\xFF\xFEm", "it is not UTF-8 text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = describe(cases[i][0]);
        if (!g_str_has_prefix(found, cases[i][1]))
            fail_msg("\"%s\" gave \"%s\"", cases[i][0], found);
    }
}

typedef struct {
    GRand *random;
    const char *separator, *newline;
    char point;
    GString *text, *wanted;
} Writer;

#define PICK(random, ...)                                                                          \
    ((const char *[]){__VA_ARGS__}[g_rand_int_range(                                               \
        random, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])

static void write_rows(Writer *writer, const char *name, int rows, int columns, double unit)
{
    g_string_append_printf(writer->text, "%s%s%s", name, PICK(writer->random, "", ":", " ="),
                           writer->newline);
    for (int i = 0; i < rows * columns; i++) {
        g_autofree char *value =
            g_strdup_printf("%g", unit * g_rand_int_range(writer->random, -4000, 4000));
        g_string_append_printf(writer->wanted, " %s", value);
        g_string_append(writer->text, g_strdelimit(value, ".", writer->point));
        if ((i + 1) % columns)
            g_string_append(writer->text, writer->separator);
        else
            g_string_append_printf(writer->text, "%s%s%s", PICK(writer->random, "", " ", " # 1,2"),
                                   writer->newline, PICK(writer->random, "", writer->newline));
    }
}

static void every_spelling_gives_the_same_values(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(PICK(random, "", "\xEF\xBB\xBF"));
        g_autoptr(GString) wanted = g_string_new(NULL);
        Writer writer = {random,
                         PICK(random, " ", "   ", ",", ", ", ";", "; ", "\t"),
                         PICK(random, "\n", "\r\n", "\r"),
                         '.',
                         text,
                         wanted};
        if (strchr(";\t", *writer.separator) && g_rand_boolean(random))
            writer.point = ',';
        const int width = g_rand_int_range(random, 1, 6), height = g_rand_int_range(random, 1, 6);
        const int n = g_rand_int_range(random, 1, 9);
        g_string_printf(wanted, "%dx%dx%d", width, height, n);
        g_string_append_printf(text, "%s%s", PICK(random, "", "Matrix for test 2", "Пример"),
                               writer.newline);
        write_rows(&writer, PICK(random, "matrix", "MATRIX", "\"matrix\""), height, width, 0.25);
        write_rows(&writer, "counts", 1, n + 2, 1);
        g_autofree char *found = describe(text->str);
        if (!g_str_equal(found, wanted->str))
            fail_msg("\"%s\" gave \"%s\"", text->str, found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_or_refused_with_the_line),
        cmocka_unit_test(every_spelling_gives_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
