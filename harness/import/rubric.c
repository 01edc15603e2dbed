#include "import/rubric.h"

#include <math.h>

#include "base/text.h"

/* What a kernel's name promises. The first that matches counts. */
static const struct {
    const char *words;
    WarpRule rule;
    const char *bound;
    double limit;
} promises[] = {
    {"(?i)(good|no|without).?bank|bank.*free|padd", WARP_RULE_BANK_CONFLICT, "max_ratio", 2.5},
    {"(?i)bank", WARP_RULES, NULL, 0},
    {"(?i)(non|un|not).?coalesc|(^|_)bad($|_)", WARP_RULE_UNCOALESCED, "min_ratio", 2},
    {"(?i)coalesc|(^|_)good($|_)", WARP_RULE_UNCOALESCED, "max_ratio", 1.5},
};

cJSON *rubric_for_one_answer(void)
{
    return cJSON_Parse("{\"correctness\": 4, \"safety\": 1}");
}

static bool launches(const Evidence *pass, const char *kernel)
{
    return bind_find_pair(&pass->launched, kernel);
}

/* A pass is another variant if it launches a kernel that none before it does. A wrong one still
 * shows what the task asks for. */
static GPtrArray *variants_of(const Evidence *first)
{
    GPtrArray *variants = g_ptr_array_new();
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i <= first->other_passes.count; i++) {
        const Evidence *pass = i ? &first->other_passes.items[i - 1] : first;
        const guint before = seen->len;
        FOR_ITEMS (kernel, pass->launched)
            text_list_add_once(seen, kernel->name);
        if (seen->len > before)
            g_ptr_array_add(variants, (void *)pass);
    }
    return variants;
}

/* The variant whose last new kernel among the starter's is this one. */
static const Evidence *variant_named(const GPtrArray *variants, const GPtrArray *names,
                                     const char *name)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    FOR_EACH (const Evidence, variant, variants) {
        const char *last = NULL;
        FOR_ITEMS (kernel, variant->launched) {
            const char *own = text_intern(kernel->name);
            last = text_list_has(names, own) && !text_list_has(seen, own) ? own : last;
            text_list_add(seen, own);
        }
        if (last == name && launches(variant, name))
            return variant;
    }
    return NULL;
}

static double waste(const Evidence *variant, const char *name, WarpRule rule)
{
    const CostSummary *summary = variant->simulation.summary;
    FOR_ITEMS (costs, *(summary ? &summary->warps : &(CostList){0}))
        if (g_str_equal(costs->kernel, name) && costs->totals[rule].needed > 0)
            return costs->totals[rule].cost / costs->totals[rule].needed;
    return NAN;
}

/* Only where most samples keep the promise, which shows that the bound can be met. */
static void add_warp_check(cJSON *warps, const char *name, const GPtrArray *variants,
                           GString *report)
{
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(promises) && !text_has_match(name, promises[kind].words))
        kind++;
    if (kind == G_N_ELEMENTS(promises) || !promises[kind].bound)
        return;
    guint kept = 0, counted = 0;
    FOR_EACH (const Evidence, variant, variants) {
        const double ratio = waste(variant, name, promises[kind].rule);
        counted += !isnan(ratio);
        kept += g_str_equal(promises[kind].bound, "min_ratio") ? ratio >= promises[kind].limit
                                                               : ratio <= promises[kind].limit;
    }
    if (2 * kept <= counted)
        return;
    cJSON *check = json_append_object(warps);
    json_set_string(check, "rule", rule_name(warp_rule(promises[kind].rule)));
    json_set_string(check, "kernel", name);
    json_set_number(check, promises[kind].bound, promises[kind].limit);
    json_set_number(check, "points", 1);
    g_string_append_printf(report, "    By its name, %s has a point for %s (%s %g).\n", name,
                           json_string(check, "rule", ""), promises[kind].bound,
                           promises[kind].limit);
}

cJSON *rubric_from_samples(const StarterProgram *program, Evidence *const *samples, guint count,
                           GString *report)
{
    g_autoptr(GPtrArray) answers =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint fewest = G_MAXUINT, with_several = 0;
    for (guint i = 0; i < count; i++)
        if (samples[i]->launched.count && samples[i]->host && !samples[i]->host->review_reason) {
            g_ptr_array_add(answers, variants_of(samples[i]));
            fewest = MIN(fewest, ((GPtrArray *)answers->pdata[answers->len - 1])->len);
            with_several += ((GPtrArray *)answers->pdata[answers->len - 1])->len > 1;
        }
    if (2 * with_several <= answers->len)
        return rubric_for_one_answer();
    cJSON *rubric = cJSON_CreateObject(),
          *kernels = json_set(rubric, "kernels", cJSON_CreateArray());
    json_set_number(rubric, "safety", 1);
    cJSON *warps = json_set(rubric, "warps", cJSON_CreateArray());
    g_autoptr(GPtrArray) names = programs_kernel_names(program->given);
    const guint given_count = names->len;
    g_ptr_array_extend_and_steal(names, programs_kernel_names(program->kernels));
    guint named = 0, given = 0, place = 0;
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH (const char, name, names) {
        const bool is_given = place++ < given_count;
        g_autoptr(GPtrArray) variants = g_ptr_array_new();
        FOR_EACH (const GPtrArray, answer, answers)
            if (variant_named(answer, names, name))
                g_ptr_array_add(variants, (void *)variant_named(answer, names, name));
        if (2 * variants->len <= answers->len)
            continue;
        named++;
        given += is_given;
        cJSON *kernel = json_append_object(kernels);
        json_set_string(kernel, "kernel", name);
        json_set_number(kernel, "points", !is_given);
        if (!is_given)
            add_warp_check(warps, name, variants, lines);
    }
    if (MAX(named, fewest) < 2 || MAX(named, fewest) == given) {
        cJSON_Delete(rubric);
        return rubric_for_one_answer();
    }
    for (guint i = named; i < fewest; i++)
        json_set_number(json_append_object(kernels), "points", 1);
    g_string_append_printf(report,
                           "    The answers have %u variants. Each of the %u that students write "
                           "is required, for a point.\n%s",
                           MAX(named, fewest), MAX(named, fewest) - given, lines->str);
    return rubric;
}
