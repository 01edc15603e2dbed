#include "review/performance.h"

#include <math.h>

#include "base/language.h"

/* Two timings of one kernel differ by this much. */
static const double noise = 1.15;

/* No honest kernel beats the task's own by this much. */
static const double impossible_lead = 4;

/* On a small problem a lap is mostly the launch, whose time varies severalfold. */
static const double small_problem = 1 << 20, launch_seconds = 5e-4;

/* Of the faster of tuned.cl and plain.cl; NAN without the first. */
static double best_known_seconds(const Measurement *timing)
{
    const double tuned = timing->calibration.peak_seconds ?: NAN;
    const double plain = timing->seconds * timing->vs_plain;
    return plain < tuned ? plain : tuned;
}

bool performance_is_impossible(const Measurement *timing)
{
    const double best = best_known_seconds(timing);
    return best > impossible_lead * timing->seconds &&
           (best > launch_seconds || timing->n > small_problem);
}

/* tuned.cl is made for large sizes. Where another kernel clearly beats it, the peak is not known.
 */
static double peak_seconds_of(const Measurement *timing)
{
    const double fastest = fmin(best_known_seconds(timing), timing->seconds);
    return (timing->calibration.peak_seconds ?: NAN) <= noise * fastest ? fastest : NAN;
}

/* Past four digits a timing is noise. What is not there, or zero, is null. */
void performance_set_figure(cJSON *performance, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.4g", value);
    json_set_number(performance, key, value > 0 ? g_ascii_strtod(digits, NULL) : NAN);
}

/* With more operations than bytes, arithmetic is what limits a kernel. */
static const char *metric_of(const clg_work *work, double *amount)
{
    const double bytes = work->bytes, flops = work->flops;
    const double keys = work->keys;
    *amount = keys > 0 ? keys : MAX(flops, bytes) / 1e9;
    return keys > 0 ? "keys_per_s" : flops > bytes ? "gflops" : "gb_per_s";
}

void performance_set_rate(cJSON *json, const clg_work *work, double seconds)
{
    double amount = 0;
    const char *metric = metric_of(work, &amount);
    json_set_string(json, "metric", metric);
    performance_set_figure(json, metric, amount / seconds);
}

const char *performance_limit_name(const char *limit)
{
    static const char *const names[][2] = {
        {"memory", N_("the memory's bandwidth")},
        {"cache", N_("traffic to the shared cache")},
        {"local_memory", N_("traffic to local memory and the first cache")},
        {"instructions", N_("the number of instructions")},
        {"latency", N_("waiting for loads and barriers")},
        {"atomics", N_("the queue for an atomic")},
        {"group_starts", N_("the number of work-groups to start")},
        {"launches", N_("the number of launches")},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(names) && !g_str_equal(names[i][0], limit))
        i++;
    return _(names[i][1]);
}

cJSON *performance_from_timing(const Measurement *timing)
{
    const double seconds = timing->seconds;
    const double peak_seconds = peak_seconds_of(timing);
    const double bytes = timing->work.bytes, flops = timing->work.flops;
    const double keys = timing->work.keys;
    double ranked_work = 0;

    cJSON *performance = cJSON_CreateObject();
    json_set_number(performance, "n", timing->n);
    json_set_string(performance, "shape", timing->shape);
    json_set_number(performance, "laps", timing->laps);
    json_set_string(performance, "metric", metric_of(&timing->work, &ranked_work));
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"seconds", seconds},
        {"seconds_error", timing->seconds_error},
        {"gb_per_s", bytes / seconds / 1e9},
        {"gib_per_s", bytes / seconds / 0x1p30},
        {"gflops", flops / seconds / 1e9},
        {"keys_per_s", keys / seconds},
        {"vs_plain", timing->vs_plain},
        {"vs_plain_low", timing->vs_plain_low},
        {"vs_plain_high", timing->vs_plain_high},
        {"of_peak", peak_seconds / seconds},
        {"peak", ranked_work / peak_seconds},
        {"transfer_gb_per_s", timing->calibration.transfer_bytes_per_second / 1e9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        performance_set_figure(performance, figures[i].key, figures[i].value);
    return performance;
}
