#include "review/performance.h"

#include <math.h>

/* Past four digits a timing is noise. What is not there, or zero, is null. */
static void set_figure(cJSON *performance, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.4g", value);
    json_set_number(performance, key, value > 0 ? g_ascii_strtod(digits, NULL) : NAN);
}

cJSON *performance_from_timing(const cJSON *timing)
{
    const double seconds = json_number(timing, "seconds", NAN);
    const double peak_seconds = json_number(timing, "peak_seconds", NAN);
    const double bytes = json_number(timing, "bytes", 0), flops = json_number(timing, "flops", 0);
    const double keys = json_number(timing, "keys", 0);
    /* With more operations than bytes, arithmetic is what limits a kernel. */
    const char *metric = keys > 0 ? "keys_per_s" : flops > bytes ? "gflops" : "gb_per_s";
    const double ranked_work = keys > 0 ? keys : MAX(flops, bytes) / 1e9;

    cJSON *performance = cJSON_CreateObject();
    static const char *const copied[] = {"n", "shape", "laps"};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_set_copy(performance, copied[i], json_get(timing, copied[i]));
    json_set_string(performance, "metric", metric);
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"seconds", seconds},
        {"seconds_error", json_number(timing, "seconds_error", NAN)},
        {"gb_per_s", bytes / seconds / 1e9},
        {"gib_per_s", bytes / seconds / 0x1p30},
        {"gflops", flops / seconds / 1e9},
        {"keys_per_s", keys / seconds},
        {"vs_plain", json_number(timing, "vs_plain", NAN)},
        {"vs_plain_low", json_number(timing, "vs_plain_low", NAN)},
        {"vs_plain_high", json_number(timing, "vs_plain_high", NAN)},
        {"of_peak", peak_seconds / seconds},
        {"peak", ranked_work / peak_seconds},
        {"transfer_gb_per_s", json_number(timing, "transfer_bytes_per_second", NAN) / 1e9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        set_figure(performance, figures[i].key, figures[i].value);
    return performance;
}
