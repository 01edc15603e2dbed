#include "record/recorder.h"

#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/list.h"
#include "base/parallel.h"
#include "record/host_blame.h"
#include "record/host_build.h"
#include "record/precompiled.h"
#include "record/toolchain.h"
#include "submission/project.h"
#include "submission/url.h"
#include "task/task_submission.h"

/* The task as it is for a program in CUDA. */
typedef struct {
    HostSettings settings;
    Task task;
    HostSetup setup;
    HostBlame *blame;
} CudaTask;

struct Recorder {
    HostSetup setup;
    CudaTask *cuda;              /* NULL unless the task takes both languages. */
    GPtrArray *course, *starter; /* SourceFile; either may be NULL. */
    GPtrArray *libraries;        /* Borrowed from course; NULL when each project brings its own. */
    GPtrArray *start; /* Borrowed from blame: the starter, as it is built. May be NULL. */
    HostBlame *blame;
    Submission *solution; /* The model; NULL if the task has none. It is run when first needed. */
    GMutex model_lock;
    RecordedRun *model_runs[SCALES];
    Model *models[SCALES];
};

static GPtrArray *files_to_build(const Recorder *recorder, const GPtrArray *project)
{
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; project && i < project->len; i++) {
        SourceFile *file = project->pdata[i];
        if (!recorder->libraries ||
            !host_settings_is_library(recorder->setup.task->host, file->path))
            g_ptr_array_add(files, file);
    }
    if (recorder->libraries)
        g_ptr_array_extend(files, recorder->libraries, NULL, NULL);
    return files;
}

static Tree *open_source(const Task *task, const char *source, const char *ref, GError **error)
{
    g_autofree char *location =
        url_is_url(source) ? g_strdup(source) : g_canonicalize_filename(source, task->folder);
    return ref || url_is_url(location) ? tree_open_git(location, ref, error)
                                       : tree_open_folder(location, error);
}

static GPtrArray *read_course(const Task *task, GError **error)
{
    g_autoptr(Tree) tree = open_source(task, task->host->course, task->host->course_ref, error);
    return tree ? project_read(tree, error) : NULL;
}

static Submission *read_solution(const Task *task, GError **error)
{
    const cJSON *model = task->host->model;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Tree) tree = open_source(task, json_string(model, "source", task->host->course),
                                       json_string(model, "ref", NULL), &cause);
    g_autoptr(Submission) solution =
        tree ? task_submission(task, "model", tree, task->paths) : NULL;
    if (solution && solution->project)
        return g_steal_pointer(&solution);
    return error_set_null(error, error_is(cause, ERROR_MACHINE) ? ERROR_MACHINE : ERROR_USAGE,
                          "task %s: cannot read its \"model\": %s", task->name,
                          cause                           ? cause->message
                          : solution && solution->problem ? solution->problem
                                                          : "it has no host code");
}

static GPtrArray *read_libraries(const Task *task, GPtrArray **course, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    *course = read_course(task, &cause);
    for (guint i = 0; *course && i < (*course)->len; i++)
        if (host_settings_is_library(task->host, ((SourceFile *)(*course)->pdata[i])->path))
            g_ptr_array_add(files, (*course)->pdata[i]);
    if (files->len || (*course && !json_first(task->host->libraries)))
        return g_steal_pointer(&files);
    error_set(error, error_is(cause, ERROR_MACHINE) ? ERROR_MACHINE : ERROR_USAGE,
              "task %s: cannot read \"course\": %s", task->name,
              cause ? cause->message : "it has none of the \"libraries\"");
    return NULL;
}

/* What students start from: the task's own starter, or else the course's files. */
static GPtrArray *starter_to_build(Recorder *recorder)
{
    g_autofree char *folder = g_build_filename(recorder->setup.task->folder, "starter", NULL);
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    recorder->starter = tree ? project_read(tree, NULL) : NULL;
    if (host_build_has_host_code(recorder->setup.task->host, recorder->starter))
        return files_to_build(recorder, recorder->starter);
    return host_build_has_host_code(recorder->setup.task->host, recorder->course)
               ? files_to_build(recorder, recorder->course)
               : NULL;
}

/* A mistyped edit would leave every student's problem as it is. */
static bool check_edits(const Task *task, const GPtrArray *start, GError **error)
{
    if (!start || !task->host->edits)
        return true;
    g_auto(ReducedFiles) reduced = reduced_sizes_apply(task->host, start, SCALE_REDUCED, 1);
    return !reduced.unmatched ||
           error_set(error, ERROR_USAGE,
                     "task %s: in \"edits\": nothing in the starter's %s matches %s", task->name,
                     json_string(reduced.unmatched, "path", ""),
                     json_string(reduced.unmatched, "pattern", ""));
}

static bool add_cuda_task(Recorder *recorder, const char *results, GError **error)
{
    const Task *task = recorder->setup.task;
    CudaTask *cuda = recorder->cuda = g_new(CudaTask, 1);
    *cuda = (CudaTask){
        host_settings_for_cuda(task->host), *task, recorder->setup,
        host_blame_new(&cuda->setup, recorder->start ? g_ptr_array_ref(recorder->start) : NULL)};
    cuda->task.host = &cuda->settings;
    cuda->setup.task = &cuda->task;
    cuda->setup.precompiled = precompiled_new();
    return (cuda->setup.toolchain = toolchain_open(&cuda->task, results, error));
}

Recorder *recorder_new(const HostSetup *setup, const char *results, GError **error)
{
    Recorder *recorder = g_memdup2(&(Recorder){.setup = *setup}, sizeof *recorder);
    if (!(recorder->setup.toolchain = toolchain_open(setup->task, results, error)) ||
        (setup->task->host->course &&
         !(recorder->libraries = read_libraries(setup->task, &recorder->course, error))) ||
        (setup->task->host->model && !(recorder->solution = read_solution(setup->task, error)))) {
        recorder_free(recorder);
        return NULL;
    }
    recorder->setup.precompiled = precompiled_new();
    recorder->setup.course = recorder->course;
    recorder->start = starter_to_build(recorder);
    recorder->blame = host_blame_new(&recorder->setup, recorder->start);
    if (!check_edits(setup->task, recorder->start, error) ||
        (setup->task->host->cuda_build && !setup->task->host->is_cuda &&
         !add_cuda_task(recorder, results, error)))
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

void recorder_add_to_key(const Recorder *recorder, GChecksum *key)
{
    g_autoptr(cJSON) settings = cJSON_Duplicate(json_get(recorder->setup.task->json, "host"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "penalties");
    g_autofree char *text = json_print(settings, false);
    const char *libraries = recorder->libraries ? source_files_hash(recorder->libraries) : NULL;
    cache_key_add_text(key, text);
    cache_key_add_text(key, libraries);
    cache_key_add_text(key, recorder->solution ? recorder->solution->sha256 : NULL);
    toolchain_add_to_key((recorder->cuda ? &recorder->cuda->setup : &recorder->setup)->toolchain,
                         key);
}

/* Real programs hold gigabytes, but well under their limit. */
int recorder_threads(const Recorder *recorder)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return CLAMP(memory / recorder->setup.task->host->memory_bytes, 1, parallel_cores());
}

/* The project as it came, with the course's libraries only where it has no such file. */
static GPtrArray *with_own_libraries(const Recorder *recorder, const GPtrArray *project)
{
    GPtrArray *files = g_ptr_array_new();
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (SourceFile, file, project) {
        g_hash_table_add(paths, (char *)file->path);
        g_ptr_array_add(files, file);
    }
    FOR_EACH (SourceFile, file, recorder->libraries)
        if (!g_hash_table_contains(paths, file->path))
            g_ptr_array_add(files, file);
    return files;
}

/* Only a program that was built has a recording. */
static bool failed_to_build(const RecordedRun *recorded)
{
    const HostOutcome *outcome = &recorded->outcome;
    return !recorded->fault && !outcome->recording && outcome->end.ending == COMMAND_EXITED &&
           !host_outcome_succeeded(outcome);
}

static bool failed_before_launch(const RecordedRun *recorded)
{
    const HostOutcome *outcome = &recorded->outcome;
    return failed_to_build(recorded) ||
           (recorded->evidence.stop == HOST_STOPPED_IN_RUN &&
            outcome->end.ending <= COMMAND_CRASHED && !host_outcome_succeeded(outcome));
}

static RecordedRun *record_with(const Recorder *recorder, const HostSetup *setup,
                                const Submission *submission, SizeScale scale, Model *model)
{
    g_autoptr(GPtrArray) files = files_to_build(recorder, submission->project);
    RecordedRun *recorded = recorded_run_new(setup, submission, files, scale, model);
    if (!recorder->libraries || !failed_before_launch(recorded))
        return recorded;
    /* The student may have changed the libraries, or started from an older version of them. */
    g_autoptr(GPtrArray) own = with_own_libraries(recorder, submission->project);
    if (host_build_same_libraries(recorder->setup.task->host, files, own))
        return recorded;
    RecordedRun *again = recorded_run_new(setup, submission, own, scale, model);
    const bool tells_more =
        !failed_to_build(again) || (failed_to_build(recorded) && again->has_own_error);
    recorded_run_free(tells_more ? recorded : again);
    return tells_more ? again : recorded;
}

/* Whether the OpenCL build leaves it open that the program is in CUDA. */
static bool is_inconclusive(const RecordedRun *recorded)
{
    const Recording *recording = recorded->outcome.recording;
    return failed_to_build(recorded) ||
           (recording && !recording_find(recording, RECORD_LAUNCH) && !recorded->has_own_error);
}

/* The language is that of the kernel files that the student has changed. With both, it is the one
 * whose build launches them. */
static RecordedRun *record(const Recorder *recorder, const Submission *submission, SizeScale scale,
                           Model *model)
{
    const HostSettings *settings = recorder->setup.task->host;
    if (!recorder->cuda ||
        !host_build_find_changed(settings, recorder->start, submission->project, CUDA_FILES))
        return record_with(recorder, &recorder->setup, submission, scale, model);
    if (host_build_find_changed(settings, recorder->start, submission->project, OPENCL_FILES)) {
        g_autoptr(RecordedRun) first =
            record_with(recorder, &recorder->setup, submission, scale, model);
        if (!is_inconclusive(first))
            return g_steal_pointer(&first);
    }
    return record_with(recorder, &recorder->cuda->setup, submission, scale, model);
}

/* NULL, with the cause, if the solution does not give an answer to hold others against. */
static Model *model_at(Recorder *recorder, SizeScale scale, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->model_lock);
    RecordedRun **run = &recorder->model_runs[scale];
    if (!*run || (*run)->fault) {
        g_clear_pointer(run, recorded_run_free);
        *run = record(recorder, recorder->solution, scale, NULL);
        if (host_outcome_succeeded(&(*run)->outcome) && !(*run)->commands.obstacle.kind)
            recorder->models[scale] = model_new(
                &(*run)->commands, json_number(recorder->setup.task->host->model, "tolerance", 0));
    }
    if (recorder->models[scale])
        return recorder->models[scale];
    if ((*run)->fault || !host_outcome_succeeded(&(*run)->outcome))
        return error_set_null(error, ERROR_MACHINE, "the task's model solution fails: %s",
                              (*run)->fault ? (*run)->fault->message
                                            : host_outcome_cause(&(*run)->outcome));
    return error_set_null(error, ERROR_USAGE,
                          "the task's model solution reads back no result that can be recorded. "
                          "Each transfer must be at most %d MiB: reduce the problem with \"sizes\"",
                          RECORD_MAX_DATA_BYTES >> 20);
}

RecordedRun *recorder_record(Recorder *recorder, const Submission *submission, SizeScale scale)
{
    GError *fault = NULL;
    Model *model = recorder->solution ? model_at(recorder, scale, &fault) : NULL;
    return fault ? g_memdup2(&(RecordedRun){submission, .fault = fault, .scale = scale},
                             sizeof(RecordedRun))
                 : record(recorder, submission, scale, model);
}

bool recorder_prove(Recorder *recorder, RecordedRun **recorded)
{
    const Submission *submission = (*recorded)->submission;
    const bool repeats = host_blame_needs_repeat(*recorded);
    if (repeats) {
        const SizeScale scale = (*recorded)->scale;
        recorded_run_free(*recorded);
        *recorded = recorder_record(recorder, submission, scale);
    }
    host_blame_prove(recorder->cuda && (*recorded)->is_cuda ? recorder->cuda->blame
                                                            : recorder->blame,
                     recorder->setup.task, *recorded);
    return repeats;
}

void recorder_free(Recorder *recorder)
{
    for (SizeScale scale = 0; scale < SCALES; scale++) {
        g_clear_pointer(&recorder->models[scale], model_free);
        g_clear_pointer(&recorder->model_runs[scale], recorded_run_free);
    }
    g_clear_pointer(&recorder->solution, submission_free);
    if (recorder->cuda) {
        host_blame_free(recorder->cuda->blame);
        precompiled_free(recorder->cuda->setup.precompiled);
        g_strfreev(recorder->cuda->setup.toolchain);
        g_free(recorder->cuda);
    }
    g_clear_pointer(&recorder->blame, host_blame_free);
    g_clear_pointer(&recorder->setup.precompiled, precompiled_free);
    g_clear_pointer(&recorder->libraries, g_ptr_array_unref);
    g_clear_pointer(&recorder->course, g_ptr_array_unref);
    g_clear_pointer(&recorder->starter, g_ptr_array_unref);
    g_strfreev(recorder->setup.environment);
    g_strfreev(recorder->setup.toolchain);
    g_free(recorder->setup.driver_folder);
    g_free(recorder);
}
