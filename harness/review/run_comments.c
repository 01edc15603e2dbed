#include "review/run_comments.h"

#include "base/language.h"
#include "job/refusal.h"
#include "review/hints.h"
#include "submission/tokens.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"

enum {
    MAX_LISTED_SHAPES = 5,
};

static cJSON *add_timeout(Review *review, bool was_running, const char *shape, const char *seconds)
{
    if (was_running)
        return comment_add(review, "timeout", "error",
                           _("At %s the kernel was still running after %s s. Look for a loop whose "
                             "condition never becomes false, or one in which each work-item does "
                             "everybody's work."),
                           shape, seconds);
    return comment_add(review, "timeout", "error",
                       _("Preparing the code took longer than %s s. Look for an endless loop in "
                         "launch.c, or for macros or unrolled loops that expand enormously."),
                       seconds);
}

static cJSON *add_crash(Review *review, const cJSON *failure, const char *shape, const char *detail)
{
    if (json_string_is(failure, "stage", "run"))
        return comment_add(review, "crash", "error",
                           _("At %s the kernel crashed (%s). The usual cause is an index far "
                             "outside an array, or a huge private array."),
                           shape, detail);
    if (json_string_is(failure, "stage", "plan"))
        return comment_add(review, "crash", "error", _("launch.c crashed (%s)."), detail);
    return comment_add(review, "build-error", "error",
                       _("The compiler crashed on this code (%s). Look for recursion, very deep "
                         "nesting, or a function that is declared but never defined."),
                       detail);
}

static cJSON *add_excess(Review *review, const cJSON *failure, bool was_running, const char *shape)
{
    const char *rule = "over-limit";
    g_autoptr(GString) limit = g_string_new(json_string(failure, "detail", ""));
    g_string_replace(limit, "MiB", _("MiB"), 1);
    g_string_replace(limit, "KiB", _("KiB"), 1);
    if (was_running && json_string_is(failure, "kind", "output"))
        return comment_add(review, rule, "error",
                           _("At %s the kernel printed more than %s. Remove the `printf`, or let "
                             "only one work-item print."),
                           shape, limit->str);
    if (was_running)
        return comment_add(review, rule, "error",
                           _("At %s the kernel used more than %s of memory."), shape, limit->str);
    return comment_add(review, rule, "error",
                       _("Building this code needs more than %s. Look for macros that expand "
                         "enormously, or for huge constant arrays."),
                       limit->str);
}

/* NULL unless the virtual GPU stopped for a reason that only it has. */
static cJSON *add_stop(Review *review, const cJSON *failure)
{
    const Finding stop = finding_from_json(json_get(failure, "stop"));
    switch ((int)json_number(failure, "ending", RUN_FINISHED)) {
    case RUN_OVER_WORK:
        return comment_add(
            review, "timeout", "error",
            _("At %s the kernel was still running here after far more steps than that "
              "size can need. Look for a loop whose condition never becomes false, or "
              "one in which each work-item does everybody's work."),
            stop.shape);
    case RUN_LARGE_GROUP:
        return comment_add(review, "over-limit", "error",
                           _("No GPU launches a work-group this large: it asks for %.0f work-items "
                             "where %.0f are the most."),
                           stop.index, stop.length);
    case RUN_LARGE_LOCAL:
        return comment_add(review, "over-limit", "error",
                           _("This kernel needs %.0f bytes of local memory, and a GPU gives a "
                             "work-group %.0f. Make the `__local` arrays smaller."),
                           stop.index, stop.length);
    case RUN_LARGE_PRIVATE:
        return comment_add(review, "over-limit", "error",
                           _("This kernel needs %.0f bytes of private memory, and a GPU gives a "
                             "work-item %.0f. Make its arrays smaller."),
                           stop.index, stop.length);
    default:
        return NULL;
    }
}

static cJSON *add_failure(Review *review, const cJSON *failure)
{
    const char *shape = json_string(failure, "shape", ""), *rule = "over-limit";
    const char *detail = json_string(failure, "detail", "");
    const bool was_running = json_string_is(failure, "stage", "run");
    if (json_string_is(failure, "kind", "timeout"))
        return add_timeout(review, was_running, shape, detail);
    if (json_string_is(failure, "kind", "crash"))
        return add_crash(review, failure, shape, detail);
    if (json_get(failure, "refusal")) {
        g_autofree char *reason = refusal_describe(json_get(failure, "refusal"));
        return comment_add(review, json_string_is(failure, "kind", "launch") ? "bad-launch" : rule,
                           "error", _("At %s the launch plan is refused: %s."), shape, reason);
    }
    if (json_string_is(failure, "kind", "device"))
        return comment_add(review, rule, "error",
                           _("The device cannot launch this: %s. Check the size of the work-group "
                             "and of its local memory."),
                           detail);
    return add_excess(review, failure, was_running, shape);
}

/* The string that a refusal is about, or else the function. */
static const SourceLine *launch_place(const Unit *launch, const cJSON *refusal)
{
    const char *subject = cJSON_GetStringValue(json_first(json_get(refusal, "subjects")));
    return (subject && *subject ? comment_string_place(launch, subject) : NULL)
               ?: comment_function_place(launch, "launch");
}

void run_comments_failure(Review *review, const cJSON *failure)
{
    cJSON *comment = add_stop(review, failure) ?: add_failure(review, failure);
    const Unit *launch = review->submission->launch;
    if (json_string_is(failure, "stage", "plan") && launch) {
        json_set_string(comment, "path", launch->file->path);
        if (!review->submission->launch_is_inferred)
            comment_place(comment, launch_place(launch, json_get(failure, "refusal")));
    } else if (json_string_is(failure, "stage", "run")) {
        const char *kernel = json_string(failure, "kernel", NULL);
        comment_place(comment, unit_origin(comment_kernel_unit(review, kernel),
                                           finding_from_json(json_get(failure, "stop")).line)
                                   ?: comment_kernel_place(review, kernel));
    }
}

/* The one line that names the output inside a function's body, when there is only one. */
static const SourceLine *output_place(const Review *review, const char *kernel, const char *name)
{
    const Unit *unit = comment_kernel_unit(review, kernel);
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    int line = 0, depth = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        depth += token_is(token, "{") - token_is(token, "}");
        if (depth > 0 && token_is(token, name))
            line = !line || line == token->line ? token->line : -1;
    }
    const bool is_sure = (kernel || review->submission->units->len == 1) && line > 0;
    return is_sure ? unit_origin(unit, line) : comment_kernel_place(review, kernel);
}

static void append_values(const Review *review, cJSON *comment, const cJSON *wrong)
{
    g_autoptr(GString) inputs = g_string_new(NULL);
    JSON_FOREACH (input, json_get(wrong, "inputs"))
        g_string_append_printf(inputs, "%s`%s[%.0f]` = %s", inputs->len ? ", " : "",
                               comment_buffer_name(review, input->string),
                               json_number(wrong, "index", 0), cJSON_GetStringValue(input));
    if (inputs->len)
        comment_append(comment, _("The inputs there are %s."), inputs->str);
    if (json_number(wrong, "slack", 0) > 0)
        comment_append(comment, _("Rounding can explain a difference of up to %.3g."),
                       json_number(wrong, "slack", 0));
}

static void append_pattern(cJSON *comment, const cJSON *found, const cJSON *wrong, bool guesses)
{
    const double count = json_number(wrong, "count", 0), length = json_number(wrong, "length", 0);
    const double first = json_number(wrong, "index", 0);
    const bool all_unwritten = guesses && json_number(wrong, "unwritten", 0) == count;
    const bool is_tail = first + count == length;
    if (json_get(wrong, "sampled")) {
        comment_append(comment, _("The first run was right, but a timed run did not follow the "
                                  "changed inputs. Every run must do all of the work."));
        return;
    }
    if (length == 1)
        return;
    comment_append(comment, _("Wrong elements: %.0f of %.0f."), count, length);
    if (all_unwritten && count == length)
        comment_append(comment, _("Nothing was written to the output at all."));
    else if (all_unwritten && is_tail && first == json_number(found, "group", 0) && count > 1)
        comment_append(comment, _("Only the first work-group's part was written."));
    else if (all_unwritten && is_tail)
        comment_append(comment,
                       _("The tail, from index %.0f on, is missing: check the guard, and "
                         "what happens when the size does not divide evenly."),
                       first);
    else if (all_unwritten && first > 0x1p24 && first < 0x1p24 + 4)
        comment_append(comment, _("Elements go missing just past 2^24, where a `float` can no "
                                  "longer hold every whole number: use an integer index."));
    else if (all_unwritten)
        comment_append(comment, _("None of them was written: some indices are never reached."));
}

/* A mistake that the code shows, or else the guess at its arguments, which may be the cause. */
static void append_cause(const Review *review, const char *kernel, const char *output,
                         cJSON *comment)
{
    const Unit *unit = comment_kernel_unit(review, kernel);
    int line = 0;
    const bool is_unset = kernel && !json_flag(review->evidence, "fills");
    g_autofree char *hint = hint_for_wrong_answer(unit, is_unset ? output : NULL, &line);
    if (hint && (kernel || review->submission->units->len == 1)) {
        comment_append(comment, "%s", hint);
        comment_place(comment, unit_origin(unit, line));
        return;
    }
    g_autoptr(GString) pairs = g_string_new(NULL);
    JSON_FOREACH (pair, json_get(review->evidence, "matched"))
        g_string_append_printf(pairs, "%s`%s` ← `%s`", pairs->len ? ", " : "", pair->string,
                               cJSON_GetStringValue(pair) ?: "");
    if (pairs->len)
        comment_append(comment, _("Check that the arguments were passed as you meant: %s."),
                       pairs->str);
}

/* What the virtual GPU has shown by trying: see grade/diagnosis.h. */
static void append_proven_cause(const Review *review, const cJSON *cause, cJSON *comment)
{
    const char *kernel = json_string(cause, "kernel", NULL);
    if (json_string_is(cause, "kind", "dimensions")) {
        comment_append(comment, _("The dimensions are swapped: the kernel is right when it is "
                                  "launched the other way round. Exchange `get_global_id(0)` and "
                                  "`get_global_id(1)`, and likewise any local and group ids."));
        comment_place(comment,
                      comment_function_place(comment_kernel_unit(review, kernel), "get_global_id"));
    } else if (json_string_is(cause, "kind", "arguments")) {
        comment_append(
            comment,
            _("The arguments are in another order than the kernel expects: it is right "
              "when `%s` and `%s` are exchanged. Declare them in the statement's order."),
            json_string(cause, "first", ""), json_string(cause, "second", ""));
        comment_place(comment, comment_kernel_place(review, kernel));
    } else {
        comment_append(comment,
                       _("The kernel is right only when the sizes are equal, so one of them "
                         "stands where another belongs. Check the row length in each index, "
                         "and each guard."));
    }
}

static void append_right_shapes(const Review *review, cJSON *comment)
{
    g_autoptr(GString) shapes = g_string_new(NULL);
    int right = 0;
    JSON_FOREACH (found, json_get(review->evidence, "cases"))
        if (json_flag(found, "right") && right++ <= MAX_LISTED_SHAPES)
            g_string_append_printf(shapes, "%s%s", shapes->len ? "; " : "",
                                   right > MAX_LISTED_SHAPES ? "…"
                                                             : json_string(found, "shape", ""));
    if (right)
        comment_append(comment, _("The output is right at %s."), shapes->str);
}

/* The smallest case that is large enough to show a pattern. */
static const cJSON *clearest_case(const Review *review)
{
    const cJSON *clearest = NULL;
    JSON_FOREACH (found, json_get(review->evidence, "cases")) {
        const cJSON *wrong = json_get(found, "wrong");
        if (json_number(wrong, "length", 0) >
                json_number(json_get(clearest, "wrong"), "length", -1) &&
            wrong)
            clearest = found;
        if (json_number(wrong, "length", 0) >= 2 * json_number(found, "group", 1))
            break;
    }
    return clearest;
}

void run_comments_wrong_answer(Review *review)
{
    const cJSON *found = clearest_case(review), *wrong = json_get(found, "wrong");
    const char *name = comment_buffer_name(review, json_string(wrong, "buffer", ""));
    g_autofree char *element = g_strdup_printf("%s[%.0f]", name, json_number(wrong, "index", 0));
    const char *shape = json_string(found, "shape", ""),
               *expected = json_string(wrong, "expected", "");
    cJSON *comment =
        json_get(wrong, "actual")
            ? comment_add(review, "wrong-answer", "error", _("At %s, `%s` is %s but should be %s."),
                          shape, element, json_string(wrong, "actual", ""), expected)
            : comment_add(review, "wrong-answer", "error",
                          _("At %s, `%s` is never written; it should be %s."), shape, element,
                          expected);
    const char *kernel = json_string(found, "kernel", NULL);
    comment_place(comment, output_place(review, kernel, name));
    append_values(review, comment, wrong);
    const cJSON *cause = json_get(review->evidence, "cause");
    if (cause) {
        append_proven_cause(review, cause, comment);
    } else {
        /* A fault that has its own comment explains the pattern better than a guess would. */
        append_pattern(comment, found, wrong,
                       !json_first(json_get(json_get(review->evidence, "simulation"), "findings")));
        append_cause(review, kernel, name, comment);
    }
    append_right_shapes(review, comment);
    const char *seed = json_string(json_get(review->evidence, "environment"), "seed", NULL);
    if (seed)
        comment_append(comment, _("To get the same inputs again, add `--seed %s`."), seed);
}
