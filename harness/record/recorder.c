#include "record/recorder.h"

#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "record/host_blame.h"
#include "submission/project.h"
#include "submission/url.h"

struct Recorder {
    HostSetup setup;
    GPtrArray *course, *starter; /* SourceFile; either may be NULL. */
    GPtrArray *libraries;        /* Borrowed from course; NULL when each project brings its own. */
    HostBlame *blame;
};

static GPtrArray *files_to_build(const Recorder *recorder, const GPtrArray *project)
{
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < project->len; i++) {
        SourceFile *file = project->pdata[i];
        if (!recorder->libraries ||
            !host_settings_is_library(recorder->setup.task->host, file->path))
            g_ptr_array_add(files, file);
    }
    if (recorder->libraries)
        g_ptr_array_extend(files, recorder->libraries, NULL, NULL);
    return files;
}

static GPtrArray *read_course(const Task *task, GError **error)
{
    const HostSettings *settings = task->host;
    g_autofree char *location = url_is_url(settings->course)
                                    ? g_strdup(settings->course)
                                    : g_canonicalize_filename(settings->course, task->folder);
    g_autoptr(Tree) tree = settings->course_ref || url_is_url(location)
                               ? tree_open_git(location, settings->course_ref, error)
                               : tree_open_folder(location, error);
    return tree ? project_read(tree, error) : NULL;
}

static GPtrArray *read_libraries(const Task *task, GPtrArray **course, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    *course = read_course(task, &cause);
    for (guint i = 0; *course && i < (*course)->len; i++)
        if (host_settings_is_library(task->host, ((SourceFile *)(*course)->pdata[i])->path))
            g_ptr_array_add(files, (*course)->pdata[i]);
    if (files->len)
        return g_steal_pointer(&files);
    error_set(error, error_is(cause, ERROR_MACHINE) ? ERROR_MACHINE : ERROR_USAGE,
              "task %s: cannot take \"libraries\" from \"course\": %s", task->name,
              cause ? cause->message : "it has none of them");
    return NULL;
}

static bool has_host_code(const HostSettings *settings, const GPtrArray *files)
{
    for (guint i = 0; files && i < files->len; i++) {
        const char *path = ((const SourceFile *)files->pdata[i])->path;
        if (project_is_source(path) && !g_str_has_suffix(path, ".cl") &&
            !host_settings_is_library(settings, path))
            return true;
    }
    return false;
}

/* What students start from: the task's own starter, or else the course's files. */
static GPtrArray *starter_to_build(Recorder *recorder)
{
    g_autofree char *folder = g_build_filename(recorder->setup.task->folder, "starter", NULL);
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    recorder->starter = tree ? project_read(tree, NULL) : NULL;
    if (has_host_code(recorder->setup.task->host, recorder->starter))
        return files_to_build(recorder, recorder->starter);
    return has_host_code(recorder->setup.task->host, recorder->course)
               ? files_to_build(recorder, recorder->course)
               : NULL;
}

Recorder *recorder_new(const HostSetup *setup, GError **error)
{
    Recorder *recorder = g_memdup2(&(Recorder){.setup = *setup}, sizeof *recorder);
    if (setup->task->host->course &&
        !(recorder->libraries = read_libraries(setup->task, &recorder->course, error))) {
        recorder_free(recorder);
        return NULL;
    }
    recorder->blame = host_blame_new(&recorder->setup, starter_to_build(recorder));
    return recorder;
}

void recorder_add_to_key(const Recorder *recorder, GChecksum *key)
{
    g_autoptr(cJSON) settings = cJSON_Duplicate(json_get(recorder->setup.task->json, "host"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "penalties");
    g_autofree char *text = json_print(settings, false);
    g_autofree char *libraries =
        recorder->libraries ? source_files_hash(recorder->libraries) : NULL;
    cache_key_add_text(key, text);
    cache_key_add_text(key, libraries);
}

/* Real programs hold gigabytes, but well under their limit. */
int recorder_threads(const Recorder *recorder)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return CLAMP(memory / recorder->setup.task->host->memory_bytes, 1, parallel_cores());
}

RecordedRun *recorder_record(const Recorder *recorder, const Submission *submission)
{
    g_autoptr(GPtrArray) files = files_to_build(recorder, submission->project);
    return recorded_run_new(&recorder->setup, submission, files);
}

bool recorder_prove(Recorder *recorder, RecordedRun **recorded)
{
    const Submission *submission = (*recorded)->submission;
    const bool repeats = host_blame_needs_repeat(*recorded);
    if (repeats) {
        recorded_run_free(*recorded);
        *recorded = recorder_record(recorder, submission);
    }
    host_blame_prove(recorder->blame, recorder->setup.task, *recorded);
    return repeats;
}

void recorder_free(Recorder *recorder)
{
    g_clear_pointer(&recorder->blame, host_blame_free);
    g_clear_pointer(&recorder->libraries, g_ptr_array_unref);
    g_clear_pointer(&recorder->course, g_ptr_array_unref);
    g_clear_pointer(&recorder->starter, g_ptr_array_unref);
    g_strfreev(recorder->setup.environment);
    g_free(recorder->setup.driver_folder);
    g_free(recorder);
}
