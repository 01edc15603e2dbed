#include <math.h>

#include "review/performance.h"
#include "tests/support/support.h"

TEST(no_share_of_the_peak_is_above_the_whole)
{
    static const struct {
        const char *name;
        double n, own, plain, tuned;
        double of_peak; /* Zero when the peak is not known. */
        bool is_impossible;
    } cases[] = {
        {"usual", 1e7, 8e-3, 8e-3, 2e-3, 0.25, false},
        {"level with tuned.cl", 1e7, 1.9e-3, 8e-3, 2e-3, 1, false},
        {"ahead of tuned.cl", 1e5, 1e-4, 3e-4, 1.94e-4, 0, false},
        {"plain.cl ahead of tuned.cl", 1e5, 9e-4, 1e-4, 8e-4, 0, false},
        {"level with plain.cl, far ahead of tuned.cl", 1e7, 1e-3, 1e-3, 9e-3, 0, false},
        {"a lucky launch", 30, 3e-5, 1.5e-4, 1.5e-4, 0, false},
        {"no tuned.cl", 1e7, 1e-4, 8e-3, 0, 0, false},
        {"far ahead of both", 1e7, 4e-4, 8e-3, 2e-3, 0, true},
        {"far ahead on a GPU", 1e8, 4e-5, 4e-4, 3e-4, 0, true},
        {"far ahead on few elements", 2e5, 1e-4, 2e-2, 2e-3, 0, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Measurement *timing = &(Measurement){.n = cases[i].n,
                                                   .work.bytes = 12 * cases[i].n,
                                                   .seconds = cases[i].own,
                                                   .vs_plain = cases[i].plain / cases[i].own,
                                                   .calibration.peak_seconds = cases[i].tuned};
        g_autoptr(cJSON) figures = performance_from_timing(timing);
        const double shown =
            json_number(figures, "gb_per_s", 0) / json_number(figures, "peak", INFINITY);
        if (json_number(figures, "of_peak", 0) != cases[i].of_peak ||
            fabs(shown - cases[i].of_peak) > 0.01 ||
            performance_is_impossible(timing) != cases[i].is_impossible)
            fail_msg("%s: %g of the peak", cases[i].name, json_number(figures, "of_peak", 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_share_of_the_peak_is_above_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
