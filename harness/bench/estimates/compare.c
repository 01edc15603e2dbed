/* Reads lines of "TASK FILE H100" and holds each kernel's estimate against that measured speed. */
#include <math.h>
#include <stdio.h>

#include "grade/build.h"
#include "grade/estimating.h"
#include "grade/planning.h"

typedef struct {
    char task[64];
    double measured, estimated;
} Row;

static double estimate_file(Context *context, const char *path, double measured)
{
    g_autoptr(Submission) submission = submission_from_file("kernel", path, (const char *[]){NULL});
    g_autoptr(Grading) grading = grading_new(context, submission);
    if (!planning_run(grading) || !build_compile(grading) || !estimating_run(grading))
        g_error("%s: %s", path, evidence_objection(grading->evidence));
    const SpeedEstimate *estimate = grading->evidence->estimate;
    const double seconds = estimate->seconds;
    const double ratio = estimate->plain_seconds / seconds;
    g_autofree char *name = g_path_get_basename(path);
    printf("%-10s %-50s %9.3g %9.3g %5.2f %10.1f us %s\n", context->task->name, name, measured,
           ratio, ratio / measured, seconds * 1e6, estimate->limited_by);
    return ratio;
}

static int compare_numbers(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void summarise(const Row *rows, guint count)
{
    g_autofree double *errors = g_new(double, count);
    int close = 0, pairs = 0, ordered = 0;
    for (const Row *row = rows; row < rows + count; row++) {
        errors[row - rows] = exp(fabs(log(row->estimated / row->measured)));
        close += errors[row - rows] <= 2;
        for (const Row *other = rows; other < rows + count; other++) {
            const bool differs =
                g_str_equal(row->task, other->task) && row->measured > 2 * other->measured;
            pairs += differs;
            ordered += differs && row->estimated > other->estimated;
        }
    }
    qsort(errors, count, sizeof *errors, compare_numbers);
    printf("%d of %u within 2x, median error %.0f%%, %d of %d pairs in order\n", close, count,
           100 * (errors[count / 2] - 1), ordered, pairs);
}

int main(void)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(Task) task = NULL;
    g_autoptr(Context) context = NULL;
    char path[4096], measured[32];
    for (Row row; scanf("%63s %4095s %31s", row.task, path, measured) == 3;) {
        if (!task || !g_str_equal(task->name, row.task)) {
            g_autoptr(GError) error = NULL;
            g_clear_pointer(&context, context_free);
            g_clear_pointer(&task, task_free);
            if (!(task = task_load(row.task, &error)) ||
                !(context = context_new(task, &(GradeOptions){0}, &error)))
                g_error("%s", error->message);
        }
        row.measured = g_ascii_strtod(measured, NULL);
        row.estimated = estimate_file(context, path, row.measured);
        g_array_append_val(rows, row);
    }
    if (rows->len)
        summarise((const Row *)rows->data, rows->len);
    return 0;
}
