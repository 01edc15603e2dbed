#include "import/draft.h"

#include <math.h>

#include "base/text.h"
#include "grade/grader.h"
#include "import/problems.h"
#include "import/rubric.h"
#include "import/size_variables.h"
#include "review/review.h"
#include "task/task_submission.h"

enum {
    WANTED_SAMPLES = 3,
    MOST_SAMPLES = 6,
    MAX_PATHS = 16,
    QUICK_SECONDS = 60,
    MAX_QUOTED_BYTES = 400,
};
static const double model_tolerance = 0.05;

#define REPORT(draft, format, ...)                                                                 \
    g_string_append_printf((draft)->report, "    " format "\n", ##__VA_ARGS__)

typedef struct {
    const Pull *pull;
    Submission *submission;
    RecordedRun *recorded;
    SolvedProblem solved;
} Sample;

typedef LIST(Sample) Samples;

static void samples_clear(Samples *samples)
{
    FOR_ITEMS (sample, *samples) {
        g_clear_pointer(&sample->recorded, recorded_run_free);
        submission_free(sample->submission);
    }
    g_free(samples->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, samples_clear)

static Submission *read_pull(const Draft *draft, const Task *task, const Pull *pull)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Tree) tree = repo_tree(draft->source->pulls->repo, &pull->head, &error);
    const char *id = text_intern_printf("pr-%d", pull->number);
    return tree ? task_submission(task, id, tree, task->paths) : submission_from_error(id, error);
}

static void set_commands(const Draft *draft, cJSON *host)
{
    g_autoptr(GString) targets = g_string_new(NULL);
    FOR_ITEMS (program, draft->build->programs)
        g_string_append_printf(targets, " %s", program->target);
    const char *linker =
        g_file_test("/usr/bin/ld.gold", G_FILE_TEST_EXISTS) ? " LDFLAGS=-fuse-ld=gold" : "";
    const char *cuda = draft->build->cuda_option;
    if (draft->build->uses_cmake) {
        /* Students and courses have other compilers, which let more through. */
        const char *configure = text_intern_printf(
            "CFLAGS='-O0 -g1' CXXFLAGS='-O0 -g1 -fpermissive'%s cmake -S . -B build", linker);
        const char *all = text_intern_printf("cmake --build build --target%s", targets->str);
        const char *own =
            text_intern_printf("cmake --build build --target %s", draft->program->target);
        json_set_printf(host, "prepare", "%s%s && %s", configure,
                        cuda ? text_intern_printf(" -D%s=OFF", cuda) : "", all);
        json_set_string(host, "build", own);
        if (cuda) {
            json_set_printf(host, "cuda_prepare",
                            "%s -D%s=ON -DCMAKE_CUDA_ARCHITECTURES=80-virtual && %s", configure,
                            cuda, all);
            json_set_string(host, "cuda_build", own);
        }
    } else {
        /* A Makefile may set its own flags, but seldom the compiler. */
        const char *make = "make CC='cc -g1' CXX='c++ -g1'";
        json_set_printf(host, "prepare", "%s%s", make, targets->str);
        json_set_printf(host, "build", "%s %s", make, draft->program->target);
    }
    const char *executable = draft->program->executable;
    json_set(host, "run",
             cJSON_CreateStringArray((const char *[]){strchr(executable, '/')
                                                          ? executable
                                                          : text_intern_printf("./%s", executable)},
                                     1));
}

static void set_sizes(Draft *draft, const KnownProblem *problem)
{
    cJSON *host = json_get(draft->json, "host");
    json_set(host, "sizes", size_variables_find(draft->program->main, problem->side));
    if (!json_first(json_get(host, "sizes"))) {
        cJSON_DeleteItemFromObjectCaseSensitive(host, "sizes");
        json_set_number(host, "min_size", 1000);
        json_set_number(host, "max_size", 1e12);
    }
}

static void start_json(Draft *draft, const KnownProblem *guess)
{
    cJSON *json = draft->json = cJSON_CreateObject();
    json_set_number(json, "format", 1);
    json_set_string(json, "name", draft->name);
    cJSON *paths = json_set(json, "paths", cJSON_CreateArray());
    FOR_EACH (const SourceFile, file, draft->program->kernels)
        if (cJSON_GetArraySize(paths) < MAX_PATHS)
            cJSON_AddItemToArray(paths, cJSON_CreateString(file->path));
    json_set_printf(json, "reference", "builtin:%s", guess->reference ?: "aplusb");
    cJSON *host = json_set(json, "host", cJSON_CreateObject());
    json_set_string(host, "course", draft->source->location);
    json_set_string(host, "course_ref", draft->branch->branch->name);
    json_set(host, "libraries", json_strings(draft->build->libraries));
    char **toolchain = draft->source->toolchain;
    if (toolchain)
        json_set(
            host, "toolchain",
            cJSON_CreateStringArray((const char *const *)toolchain, (int)g_strv_length(toolchain)));
    set_commands(draft, host);
    json_set_number(host, "seconds", QUICK_SECONDS);
    set_sizes(draft, guess);
    json_set(json, "rubric", rubric_for_one_answer());
}

static void report_failure(Draft *draft, const char *who, const RecordedRun *recorded)
{
    g_autofree char *words = text_shorten(recorded->fault ? recorded->fault->message
                                                          : host_outcome_cause(&recorded->outcome),
                                          MAX_QUOTED_BYTES);
    g_autofree char *line = text_replace(g_strstrip(words), "\\s+", " ");
    REPORT(draft, "%s %s: %s", who, recorded->outcome.recording ? "fails" : "does not build", line);
}

/* After one such run, the others would take as long. */
static bool passes_limit(Draft *draft, const char *who, const RecordedRun *recorded)
{
    const bool passes = recorded && !recorded->fault && recorded->outcome.recording &&
                        recorded->outcome.end.ending > COMMAND_NOT_FOUND;
    if (passes)
        REPORT(draft,
               "%s passes a limit of time or memory. Make its problem smaller, with \"sizes\" or "
               "\"edits\".",
               who);
    return passes;
}

/* Returns whether answers are worth trying. The starter's run may fail, since it is unfinished. */
static bool try_starter(Draft *draft, Grader *grader)
{
    g_autoptr(Submission) starter =
        read_pull(draft, grader->task, &(Pull){0, draft->branch->branch->tip});
    g_autoptr(RecordedRun) recorded =
        starter->project ? recorder_record(grader->recorder, starter, SCALE_REDUCED) : NULL;
    if (recorded && !recorded->outcome.recording)
        report_failure(draft, "The starter", recorded);
    if (recorded && recorded->evidence.review_reason == REVIEW_MACHINE_LACKS)
        REPORT(draft, "Install what is missing, or name its folder with --toolchain, and run this "
                      "again in a new folder.");
    return recorded && !passes_limit(draft, "The starter", recorded) &&
           (recorded->outcome.recording || recorded->has_own_error);
}

/* Keeps the pull requests that run to their end. */
static void record_samples(Draft *draft, Grader *grader, const KnownProblem *guess,
                           Samples *samples)
{
    for (guint i = 0, failures = 0;
         i < MIN(draft->branch->samples->len, MOST_SAMPLES) && samples->count < WANTED_SAMPLES;
         i++) {
        const Pull *pull = draft->branch->samples->pdata[i];
        g_autoptr(Submission) submission = read_pull(draft, grader->task, pull);
        g_autoptr(RecordedRun) recorded =
            submission->project ? recorder_record(grader->recorder, submission, SCALE_REDUCED)
                                : NULL;
        if (passes_limit(draft, submission->id, recorded))
            return;
        if (recorded && (recorded->fault || !host_outcome_succeeded(&recorded->outcome))) {
            if (!failures++)
                report_failure(draft, submission->id, recorded);
            continue;
        }
        if (!recorded || !recorded->commands.list.count || recorded->commands.obstacle.kind)
            continue;
        const SolvedProblem solved = problems_identify(recorded, guess);
        *LIST_ADD(*samples) =
            (Sample){pull, g_steal_pointer(&submission), g_steal_pointer(&recorded), solved};
    }
}

/* The form that most samples solve, with the range that all of those stay within. */
static SolvedProblem usual_problem(const Samples *samples)
{
    SolvedProblem usual = {0};
    guint most = 0;
    FOR_ITEMS (sample, *samples) {
        SolvedProblem shared = sample->solved;
        guint count = 0;
        FOR_ITEMS (other, *samples)
            if (shared.problem && other->solved.problem == shared.problem &&
                other->solved.element == shared.element) {
                shared.low = fmax(shared.low, other->solved.low);
                shared.high = fmin(shared.high, other->solved.high);
                count++;
            }
        usual = count > most ? shared : usual;
        most = MAX(most, count);
    }
    return usual;
}

static void set_problem(Draft *draft, const SolvedProblem *solved)
{
    json_set_printf(draft->json, "reference", "builtin:%s", solved->problem->reference);
    set_sizes(draft, solved->problem);
    if (!solved->element) {
        REPORT(draft, "It solves %s.", solved->problem->reference);
        return;
    }
    json_set_string(draft->json, "element", solved->element);
    if (solved->low >= solved->high) {
        REPORT(draft, "It solves %s. Could not tell the range of its values: add \"range\".",
               solved->problem->reference);
        return;
    }
    json_set(draft->json, "range",
             cJSON_CreateDoubleArray((double[]){solved->low, solved->high}, 2));
    REPORT(draft, "It solves %s, on %s values from %.10g to %.10g.", solved->problem->reference,
           solved->element, solved->low, solved->high);
}

static void name_model(Draft *draft, const char *ref)
{
    cJSON_DeleteItemFromObjectCaseSensitive(draft->json, "reference");
    cJSON *model = json_set(json_get(draft->json, "host"), "model", cJSON_CreateObject());
    json_set_string(model, "ref", ref);
    json_set_number(model, "tolerance", model_tolerance);
}

/* An answer stands in for the instructor's only when every other one that was tried agrees. */
static bool set_model(Draft *draft, const Samples *samples)
{
    FOR_ITEMS (sample, *samples) {
        guint agreeing = 0;
        FOR_ITEMS (other, *samples)
            agreeing += problems_agree(sample->recorded, other->recorded, model_tolerance);
        if (agreeing < WANTED_SAMPLES)
            continue;
        name_model(draft, git_oid_tostr_s(&sample->pull->head));
        REPORT(draft,
               "It solves no built-in problem. %u pull requests agree on the output, so #%d is the "
               "model. Name your own solution in \"model\" if you have one.",
               agreeing, sample->pull->number);
        return true;
    }
    return false;
}

static void report_sizes(Draft *draft)
{
    const cJSON *sizes = json_get(json_get(draft->json, "host"), "sizes");
    JSON_FOREACH (size, sizes)
        REPORT(draft, "%s = %.0f is a size, and is reduced to %" G_GUINT64_FORMAT ".",
               json_string(size, "variable", ""), json_number(size, "full", 0),
               reduced_sizes_reduce(json_number(size, "full", 0), json_number(size, "reduced", 0)));
    if (!sizes)
        REPORT(draft, "Could not tell which constant holds its size, so it runs at its full size. "
                      "If that is slow, add \"sizes\" or \"edits\".");
}

static void report_results(Draft *draft, const Task *task, Submission *const *submissions,
                           Evidence *const *evidence, guint count)
{
    g_string_append(draft->report, "    Tried on");
    for (guint i = 0; i < count; i++) {
        g_autoptr(cJSON) result = review_result(task, submissions[i], evidence[i]);
        g_string_append_printf(draft->report, " %s (%s)%s", submissions[i]->id,
                               json_string(result, "verdict", ""), i + 1 < count ? "," : ".\n");
    }
}

/* Grades the samples as a batch would, and takes the rubric from what they do. */
static bool finish_rubric(Draft *draft, const Samples *samples, GError **error)
{
    g_autoptr(Task) task = problems_load_task(draft->json, error);
    g_autoptr(Grader) grader = task ? grader_new(task, &draft->source->options, error) : NULL;
    if (!grader)
        return false;
    Submission *submissions[WANTED_SAMPLES];
    Evidence *evidence[WANTED_SAMPLES] = {0};
    for (guint i = 0; i < samples->count; i++)
        submissions[i] = samples->items[i].submission;
    grader_run_into(grader, submissions, samples->count, evidence);
    json_set(draft->json, "rubric",
             rubric_from_samples(draft->program, evidence, samples->count, draft->report));
    g_autoptr(Task) finished = problems_load_task(draft->json, error);
    if (finished)
        report_results(draft, finished, submissions, evidence, samples->count);
    for (guint i = 0; i < samples->count; i++)
        evidence_free(evidence[i]);
    return finished;
}

bool draft_write(Draft *draft, GError **error)
{
    const KnownProblem *guess = problems_guess(draft->program);
    start_json(draft, guess);
    g_autoptr(Task) task = problems_load_task(draft->json, error);
    g_autoptr(Grader) grader = task ? grader_new(task, &draft->source->options, error) : NULL;
    if (!grader)
        return false;
    g_auto(Samples) samples = {0};
    if (try_starter(draft, grader))
        record_samples(draft, grader, guess, &samples);
    const SolvedProblem solved = usual_problem(&samples);
    if (solved.problem) {
        set_problem(draft, &solved);
    } else if (!set_model(draft, &samples) && guess->reference) {
        REPORT(draft,
               "No answer showed which problem it solves. By its name it is %s: check "
               "\"reference\", and add \"element\" and \"range\" if they differ from that task's.",
               guess->reference);
    } else if (!json_get(json_get(draft->json, "host"), "model")) {
        REPORT(draft, "Could not tell what its output should be, so it is a manual task. To have "
                      "it graded, name your solution in its task's \"model\", and put the task in "
                      "course.json in place of \"manual\" and \"points\".");
        name_model(draft, "your-solution");
        draft->is_manual = true;
        report_sizes(draft);
        return true;
    }
    report_sizes(draft);
    return !samples.count || finish_rubric(draft, &samples, error);
}

static bool accepts_a_sample(Draft *draft, const Task *task)
{
    g_autoptr(Grader) grader = grader_new(task, &draft->source->options, NULL);
    for (guint i = 0; grader && i < MIN(draft->branch->samples->len, WANTED_SAMPLES); i++) {
        g_autoptr(Submission) submission = read_pull(draft, task, draft->branch->samples->pdata[i]);
        g_autoptr(Evidence) evidence = NULL;
        grader_run_into(grader, &submission, 1, &evidence);
        g_autoptr(cJSON) result = review_result(task, submission, evidence);
        if (!json_string_is(result, "verdict", "accepted"))
            continue;
        REPORT(draft, "The built-in task %s fits it: %s is accepted.", task->name, submission->id);
        return true;
    }
    return false;
}

const char *draft_find_built_in(Draft *draft)
{
    g_autoptr(GPtrArray) names = task_list();
    const GPtrArray *kernels = draft->program->kernels;
    FOR_EACH (const char, name, names) {
        g_autoptr(Task) task = task_load(name, NULL);
        if (task && task->host && kernels->len == 1 && !draft->source->toolchain &&
            g_str_equal(task->paths[0], ((const SourceFile *)kernels->pdata[0])->path) &&
            accepts_a_sample(draft, task))
            return text_intern(name);
    }
    return NULL;
}
