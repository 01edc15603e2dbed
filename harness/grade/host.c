#include "grade/host.h"

#include <string.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "grade/benchmark.h"
#include "grade/blame.h"
#include "grade/host_replay.h"
#include "record/host_blame.h"
#include "submission/project.h"
#include "submission/url.h"

enum {
    ROUNDS_PER_GROUP = 4
};

struct Host {
    Grader *grader;
    Context *context;
    HostSetup benchmark;
    GStrv environment;
    char *driver_folder;
    GPtrArray *course, *starter; /* SourceFile; either may be NULL. */
    GPtrArray *libraries;        /* Borrowed from course; NULL when each project brings its own. */
    HostBlame *blame;
    Replayer *replayer;
};

typedef struct {
    size_t index;
    const Submission *submission;
    GPtrArray *files; /* Borrowed SourceFiles: what is built. */
    char *key;
    RecordedRun *recorded;
    cJSON *evidence;
} Entry;

/* Programs that are built and recorded side by side, and then replayed one by one. */
typedef struct {
    Host *host;
    GArray *entries;
    GPtrArray *with_kernels; /* The entries given to grader_kernels. */
} Group;

static void entry_clear(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->recorded, recorded_run_free);
    g_clear_pointer(&entry->files, g_ptr_array_unref);
    g_free(entry->key);
    cJSON_Delete(entry->evidence);
}

static GPtrArray *files_to_build(const Host *host, const GPtrArray *project)
{
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < project->len; i++) {
        SourceFile *file = project->pdata[i];
        if (!host->libraries || !host_settings_is_library(host->benchmark.settings, file->path))
            g_ptr_array_add(files, file);
    }
    if (host->libraries)
        g_ptr_array_extend(files, host->libraries, NULL, NULL);
    return files;
}

static char *evidence_key(const Host *host, const Submission *submission)
{
    g_autoptr(cJSON) settings = cJSON_Duplicate(json_get(host->context->task->json, "host"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "penalties");
    g_autofree char *text = json_print(settings, false);
    g_autofree char *libraries = host->libraries ? source_files_hash(host->libraries) : NULL;
    g_autoptr(GChecksum) key = context_key(host->context);
    cache_key_add_text(key, text);
    cache_key_add_text(key, libraries);
    cache_key_add_text(key, submission->sha256);
    return g_strdup(g_checksum_get_string(key));
}

static cJSON *bare_evidence(const Host *host)
{
    g_autoptr(Grading) grading = grading_new(host->context, NULL);
    return g_steal_pointer(&grading->evidence);
}

static void record(size_t index, void *user_data)
{
    Group *group = user_data;
    Entry *entry = &g_array_index(group->entries, Entry, index);
    entry->recorded = recorded_run_new(group->host->context, &group->host->benchmark,
                                       entry->submission, entry->files);
}

/* Nothing else of ours may be running. */
static void prove_recording(Group *group, guint index)
{
    Entry *entry = &g_array_index(group->entries, Entry, index);
    if (host_blame_needs_repeat(entry->recorded)) {
        recorded_run_free(entry->recorded);
        record(index, group);
    }
    host_blame_prove(group->host->blame, group->host->context->task, entry->recorded);
}

typedef struct {
    const Host *host;
    RecordedRun *recorded;
} Replay;

/* The evidence is bare when there is a doubt. */
static cJSON *replay_once(Pipeline *pipeline G_GNUC_UNUSED, const void *subject)
{
    const Replay *replay = subject;
    RecordedRun *recorded = replay->recorded;
    cJSON *evidence = (recorded->failed_build ? replayer_explain_build
                                              : replayer_run)(replay->host->replayer, recorded);
    return evidence ?: bare_evidence(replay->host);
}

/* NULL when it has set a doubt on the take. */
static cJSON *replay_with_proof(const Host *host, RecordedRun *recorded)
{
    const Replay replay = {host, recorded};
    Inquiry inquiry = {.pipeline = &(Pipeline){host->context, NULL}, .examine_again = replay_once};
    g_autoptr(cJSON) evidence = blame_prove(&inquiry, &replay, replay_once(NULL, &replay));
    return recorded_run_is_open(recorded) ? g_steal_pointer(&evidence) : NULL;
}

/* Real programs hold gigabytes, but well under their limit. */
static int programs_at_once(const Host *host)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return CLAMP(memory / host->benchmark.settings->memory_bytes, 1, parallel_cores());
}

static bool keep_evidence(size_t index, cJSON *evidence, void *user_data)
{
    const Group *group = user_data;
    ((Entry *)group->with_kernels->pdata[index])->evidence = evidence;
    return true;
}

/* The task's own checks, at its awkward sizes and on the simulator. */
static void judge_interfaces(Group *group)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)submission_free);
    g_autoptr(GPtrArray) entries = group->with_kernels = g_ptr_array_new();
    for (guint i = 0; i < group->entries->len; i++) {
        Entry *entry = &g_array_index(group->entries, Entry, i);
        Submission *submission =
            entry->recorded->mappings->len && recorded_run_is_open(entry->recorded)
                ? replayer_kernels(group->host->replayer, entry->recorded)
                : NULL;
        if (submission) {
            g_ptr_array_add(kernels, submission);
            g_ptr_array_add(entries, entry);
        }
    }
    grader_kernels(group->host->grader, (Submission **)kernels->pdata, kernels->len, keep_evidence,
                   group);
}

static bool has_fault(const cJSON *evidence)
{
    return json_get(evidence, "fault");
}

/* The program launches its kernel in a way of its own, so both that way and the task's must work.
 * The task's has the awkward sizes; the program's is the one to time. */
static void add_own_launch(Host *host, Entry *entry)
{
    RecordedRun *recorded = entry->recorded;
    g_autoptr(cJSON) programs = cJSON_Duplicate(json_get(recorded->host, "programs"), true);
    g_autoptr(cJSON) replay = replay_with_proof(host, recorded);
    if (json_string_is(json_get(recorded->host, "doubt"), "rule", "too-small"))
        json_set(recorded->host, "doubt", cJSON_CreateNull());
    if (!recorded_run_is_open(recorded))
        return;
    if (replay && !json_get(replay, "timing")) {
        cJSON_Delete(entry->evidence);
        entry->evidence = g_steal_pointer(&replay);
        return;
    }
    const bool has_same_lines = cJSON_Compare(programs, json_get(recorded->host, "programs"), true);
    json_set_copy(recorded->host, "programs", programs);
    cJSON *simulation = json_get(entry->evidence, "simulation");
    if (!json_get(entry->evidence, "timing") || json_first(json_get(simulation, "findings"))) {
        recorded_run_needs_review(recorded, "own-interface", NULL, NULL);
    } else if (replay) {
        json_set_copy(entry->evidence, "timing", json_get(replay, "timing"));
        json_set_copy(entry->evidence, "estimate", json_get(replay, "estimate"));
        JSON_FOREACH (found, json_get(replay, "cases"))
            cJSON_AddItemToArray(json_get(entry->evidence, "cases"), cJSON_Duplicate(found, true));
        json_set_copy(simulation, "findings", json_get(json_get(replay, "simulation"), "findings"));
        JSON_FOREACH (finding, has_same_lines ? NULL : json_get(simulation, "findings"))
            json_set((cJSON *)finding, "line", NULL);
    }
}

/* Any other doubt may go when the machine or the task is mended, which would not change the key. */
static bool is_lasting_doubt(const cJSON *doubt)
{
    static const char *const rules[] = {"undescribed", "no-read",   "data-dependent", "buffers",
                                        "too-large",   "too-small", "changes-input",  NULL};
    return g_strv_contains(rules, json_string(doubt, "rule", ""));
}

static bool is_lasting(const cJSON *evidence)
{
    const cJSON *doubt = json_get(json_get(evidence, "host"), "doubt");
    return (!doubt || is_lasting_doubt(doubt)) && !has_fault(evidence);
}

static void conclude(Host *host, Entry *entry)
{
    RecordedRun *recorded = entry->recorded;
    if (recorded_run_is_open(recorded) && !entry->evidence)
        entry->evidence = replay_with_proof(host, recorded);
    else if (recorded_run_is_open(recorded) && !has_fault(entry->evidence) &&
             !replayer_is_standard(host->replayer, recorded, json_get(entry->evidence, "kernels")))
        add_own_launch(host, entry);

    if (!entry->evidence || !recorded_run_is_open(recorded)) {
        cJSON_Delete(entry->evidence);
        entry->evidence = bare_evidence(host);
    }
    if (recorded->fault)
        json_set_string(entry->evidence, "fault", recorded->fault->message);
    json_set_copy(entry->evidence, "host", recorded->host);
    if (is_lasting(entry->evidence))
        cache_put_json("evidence", entry->key, entry->evidence);
}

static bool judge_group(Group *group, GradeCallback callback, void *user_data)
{
    Host *host = group->host;
    if (group->entries->len > 1 || !host->benchmark.settings->fixed_interface)
        worker_pool_expect_many(host->context->pool);
    parallel_for(group->entries->len, programs_at_once(host), record, group);
    for (guint i = 0; i < group->entries->len; i++)
        prove_recording(group, i);
    if (host->benchmark.settings->fixed_interface)
        judge_interfaces(group);
    for (guint i = 0; i < group->entries->len; i++) {
        Entry *entry = &g_array_index(group->entries, Entry, i);
        conclude(host, entry);
        if (!callback(entry->index, g_steal_pointer(&entry->evidence), user_data))
            return false;
    }
    g_array_set_size(group->entries, 0);
    return true;
}

void host_grade_all(Host *host, Submission *const *submissions, size_t count,
                    GradeCallback callback, void *user_data)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    Group group = {.host = host, .entries = entries};
    for (size_t i = 0; i < count; i++) {
        const Submission *submission = submissions[i];
        const bool is_project = submission->state == SUBMISSION_READY && submission->project;
        g_autofree char *key = is_project ? evidence_key(host, submission) : NULL;
        cJSON *known =
            is_project ? benchmark_cached(host->context, "evidence", key) : bare_evidence(host);
        if (known && !callback(i, known, user_data))
            return;
        if (known || !is_project)
            continue;
        const Entry entry = {.index = i,
                             .submission = submission,
                             .files = files_to_build(host, submission->project),
                             .key = g_steal_pointer(&key)};
        g_array_append_val(entries, entry);
        if ((int)entries->len == ROUNDS_PER_GROUP * programs_at_once(host) &&
            !judge_group(&group, callback, user_data))
            return;
    }
    if (entries->len)
        judge_group(&group, callback, user_data);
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
static GPtrArray *starter_to_build(Host *host)
{
    g_autofree char *folder = g_build_filename(host->context->task->folder, "starter", NULL);
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    host->starter = tree ? project_read(tree, NULL) : NULL;
    if (has_host_code(host->benchmark.settings, host->starter))
        return files_to_build(host, host->starter);
    return has_host_code(host->benchmark.settings, host->course)
               ? files_to_build(host, host->course)
               : NULL;
}

Host *host_new(Grader *grader, Context *context, const GradeOptions *options, GError **error)
{
    g_autoptr(GPtrArray) course = NULL;
    GPtrArray *libraries = NULL;
    if (context->task->host->course && !(libraries = read_libraries(context->task, &course, error)))
        return NULL;
    Host *host = g_new(Host, 1);
    *host = (Host){
        .grader = grader,
        .context = context,
        .environment = worker_pool_environment(),
        .driver_folder =
            context->device->library ? g_path_get_dirname(context->device->library) : NULL,
        .course = g_steal_pointer(&course),
        .libraries = libraries,
        .replayer = replayer_new(context),
    };
    host->benchmark = (HostSetup){context->task->host, host->environment, host->driver_folder,
                                  context->device->facts.is_gpu, options->no_sandbox};
    host->blame = host_blame_new(&host->benchmark, starter_to_build(host));
    return host;
}

void host_free(Host *host)
{
    replayer_free(host->replayer);
    host_blame_free(host->blame);
    g_clear_pointer(&host->libraries, g_ptr_array_unref);
    g_clear_pointer(&host->course, g_ptr_array_unref);
    g_clear_pointer(&host->starter, g_ptr_array_unref);
    g_strfreev(host->environment);
    g_free(host->driver_folder);
    g_free(host);
}
