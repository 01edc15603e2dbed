/* Prints the work that the virtual GPU and Oclgrind do in a CPU second, both with every check on.
 * Work is elements, or multiply-adds. Neither's compilation is counted. */
#include <sys/resource.h>

#include "base/statistics.h"
#include "tests/support/virtual.h"

enum {
    RUNS = 3,
    FLOAT_ONE = 0x3F800000,
};

static const char source_path[] = "harness/bench/checkers.cl";

typedef struct {
    const char *kernel;
    bool is_square;
    guint group_side, our_side, their_side;
} Contest;

static const Contest contests[] = {
    {"add", false, 256, 1 << 22, 1 << 16},
    {"tree_sum", false, 256, 1 << 22, 1 << 15},
    {"tiled_multiply", true, 16, 384, 64},
};

static double cpu_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
           1e-6 * (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static clg_range range_of(const Contest *contest, guint side)
{
    return CLG_RANGE(side, contest->is_square ? side : 1, 1);
}

static double work_of(const Contest *contest, double side)
{
    return contest->is_square ? side * side * side : side;
}

static double our_rate(Vgpu *vgpu, const Contest *contest)
{
    const clg_range global = range_of(contest, contest->our_side);
    const size_t length = global.size[0] * global.size[1];
    g_autofree guint32 *in = g_new(guint32, 2 * length), *out = g_new(guint32, length);
    for (size_t i = 0; i < 2 * length; i++)
        in[i] = FLOAT_ONE;
    const double start = cpu_seconds(RUSAGE_SELF);
    g_auto(VgpuOutcome) outcome = virtual_run(
        vgpu, &(VirtualLaunch){contest->kernel, global, range_of(contest, contest->group_side), in,
                               out, 2 * length, length, ORDER_FORWARD});
    assert_int_equal(outcome.findings->len, 0);
    return work_of(contest, contest->our_side) / (cpu_seconds(RUSAGE_SELF) - start);
}

static double oclgrind_seconds(const Contest *contest, guint side)
{
    const clg_range global = range_of(contest, side),
                    local = range_of(contest, contest->group_side);
    const guint64 bytes = sizeof(guint32) * global.size[0] * global.size[1];
    g_autoptr(Folder) folder = folder_new();
    g_autofree char *launch =
        g_strdup_printf("%s\n%s\n%lu %lu 1\n%lu %lu 1\n<size=%lu fill=%d>\n<size=%lu noinit>\n"
                        "<size=4 fill=0>\n<size=4 noinit>\n",
                        source_path, contest->kernel, global.size[0], global.size[1], local.size[0],
                        local.size[1], 2 * bytes, FLOAT_ONE, bytes);
    folder_put(folder, "launch", launch);
    const double start = cpu_seconds(RUSAGE_CHILDREN);
    g_autoptr(Run) run = run_shell(
        NULL, "oclgrind-kernel --num-threads 1 --data-races --uninitialized '%s/launch'", folder);
    assert_string_equal(run->err, "");
    assert_int_equal(run->status, 0);
    return cpu_seconds(RUSAGE_CHILDREN) - start;
}

/* A run of one group shows what starting and compiling take. */
static double their_rate(const Contest *contest)
{
    return (work_of(contest, contest->their_side) - work_of(contest, contest->group_side)) /
           (oclgrind_seconds(contest, contest->their_side) -
            oclgrind_seconds(contest, contest->group_side));
}

int main(void)
{
    g_autofree char *oclgrind = g_find_program_in_path("oclgrind-kernel"), *source = NULL;
    if (!oclgrind) {
        puts("\nThe virtual GPU is not compared with Oclgrind, which is not installed.");
        return 0;
    }
    assert_true(g_file_get_contents(source_path, &source, NULL, NULL));
    Vgpu *vgpu = virtual_compile(source, "", NULL);
    puts("\n| Kernel | Virtual GPU, work a CPU second | Oclgrind | Ratio |\n|---|--:|--:|--:|");
    for (const Contest *contest = contests; contest < contests + G_N_ELEMENTS(contests);
         contest++) {
        double ours[RUNS], theirs[RUNS];
        for (int i = 0; i < RUNS; i++) {
            ours[i] = our_rate(vgpu, contest);
            theirs[i] = their_rate(contest);
        }
        const double our_median = statistics_estimate(ours, RUNS).median;
        const double their_median = statistics_estimate(theirs, RUNS).median;
        printf("| `%s` | %.3g | %.3g | %.0fx |\n", contest->kernel, our_median, their_median,
               our_median / their_median);
    }
    return 0;
}
