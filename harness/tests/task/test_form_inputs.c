/* The inputs that the built-in references generate in other forms, and in imitation. */
#include "tests/support/support.h"

#include <math.h>

#include "task/reference.h"

static Reference *load(const char *name, Form form)
{
    g_autoptr(Task) task = task_load(name, NULL);
    g_autoptr(Folder) scratch = folder_new();
    task->form = form;
    g_autofree char *hash = reference_hash(task, NULL);
    Reference *reference = reference_load(task, hash, scratch, NULL);
    assert_non_null(reference);
    return reference;
}

/* Adds in single precision from the end, as no reference does, and returns the slack. */
static float assert_sum_is_accepted(const clg_task *task, float *values, guint64 n)
{
    float total = 0, slack = 0, backwards = 0;
    task->expect(&(clg_shape){{n}, 0}, (void *[]){values, &total}, (float *[]){NULL, &slack});
    for (guint64 i = n; i-- > 0;)
        backwards += values[i];
    assert_true(fabsf(backwards - total) <= slack);
    return slack;
}

TEST(a_float_sum_notices_one_element)
{
    static const Form forms[] = {{"float", false, 0, 0}, {"float", true, -101, -100}};
    static const guint64 sizes[] = {1, 100000, 1 << 22, 16000000, 20000000};
    g_autofree float *values = g_new(float, sizes[G_N_ELEMENTS(sizes) - 1]);
    for (size_t f = 0; f < G_N_ELEMENTS(forms); f++) {
        g_autoptr(Reference) reference = load("sum", forms[f]);
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            const guint64 n = sizes[s];
            reference->task->generate(&(clg_shape){{n}, 0}, s, (void *[]){values});
            const float slack = assert_sum_is_accepted(reference->task, values, n);
            for (guint64 i = n > 1 << 24 ? n - 16384 : 0; i < n; i++)
                if (fabsf(values[i]) <= slack || values[i] < (f ? -101 : -1) || values[i] > !f)
                    fail_msg("element %d of %d is %g", (int)i, (int)n, values[i]);
        }
        for (int i = 0; i < 1000; i++)
            values[i] = 0.1F * (float)i;
        assert_true(assert_sum_is_accepted(reference->task, values, 1000) < 4);
    }
}

enum {
    MAX_ROWS = 40,
    MAX_LENGTH = 30,
};

static void assert_same_kind(const clg_shape *shape, const guint32 *starts, const guint32 *columns,
                             guint32 shortest, guint32 longest)
{
    guint32 least = G_MAXUINT32, most = 0;
    for (guint64 row = 0; row < shape->size[0]; row++) {
        const guint32 count = starts[row + 1] - starts[row];
        least = MIN(least, count);
        most = MAX(most, count);
        for (guint32 i = starts[row]; i < starts[row + 1]; i++) {
            assert_true(columns[i] < shape->size[1]);
            assert_true(i == starts[row] ||
                        columns[i] >= columns[i - 1] + (count <= shape->size[1]));
        }
    }
    assert_int_equal(starts[0], 0);
    assert_int_equal(starts[shape->size[0]], shape->size[2]);
    assert_int_equal(least, shortest);
    assert_int_equal(most, longest);
}

TEST(an_imitated_matrix_keeps_its_row_lengths)
{
    g_autoptr(Reference) reference = load("spmv", (Form){"int", true, -3, 5});
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint32 starts[MAX_ROWS + 1] = {0}, columns[MAX_ROWS * MAX_LENGTH];
    gint32 values[MAX_ROWS * MAX_LENGTH], x[MAX_LENGTH];
    void *buffers[] = {starts, columns, values, x};
    for (int round = 0; round < 5000; round++) {
        const int rows = g_rand_int_range(random, 1, MAX_ROWS);
        const int low = g_rand_int_range(random, 0, MAX_LENGTH - 1);
        const int end = g_rand_int_range(random, low + 1, MAX_LENGTH);
        guint32 shortest = G_MAXUINT32, longest = 0;
        for (int row = 0; row < rows; row++) {
            const guint32 count = g_rand_int_range(random, row ? low : MAX(low, 1), end + !row);
            starts[row + 1] = starts[row] + count;
            shortest = MIN(shortest, count);
            longest = MAX(longest, count);
        }
        clg_shape shape = {{rows, g_rand_int_range(random, 1, MAX_LENGTH), starts[rows]}, 0};
        reference->task->imitate(&shape, buffers);
        reference->task->generate(&shape, round, buffers);
        assert_same_kind(&shape, starts, columns, shortest, longest);
        assert_true(values[0] >= -3 && values[0] <= 5 && x[0] >= -3 && x[0] <= 5);
    }
}

TEST(a_tuned_kernel_serves_only_its_elements)
{
    g_autoptr(Task) task = task_load("sort", NULL);
    assert_true(task_has_tuned(task));
    task->form.element = "uint";
    assert_true(task_has_tuned(task));
    task->form.element = "int";
    assert_false(task_has_tuned(task));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_float_sum_notices_one_element),
        cmocka_unit_test(an_imitated_matrix_keeps_its_row_lengths),
        cmocka_unit_test(a_tuned_kernel_serves_only_its_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
