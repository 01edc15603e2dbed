#include "authoring/verify.h"

#include "authoring/trials.h"
#include "base/list.h"
#include "base/text.h"
#include "review/review.h"

typedef struct {
    const Task *task;
    Trial **trials;
} TrialRun;

static bool take_evidence(size_t index, cJSON *evidence, void *context)
{
    const TrialRun *run = context;
    Trial *trial = run->trials[index];
    /* A grader whose plain.cl fails blames the task for everything, and here we want the cause. */
    bool failed_by_itself = json_get(evidence, "failure") || json_get(evidence, "signature");
    JSON_FOREACH (build, json_get(evidence, "builds"))
        failed_by_itself |= !json_flag(build, "built");
    JSON_FOREACH (found, json_get(evidence, "cases"))
        failed_by_itself |= json_get(found, "wrong") != NULL;
    if (trial->kind == TRIAL_PLAIN && failed_by_itself)
        cJSON_DeleteItemFromObject(evidence, "fault");
    trial->result = review_result(run->task, trial->submission, evidence);
    cJSON_Delete(evidence);
    return true;
}

static void grade_trials(Grader *grader, const Task *task, GPtrArray *trials, guint first,
                         guint end)
{
    TrialRun run = {task, (Trial **)trials->pdata + first};
    g_autofree Submission **submissions = g_new(Submission *, end - first);
    for (guint i = 0; i < end - first; i++)
        submissions[i] = run.trials[i]->submission;
    grader_run(grader, submissions, end - first, take_evidence, &run);
}

static Fairness describe(const Trial *trial, GString *report)
{
    const cJSON *result = trial->result;
    g_autofree char *wanted = trial_unmet_expectation(trial);
    const bool is_mutant = trial_is_mutant(trial);
    const bool is_undecided = wanted && json_string_is(result, "verdict", "grader_error");
    const bool fails = wanted && trial->kind != TRIAL_HARMLESS_MUTANT;
    if (is_mutant && !wanted)
        return VERIFY_FAIR;
    g_autofree char *score = text_score(json_number(result, "score", 0));
    g_string_append_printf(report, "  %-6s%-15s%3s  %s%s\n",
                           is_undecided ? "ERROR"
                           : fails      ? "FAIL"
                                        : "ok",
                           json_string(result, "verdict", ""),
                           json_get(result, "score") ? score : "-",
                           !is_mutant || is_undecided ? ""
                           : fails                    ? "survivor "
                                                      : "harmless survivor ",
                           trial->label);
    if (!fails && !is_undecided)
        return VERIFY_FAIR;
    g_string_append_printf(report, "        Expected %s.\n", wanted);
    const cJSON *comment = json_first(json_get(result, "comments"));
    if (comment && (is_undecided || !is_mutant)) {
        g_string_append_printf(report, "        %s", json_string(comment, "rule", ""));
        if (json_get(comment, "line"))
            g_string_append_printf(report, ", line %g", json_number(comment, "line", 0));
        g_string_append_printf(report, ": %s\n", json_string(comment, "message", ""));
    }
    return is_undecided ? VERIFY_UNDECIDED : VERIFY_UNFAIR;
}

static void describe_all(const GPtrArray *trials, GString *report, Fairness *fairness)
{
    guint mutants = 0, caught = 0;
    FOR_EACH (const Trial, trial, trials) {
        if (!trial->result)
            continue;
        const Fairness found = describe(trial, report);
        *fairness = MAX(*fairness, found);
        g_autofree char *wanted = trial_unmet_expectation(trial);
        /* One that does not compile has tested nothing. */
        const bool counts =
            trial_is_mutant(trial) && !json_string_is(trial->result, "verdict", "build_error");
        mutants += counts;
        caught += counts && !wanted;
    }
    if (mutants)
        g_string_append_printf(report, "  Caught %u of %u mutants of plain.cl.\n", caught, mutants);
}

bool verify_task(const Task *task, const GradeOptions *given, GString *report, Fairness *fairness,
                 GError **error)
{
    GradeOptions options = *given;
    options.keep_warm = true;
    options.no_cache = true;
    /* The references are kernels alone, even where students hand in whole programs. */
    Task kernels_only = *task;
    kernels_only.host = NULL;
    g_autoptr(GPtrArray) kernels = trials_of_kernels(task, error);
    g_autoptr(GPtrArray) examples = kernels ? trials_of_examples(task, error) : NULL;
    g_autoptr(Grader) grader = examples ? grader_new(&kernels_only, &options, error) : NULL;
    if (!grader)
        return false;

    grade_trials(grader, &kernels_only, kernels, 0, 1);
    /* Without a plain.cl that gives the right output, nothing else can be graded. */
    const bool goes_on = json_get(((Trial *)kernels->pdata[0])->result, "performance");
    if (goes_on)
        grade_trials(grader, &kernels_only, kernels, 1, kernels->len);
    if (goes_on && examples->len && task->host) {
        g_clear_pointer(&grader, grader_free);
        if (!(grader = grader_new(task, &options, error)))
            return false;
    }
    if (goes_on && examples->len)
        grade_trials(grader, task, examples, 0, examples->len);
    *fairness = VERIFY_FAIR;
    describe_all(kernels, report, fairness);
    describe_all(examples, report, fairness);
    return true;
}
