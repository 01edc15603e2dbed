#include "review/safety_comments.h"

#include "base/language.h"
#include "plan/bind.h"
#include "source/tokens.h"

typedef struct {
    Review *review;
    const char *severity;
    const cJSON *json;
    const Unit *unit;
    const char *item;
} Finding;

/* The nearest condition at or above the line that lets equality through; zero if none. */
static int loose_guard_line(const Unit *unit, int line)
{
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    int found = 0;
    bool in_condition = false;
    for (guint i = 0; i < tokens->len && g_array_index(tokens, Token, i).line <= line; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        if (token_is(token, "if") || token_is(token, "for") || token_is(token, "while"))
            in_condition = true;
        else if (token_is(token, "{") || token_is(token, "return"))
            in_condition = false;
        if (in_condition && (token_is(token, ">") || token_is(token, "<=") ||
                             token_is(token, "<") || token_is(token, ">=")))
            found = token->line;
    }
    const SourceLine *guard = unit_origin(unit, found), *access = unit_origin(unit, line);
    return guard && access && guard->file == access->file ? guard->line : 0;
}

static void append_bounds_cure(const Finding *finding, cJSON *comment)
{
    const double index = json_number(finding->json, "index", 0);
    const bool is_just_past = index == json_number(finding->json, "length", 0);
    const bool is_off_by_one = is_just_past && !json_flag(finding->json, "several_items");
    const int guard =
        is_off_by_one ? loose_guard_line(finding->unit, json_number(finding->json, "line", 0)) : 0;
    if (guard)
        comment_append(comment,
                       _("The guard on line %d is off by one: an index equal to the size is "
                         "already outside."),
                       guard);
    else if (is_just_past)
        comment_append(comment, _("The launch is rounded up to whole work-groups, so compare the "
                                  "index with the size before every access."));
    comment_append(comment, _("The output may still look right, but on a GPU this can corrupt "
                              "other data or crash."));
}

/* What this kernel calls the buffer, which may be scratch. */
static const char *buffer_name(const Finding *finding)
{
    const cJSON *kernel = bind_find_kernel(json_get(finding->review->evidence, "kernels"),
                                           json_string(finding->json, "kernel", ""));
    const cJSON *parameter = cJSON_GetArrayItem(
        json_get(kernel, "parameters"),
        CLAMP(json_number(finding->json, "argument", -1), -1, CLG_MAX_ARGUMENTS));
    return json_string(parameter, "name", json_string(finding->json, "buffer", ""));
}

static cJSON *add_out_of_bounds(const Finding *finding)
{
    const cJSON *json = finding->json;
    const bool writes = json_string_is(json, "access", "write");
    const char *shape = json_string(json, "shape", ""), *rule = "out-of-bounds";
    if (!json_get(json, "buffer"))
        return comment_add(
            finding->review, rule, finding->severity,
            _("At %s, work-item %s goes outside an array here. Compare the index with the array's "
              "size; a `__local` one may be too small for the work-group."),
            shape, finding->item);
    g_autofree char *element =
        g_strdup_printf("%s[%.0f]", buffer_name(finding), json_number(json, "index", 0));
    /* A vector that starts inside the array can still end outside it. */
    const double last = json_number(json, "length", 0) - 1, index = json_number(json, "index", 0);
    const char *format =
        index >= 0 && index <= last ? _("At %s, work-item %s accesses a vector at `%s` that runs "
                                        "past the last index, %.0f.")
        : writes ? _("At %s, work-item %s writes `%s`, but the indices run from 0 to %.0f.")
                 : _("At %s, work-item %s reads `%s`, but the indices run from 0 to %.0f.");
    cJSON *comment = comment_add(finding->review, rule, finding->severity, format, shape,
                                 finding->item, element, last);
    append_bounds_cure(finding, comment);
    return comment;
}

/* A barrier between the two lines that does not order local memory; zero if none. */
static int weak_barrier_line(const Finding *finding)
{
    const double one = json_number(finding->json, "line", 0);
    const double other = json_number(finding->json, "other_line", 0);
    g_autoptr(GArray) tokens = tokens_scan(finding->unit->text->str, finding->unit->text->len);
    for (guint i = 0; i + 3 < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        const SourceLine *place = unit_origin(finding->unit, token->line);
        if (place && token->line >= MIN(one, other) && token->line <= MAX(one, other) &&
            token_is(token, "barrier") && token_is(token + 2, "CLK_GLOBAL_MEM_FENCE") &&
            token_is(token + 3, ")"))
            return place->line;
    }
    return 0;
}

static cJSON *add_race(const Finding *finding)
{
    const cJSON *json = finding->json;
    const SourceLine *other = unit_origin(finding->unit, json_number(json, "other_line", 0));
    cJSON *comment = comment_add(
        finding->review, "data-race", finding->severity,
        _("Work-item %s here and work-item %s on line %d use the same memory, and at least one "
          "writes to it. Nothing orders them, so the result depends on which comes first."),
        finding->item, json_string(json, "other_item", "?"), other ? other->line : 0);
    const int weak_barrier = weak_barrier_line(finding);
    if (!json_string_is(json, "space", "local"))
        comment_append(comment, _("Give each work-item its own element, or use an atomic for every "
                                  "access: no barrier reaches beyond its own work-group."));
    else if (weak_barrier)
        comment_append(comment,
                       _("The barrier on line %d orders only global memory: pass it "
                         "`CLK_LOCAL_MEM_FENCE`."),
                       weak_barrier);
    else
        comment_append(comment, _("Put `barrier(CLK_LOCAL_MEM_FENCE)` between the two."));
    return comment;
}

static cJSON *add_barrier(const Finding *finding)
{
    return comment_add(finding->review, "barrier-divergence", finding->severity,
                       _("At %s, only some work-items of a group reach this barrier, which can "
                         "hang a GPU. All of them must reach it: do not return before it, and keep "
                         "it out of conditions that differ between work-items."),
                       json_string(finding->json, "shape", ""));
}

static cJSON *add_uninitialised(const Finding *finding)
{
    return comment_add(finding->review, "uninitialised", finding->severity,
                       _("Work-item %s uses a value here that was never set, so the result depends "
                         "on what the memory held before. Initialise the variable, or the local "
                         "memory that it came from."),
                       finding->item);
}

static cJSON *add_misaligned(const Finding *finding)
{
    return comment_add(finding->review, "misaligned", finding->severity,
                       _("Work-item %s uses a pointer that is not aligned to its type, which "
                         "crashes on a GPU. Use `vloadN` and `vstoreN` for such addresses."),
                       finding->item);
}

static bool has_kind(const cJSON *findings, const char *kind)
{
    JSON_FOREACH (finding, findings)
        if (json_string_is(finding, "kind", kind))
            return true;
    return false;
}

static void add_simulated(Review *review, const cJSON *findings, const char *severity)
{
    static const struct {
        const char *kind;
        cJSON *(*add)(const Finding *);
        bool has_one_cause; /* Work-items that have left miss every later barrier too. */
    } kinds[] = {
        {"out-of-bounds", add_out_of_bounds, false},
        {"misaligned", add_misaligned, false},
        {"barrier", add_barrier, true},
        {"race", add_race, false},
        {"uninitialised", add_uninitialised, false},
    };
    /* Each of those leaves values unset, so that would be the same cause again. */
    const bool explains_unset = has_kind(findings, "out-of-bounds") || has_kind(findings, "race") ||
                                has_kind(findings, "barrier");
    for (size_t k = 0; k < G_N_ELEMENTS(kinds) - explains_unset; k++)
        JSON_FOREACH (json, findings) {
            if (!json_string_is(json, "kind", kinds[k].kind))
                continue;
            const Unit *unit = comment_kernel_unit(review, json_string(json, "kernel", ""));
            const Finding finding = {review, severity, json, unit, json_string(json, "item", "?")};
            comment_place(kinds[k].add(&finding), unit_origin(unit, json_number(json, "line", 0)));
            if (kinds[k].has_one_cause)
                break;
        }
}

static bool add_observed(Review *review, const char *key, const char *rule, const char *severity,
                         const char *format)
{
    JSON_FOREACH (found, json_get(review->evidence, "cases")) {
        const cJSON *finding = json_get(found, key);
        if (!finding)
            continue;
        g_autofree char *element = g_strdup_printf(
            "%s[%.0f]", comment_buffer_name(review, json_string(finding, "buffer", "")),
            json_number(finding, "index", 0));
        comment_place(
            comment_add(review, rule, severity, format, json_string(found, "shape", ""), element),
            comment_kernel_place(review, json_string(found, "kernel", NULL)));
        return true;
    }
    return false;
}

void safety_comments_gaps(Review *review)
{
    const cJSON *simulation = json_get(review->evidence, "simulation");
    const cJSON *untracked = json_get(simulation, "untracked");
    if (json_get(simulation, "timeout"))
        comment_add(review, "partly-simulated", "note",
                    _("The kernel does so much work that its safety could be checked only at "
                      "the smaller sizes."));
    if (!untracked)
        return;
    cJSON *comment = comment_add(review, "partly-simulated", "note",
                                 _("Uninitialised values were not looked for, since the simulator "
                                   "cannot follow them through this code's vectors. The other "
                                   "safety checks passed."));
    const Unit *unit = comment_kernel_unit(review, json_string(untracked, "kernel", ""));
    const SourceLine *suspect = unit_origin(unit, json_number(untracked, "line", 0));
    if (suspect)
        comment_append(comment, _("It suspected one on this line, so make sure of that yourself."));
    comment_place(comment, suspect);
}

bool safety_comments_add(Review *review, const char *severity)
{
    const cJSON *findings = json_get(json_get(review->evidence, "simulation"), "findings");
    add_simulated(review, findings, severity);
    const bool overran =
        !has_kind(findings, "out-of-bounds") && !has_kind(findings, "barrier") &&
        add_observed(review, "overrun", "out-of-bounds", severity,
                     _("At %s the kernel writes `%s`, which is outside the array. Compare the "
                       "index with the size before every access."));
    const bool changed = add_observed(
        review, "changed_input", "changed-input", severity,
        _("At %s the kernel changes `%s`, which is an input. The caller still needs its inputs: "
          "declare them `const`, and write only to the output."));
    return json_first(findings) || overran || changed;
}
