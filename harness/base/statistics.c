#include "base/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Student's t at 97.5%. Past the table the series is good to 1%. */
static double t_quantile(size_t freedom)
{
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571};
    if (freedom <= G_N_ELEMENTS(table))
        return table[freedom - 1];
    return 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom);
}

Estimate statistics_estimate(const double *samples, size_t count)
{
    if (count < 2)
        return (Estimate){samples[0], 1, samples[0] / 2, samples[0] * 2};
    g_autofree double *logs = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(samples[i]);
    qsort(logs, count, sizeof *logs, compare_numbers);
    const double middle = (logs[(count - 1) / 2] + logs[count / 2]) / 2;

    /* Tukey and McLaughlin's interval, with a fifth of the samples winsorised at each end. */
    const size_t cut = count / 5, kept = count - 2 * cut;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(logs[CLAMP(i, cut, count - 1 - cut)] - middle, 2);
    const double spread = sqrt(squares / (kept * (kept - 1)));
    const double margin = t_quantile(kept - 1) * spread;
    return (Estimate){exp(middle), spread, exp(middle - margin), exp(middle + margin)};
}
