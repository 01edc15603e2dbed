#include "review/speed.h"

#include <math.h>

#include "base/language.h"
#include "base/text.h"
#include "review/performance.h"
#include "review/warp_checks.h"

enum {
    MAX_SOURCE_BYTES = 70,
};

/* An estimate may be this much too low, and that must not cost a point. */
static const double margin_of_error = 1.5;

static const double least_gain = 1.2;

static bool is_measured_on_gpu(const Evidence *evidence)
{
    return evidence->timing && evidence->timing->is_on_gpu;
}

static double estimated_ratio(const SpeedEstimate *estimate)
{
    return estimate->plain_seconds / estimate->seconds;
}

/* At most 1; NAN without a tuned.cl. */
static double estimated_share_of_peak(const SpeedEstimate *estimate)
{
    const double tuned = estimate->tuned_seconds;
    return tuned > 0 ? fmin(tuned / estimate->seconds, 1) : NAN;
}

bool speed_passes(Review *review)
{
    const Rubric *rubric = &review->task->rubric;
    const SpeedEstimate *estimate = review->evidence->estimate;
    const bool is_measured = is_measured_on_gpu(review->evidence);
    const double ratio =
        is_measured ? review->evidence->timing->vs_plain : estimated_ratio(estimate);
    const bool is_slow = ratio * (is_measured ? 1 : margin_of_error) < rubric->min_vs_plain;
    if (!is_slow && (!estimate->is_serial || rubric->bandwidth == 0))
        return true;
    Severity severity = rubric->bandwidth > 0 ? SEVERITY_ERROR : SEVERITY_WARNING;
    cJSON *comment =
        !is_slow ? comment_add(review, RULE_TOO_SLOW, severity,
                               _("The kernel moves its data one work-item at a time, which leaves "
                                 "nearly all of a GPU idle."))
        : is_measured
            ? comment_add(
                  review, RULE_TOO_SLOW, severity,
                  _("On this machine's %s the kernel runs at %.2g of a plain kernel's speed, "
                    "and the pass mark is %.2g."),
                  review->evidence->environment.device, ratio, rubric->min_vs_plain)
            : comment_add(
                  review, RULE_TOO_SLOW, severity,
                  _("By the estimate for the %s, the kernel runs at %.2g of a plain kernel's "
                    "speed, and the pass mark is %.2g."),
                  estimate->device, ratio, rubric->min_vs_plain);
    comment_place(comment, comment_kernel_place(review, NULL));
    return false;
}

cJSON *speed_describe_estimate(const Review *review)
{
    const SpeedEstimate *estimate = review->evidence->estimate;
    if (!estimate)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "device", estimate->device);
    json_set_string(json, "shape", estimate->shape);
    performance_set_figure(json, "seconds", estimate->seconds);
    performance_set_figure(json, "vs_plain", estimated_ratio(estimate));
    performance_set_figure(json, "of_peak", estimated_share_of_peak(estimate));
    json_set_string(json, "limited_by", estimate->limited_by);
    performance_set_rate(json, &estimate->work, estimate->seconds);
    json_set_flag(json, "decides", !is_measured_on_gpu(review->evidence));
    cJSON *counts = json_set(json, "counts", cJSON_CreateObject());
    for (const Field *count = estimate_counts_codec.fields; count->key; count++)
        json_set_number(counts, count->key,
                        G_STRUCT_MEMBER(double, &estimate->counts, count->offset));
    cJSON *lines = json_set(json, "lines", cJSON_CreateArray());
    FOR_ITEMS (entry, estimate->lines) {
        const SourceLine *place = comment_kernel_line(review, entry->kernel, entry->line);
        if (!place)
            continue;
        cJSON *line = json_append_object(lines);
        json_set_string(line, "path", place->file->path);
        json_set_number(line, "line", place->line);
        json_set_number(line, "share", entry->share);
    }
    return json;
}

static int compare_places(const void *left, const void *right)
{
    const LineShare *a = *(const LineShare *const *)left, *b = *(const LineShare *const *)right;
    return a->line - b->line;
}

static char *draw_cost_by_line(const Review *review)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    FOR_ITEMS (entry, review->evidence->estimate->lines)
        if (comment_kernel_line(review, entry->kernel, entry->line))
            g_ptr_array_add(entries, (void *)entry);
    g_ptr_array_sort(entries, compare_places);
    GString *table = g_string_new(entries->len ? _("Share of the estimated time, by line:") : NULL);
    FOR_EACH (const LineShare, entry, entries) {
        const SourceLine *place = comment_kernel_line(review, entry->kernel, entry->line);
        g_autofree char *whole = source_file_line(place->file, place->line);
        g_autofree char *source = text_shorten(whole ? g_strstrip(whole) : "", MAX_SOURCE_BYTES);
        g_string_append_printf(table, "\n%3.0f%% %4d │ %s", 100 * entry->share, place->line,
                               source);
    }
    return g_string_free(table, false);
}

/* It may use the function's name. */
static const char *cheaper_form(const char *name)
{
    if (g_str_equal(name, "double"))
        return _("This line computes in `double`. Use `float`, and write constants as `2.0f`.");
    if (g_str_equal(name, "/"))
        return _("This line divides by a variable, which takes many instructions. "
                 "Use a constant, a shift or a mask, or divide outside the loop.");
    if (g_str_has_prefix(name, "pow"))
        return _("`%s` takes many instructions. For a small whole power, multiply.");
    if (g_str_equal(name, "length") || g_str_equal(name, "distance"))
        return _("`%s` takes many instructions. Compare the square, from `dot`, instead.");
    return _("`%s` takes many instructions. Move it out of the loop, or use its "
             "`native_` form if that is precise enough.");
}

static void append_change(cJSON *comment, const Advice *step)
{
    /* Each may use the step's amount. */
    static const char *const changes[CHANGES] = {
        [CHANGE_SHARE_WORK] =
            N_("Only one work-item of a warp does this. Share the loop among all "
               "work-items of many groups, with neighbours taking neighbouring elements."),
        [CHANGE_LARGER_GROUPS] =
            N_("Work-groups of %.0f are too small to keep it busy. Use about 256 "
               "work-items in each."),
        [CHANGE_MORE_GROUPS] =
            N_("There are too few work-groups (%.0f) to fill it. Launch a thousand "
               "or more, each with less of the work."),
        [CHANGE_COALESCE] =
            N_("Neighbouring work-items use elements that are far apart here. Let "
               "those in dimension 0 use neighbouring ones. If reads and writes cannot "
               "both do so, pass a tile through local memory."),
        [CHANGE_SPREAD_BANKS] =
            N_("A warp's accesses here fall into the same banks of local memory. "
               "Change the layout or the index so that neighbours use different ones."),
        [CHANGE_COMBINE_ATOMICS] =
            N_("Work-items queue for this atomic. Combine a group's values in "
               "local memory first, and let one of them do a single `atomic_add`."),
        [CHANGE_MORE_PER_ITEM] =
            N_("Each work-item does too little. Launch fewer, from a `launch.c`, and let each "
               "take 4 to 16 elements in a loop, a whole group's width apart. If they pass "
               "through local memory, make room there for all, and keep barriers out of the loop."),
        [CHANGE_COMBINE_PER_ITEM] =
            N_("Each work-item does too little. Launch fewer, from a `launch.c`, and let each "
               "first combine 16 elements in a private variable, taking them a whole group's "
               "width apart."),
        [CHANGE_SHARE_TILES] =
            N_("The same values are loaded from global memory again and again. Let a group of "
               "16 × 16 bring tiles into local memory and compute 64 × 64 results. Each work-item "
               "keeps 4 × 4 of them, 16 rows and columns apart, in a private array, so that a load "
               "serves 4 products. Launch fewer work-items to match, from a `launch.c`."),
        [CHANGE_BLOCK_REGISTERS] =
            N_("Nearly every product here needs a load of its own. Let a group of 16 × 16 compute "
               "64 × 64 results. Each work-item keeps 4 × 4 of them, 16 rows and columns apart, in "
               "a private array, so that a load serves 4 products. Launch fewer work-items to "
               "match, from a `launch.c`."),
        [CHANGE_LARGER_BLOCKS] =
            N_("Let each work-item keep 8 × 8 results, 16 rows and columns apart, with tiles of "
               "128 × 128 results for a group, so that a load serves 8 products."),
        [CHANGE_FILL_WARPS] = N_("Most work-items of a warp are idle here. Give the work to "
                                 "neighbouring work-items, and share a long loop among them."),
        [CHANGE_FEWER_PASSES] =
            N_("The launches go over the data %.0f times. Do the steps that stay "
               "within one work-group's part in a single launch, in local memory."),
    };
    const Change change = MAX(step->change, CHANGE_SHARE_WORK);
    if (change == CHANGE_CHEAPER_FUNCTION)
        comment_append(comment, cheaper_form(step->subject), step->subject);
    else
        comment_append(comment, _(changes[change]), step->amount);
}

/* A task may ask for the very waste that the step would remove. */
static bool is_against_rubric(const Review *review, const Advice *step)
{
    static const Change cures[WARP_RULES] = {
        [WARP_RULE_UNCOALESCED] = CHANGE_COALESCE,
        [WARP_RULE_BANK_CONFLICT] = CHANGE_SPREAD_BANKS,
        [WARP_RULE_ATOMIC_CONTENTION] = CHANGE_COMBINE_ATOMICS,
        [WARP_RULE_DIVERGENCE] = CHANGE_FILL_WARPS,
    };
    FOR_VALUES (const WarpCheck, check, review->task->rubric.warps)
        if (cures[check->rule] == step->change && warp_check_allows_waste(check) &&
            warp_check_is_about(check, step->kernel, check->rule))
            return true;
    return false;
}

void speed_add_next_step(Review *review)
{
    const SpeedEstimate *estimate = review->evidence->estimate;
    if (!estimate)
        return;
    const Advice *step = &estimate->next_step;
    /* No change is promised more than the best kernel known. */
    const double gain = fmin(step->gain, 1 / estimated_share_of_peak(estimate));
    if (gain < least_gain || is_against_rubric(review, step))
        return;
    cJSON *comment = comment_add(review, RULE_NEXT_STEP, SEVERITY_NOTE,
                                 _("By the estimate for the %s, the limit is %s."),
                                 estimate->device, performance_limit_name(estimate->limited_by));
    append_change(comment, step);
    comment_append(comment, _("That should make it about %.*f times as fast."), gain < 10, gain);
    comment_place(comment, comment_kernel_line(review, step->kernel, step->line));
    g_autofree char *table = draw_cost_by_line(review);
    if (*table)
        comment_set_detail(comment, table);
}
