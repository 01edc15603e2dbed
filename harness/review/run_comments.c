#include "review/run_comments.h"

#include "base/language.h"
#include "review/hints.h"
#include "submission/tokens.h"

enum {
    MAX_LISTED_SHAPES = 5,
};

static cJSON *add_crash(Review *review, const Failure *failure, const char *shape,
                        const char *detail)
{
    if (failure->moment == WHILE_RUNNING)
        return comment_add(review, RULE_CRASH, SEVERITY_ERROR,
                           _("At %s the kernel crashed (%s). The usual cause is an index far "
                             "outside an array, or a huge private array."),
                           shape, detail);
    if (failure->moment == WHILE_PLANNING)
        return comment_add(review, RULE_CRASH, SEVERITY_ERROR, _("launch.c crashed (%s)."), detail);
    return comment_add(review, RULE_BUILD_ERROR, SEVERITY_ERROR,
                       _("The compiler crashed on this code (%s). Look for recursion, very deep "
                         "nesting, or a function that is declared but never defined."),
                       detail);
}

static cJSON *add_excess(Review *review, const Failure *failure, bool was_running,
                         const char *shape)
{
    const Rule rule = RULE_OVER_LIMIT;
    g_autoptr(GString) limit = g_string_new(failure->detail);
    g_string_replace(limit, "MiB", _("MiB"), 1);
    g_string_replace(limit, "KiB", _("KiB"), 1);
    if (was_running && failure->kind == FAILURE_OUTPUT)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("At %s the kernel printed more than %s. Remove the `printf`, or let "
                             "only one work-item print."),
                           shape, limit->str);
    if (was_running)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("At %s the kernel used more than %s of memory."), shape, limit->str);
    return comment_add(review, rule, SEVERITY_ERROR,
                       _("Building this code needs more than %s. Look for macros that expand "
                         "enormously, or for huge constant arrays."),
                       limit->str);
}

/* NULL unless the virtual GPU stopped for a reason that only it has. */
static cJSON *add_stop(Review *review, const Failure *failure)
{
    /* Each takes the amount and its limit. */
    static const char *const excesses[RUN_UNSUPPORTED + 1] = {
        [RUN_LARGE_GROUP] = N_("No GPU launches a work-group this large: it asks for %.0f "
                               "work-items where %.0f are the most."),
        [RUN_LARGE_LOCAL] = N_("This kernel needs %.0f bytes of local memory, and a GPU gives a "
                               "work-group %.0f. Make the `__local` arrays smaller."),
        [RUN_LARGE_PRIVATE] = N_("This kernel needs %.0f bytes of private memory, and a GPU gives "
                                 "a work-item %.0f. Make its arrays smaller."),
    };
    if (excesses[failure->ending])
        return comment_add(review, RULE_OVER_LIMIT, SEVERITY_ERROR, _(excesses[failure->ending]),
                           failure->stop.index, failure->stop.length);
    if (failure->ending != RUN_OVER_WORK)
        return NULL;
    return comment_add(review, RULE_TIMEOUT, SEVERITY_ERROR,
                       _("At %s the kernel was still running here after far more steps than that "
                         "size can need. Look for a loop whose condition never becomes false, or "
                         "one in which each work-item does everybody's work."),
                       failure->stop.shape);
}

static cJSON *add_failure(Review *review, const Failure *failure)
{
    const char *shape = failure->shape;
    const Rule rule = RULE_OVER_LIMIT;
    const char *detail = failure->detail;
    const bool was_running = failure->moment == WHILE_RUNNING;
    if (failure->kind == FAILURE_TIMEOUT && was_running)
        return comment_add(review, RULE_TIMEOUT, SEVERITY_ERROR,
                           _("At %s the kernel was still running after %s s. Look for a loop whose "
                             "condition never becomes false, or one in which each work-item does "
                             "everybody's work."),
                           shape, detail);
    if (failure->kind == FAILURE_TIMEOUT)
        return comment_add(
            review, RULE_TIMEOUT, SEVERITY_ERROR,
            _("Preparing the code took longer than %s s. Look for an endless loop in "
              "launch.c, or for macros or unrolled loops that expand enormously."),
            detail);
    if (failure->kind == FAILURE_CRASH)
        return add_crash(review, failure, shape, detail);
    if (*failure->refusal.reason) {
        g_autofree char *reason = refusal_describe(&failure->refusal);
        return comment_add(review, failure->kind == FAILURE_PLAN_MISTAKE ? RULE_BAD_LAUNCH : rule,
                           SEVERITY_ERROR, _("At %s the launch plan is refused: %s."), shape,
                           reason);
    }
    if (failure->kind == FAILURE_DEVICE)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("The device cannot launch this: %s. Check the size of the work-group "
                             "and of its local memory."),
                           detail);
    return add_excess(review, failure, was_running, shape);
}

/* The string that a refusal is about, or else the function. */
static const SourceLine *launch_place(const Unit *launch, const Refusal *refusal)
{
    return (*refusal->subject ? comment_string_place(launch, refusal->subject) : NULL)
               ?: comment_function_place(launch, "launch");
}

void run_comments_failure(Review *review, const Failure *failure)
{
    cJSON *comment = add_stop(review, failure) ?: add_failure(review, failure);
    const Unit *launch = review->submission->launch;
    if (failure->moment == WHILE_PLANNING && launch) {
        json_set_string(comment, "path", launch->file->path);
        comment_place(comment, launch_place(launch, &failure->refusal));
    } else if (failure->moment == WHILE_RUNNING) {
        const char *kernel = failure->kernel;
        comment_place(comment, comment_kernel_line(review, kernel, failure->stop.line)
                                   ?: comment_kernel_place(review, kernel));
    }
}

/* The one line that names the output inside a function's body, when there is only one. */
static const SourceLine *output_place(const Review *review, const char *kernel, const char *name)
{
    const Unit *unit = comment_kernel_unit(review, kernel);
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    int line = 0;
    FOR_VALUES (const Token, token, tokens)
        if (token->depth > 0 && token_is(token, name))
            line = !line || line == token->line ? token->line : -1;
    const bool is_sure = (kernel || review->submission->units->len == 1) && line > 0;
    return is_sure ? unit_origin(unit, line) : comment_kernel_place(review, kernel);
}

static void append_values(const Review *review, cJSON *comment, const WrongOutput *wrong)
{
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (const BufferValue *input = wrong->inputs; input < wrong->inputs + CLG_MAX_TASK_BUFFERS;
         input++)
        if (*input->buffer)
            g_string_append_printf(inputs, "%s`%s[%.0f]` = %s", inputs->len ? ", " : "",
                                   comment_buffer_name(review, input->buffer), wrong->first.index,
                                   input->text);
    if (inputs->len)
        comment_append(comment, _("The inputs there are %s."), inputs->str);
    if (wrong->slack > 0)
        comment_append(comment, _("Rounding can explain a difference of up to %.3g."),
                       wrong->slack);
}

static void append_pattern(cJSON *comment, const CaseResult *found, const WrongOutput *wrong,
                           bool guesses)
{
    const double count = wrong->count, length = wrong->first.length;
    const double first = wrong->first.index;
    const bool all_unwritten = guesses && wrong->unwritten == count;
    const bool is_tail = first + count == length;
    if (wrong->is_sampled) {
        comment_append(comment, _("The first run was right, but a timed run did not follow the "
                                  "changed inputs. Every run must do all of the work."));
        return;
    }
    if (length == 1)
        return;
    comment_append(comment, _("Wrong elements: %.0f of %.0f."), count, length);
    if (all_unwritten && count == length)
        comment_append(comment, _("Nothing was written to the output at all."));
    else if (all_unwritten && is_tail && first == found->group && count > 1)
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
    const bool is_unset = kernel && !review->evidence->binding.fills;
    const char *hint = comment_is_about_cuda(review)
                           ? NULL
                           : hint_for_wrong_answer(unit, is_unset ? output : NULL, &line);
    if (hint && (kernel || review->submission->units->len == 1)) {
        comment_append(comment, "%s", hint);
        comment_place(comment, unit_origin(unit, line));
        return;
    }
    g_autoptr(GString) pairs = g_string_new(NULL);
    FOR_ITEMS (pair, review->evidence->binding.matched)
        g_string_append_printf(pairs, "%s`%s` ← `%s`", pairs->len ? ", " : "", pair->name,
                               pair->value);
    if (pairs->len)
        comment_append(comment, _("Check that the arguments were passed as you meant: %s."),
                       pairs->str);
}

/* What the virtual GPU has shown by trying: see grade/diagnosis.h. */
static void append_proven_cause(const Review *review, const WrongCause *cause, cJSON *comment)
{
    const char *kernel = cause->kernel;
    if (cause->kind == CAUSE_DIMENSIONS) {
        comment_append(comment, _("The dimensions are swapped: the kernel is right when it is "
                                  "launched the other way round. Exchange `get_global_id(0)` and "
                                  "`get_global_id(1)`, and likewise any local and group ids."));
        comment_place(comment,
                      comment_function_place(comment_kernel_unit(review, kernel), "get_global_id"));
    } else if (cause->kind == CAUSE_ARGUMENTS) {
        comment_append(
            comment,
            _("The arguments are in another order than the kernel expects: it is right "
              "when `%s` and `%s` are exchanged. Declare them in the statement's order."),
            cause->first, cause->second);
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
    FOR_ITEMS (found, review->evidence->cases)
        if (found->is_right && right++ <= MAX_LISTED_SHAPES)
            g_string_append_printf(shapes, "%s%s", shapes->len ? "; " : "",
                                   right > MAX_LISTED_SHAPES ? "…" : found->shape);
    if (right)
        comment_append(comment, _("The output is right at %s."), shapes->str);
}

/* The smallest case that is large enough to show a pattern. */
static const CaseResult *clearest_case(const Review *review)
{
    const CaseResult *clearest = cases_first_wrong(&review->evidence->cases);
    FOR_ITEMS (found, review->evidence->cases) {
        if (found->wrong.first.length > clearest->wrong.first.length)
            clearest = found;
        if (found->wrong.count && found->wrong.first.length >= 2 * found->group)
            break;
    }
    return clearest;
}

void run_comments_wrong_answer(Review *review)
{
    const CaseResult *found = clearest_case(review);
    const WrongOutput *wrong = &found->wrong;
    const char *name = comment_buffer_name(review, wrong->first.buffer);
    g_autofree char *element = g_strdup_printf("%s[%.0f]", name, wrong->first.index);
    const char *shape = found->shape, *expected = wrong->expected;
    cJSON *comment = *wrong->actual
                         ? comment_add(review, RULE_WRONG_ANSWER, SEVERITY_ERROR,
                                       _("At %s, `%s` is %s but should be %s."), shape, element,
                                       wrong->actual, expected)
                         : comment_add(review, RULE_WRONG_ANSWER, SEVERITY_ERROR,
                                       _("At %s, `%s` is never written; it should be %s."), shape,
                                       element, expected);
    const char *kernel = *found->kernel ? found->kernel : NULL;
    comment_place(comment, output_place(review, kernel, name));
    append_values(review, comment, wrong);
    const WrongCause *cause = review->evidence->cause;
    if (cause) {
        append_proven_cause(review, cause, comment);
    } else {
        /* A fault that has its own comment explains the pattern better than a guess would. */
        append_pattern(comment, found, wrong, !review->evidence->simulation.findings.count);
        append_cause(review, kernel, name, comment);
    }
    append_right_shapes(review, comment);
    const char *seed = review->evidence->environment.seed;
    if (seed)
        comment_append(comment, _("To get the same inputs again, add `--seed %s`."), seed);
}
