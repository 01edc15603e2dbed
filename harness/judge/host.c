#include "judge/host.h"

#include <string.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "judge/bench.h"
#include "judge/blame.h"
#include "judge/host_blame.h"
#include "judge/host_replay.h"
#include "submission/project.h"
#include "submission/url.h"

enum {
    ROUNDS_PER_GROUP = 4
};

struct Host {
    Judge *judge;
    Lab *lab;
    HostBench bench;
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
    Take *take;
    cJSON *evidence;
} Entry;

/* Programs that are built and recorded side by side, and then replayed one by one. */
typedef struct {
    Host *host;
    GArray *entries;
    GPtrArray *with_kernels; /* The entries given to judge_kernels. */
} Group;

static void entry_clear(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->take, take_free);
    g_clear_pointer(&entry->files, g_ptr_array_unref);
    g_free(entry->key);
    cJSON_Delete(entry->evidence);
}

static GPtrArray *files_to_build(const Host *host, const GPtrArray *project)
{
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < project->len; i++) {
        SourceFile *file = project->pdata[i];
        if (!host->libraries || !host_settings_is_library(host->bench.settings, file->path))
            g_ptr_array_add(files, file);
    }
    if (host->libraries)
        g_ptr_array_extend(files, host->libraries, NULL, NULL);
    return files;
}

static char *evidence_key(const Host *host, const Submission *submission)
{
    g_autoptr(cJSON) settings = cJSON_Duplicate(json_get(host->lab->task->json, "host"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "penalties");
    g_autofree char *text = json_print(settings, false);
    g_autofree char *libraries = host->libraries ? source_files_hash(host->libraries) : NULL;
    g_autoptr(GChecksum) key = lab_key(host->lab);
    cache_key_add_text(key, text);
    cache_key_add_text(key, libraries);
    cache_key_add_text(key, submission->sha256);
    return g_strdup(g_checksum_get_string(key));
}

static cJSON *bare_evidence(const Host *host)
{
    g_autoptr(Candidate) candidate = candidate_new(host->lab, NULL);
    return g_steal_pointer(&candidate->evidence);
}

static void record(size_t index, void *context)
{
    Group *group = context;
    Entry *entry = &g_array_index(group->entries, Entry, index);
    entry->take =
        take_record(group->host->lab, &group->host->bench, entry->submission, entry->files);
}

/* Nothing else of ours may be running. */
static void prove_recording(Group *group, guint index)
{
    Entry *entry = &g_array_index(group->entries, Entry, index);
    if (host_blame_needs_repeat(entry->take)) {
        take_free(entry->take);
        record(index, group);
    }
    host_blame_prove(group->host->blame, group->host->lab->task, entry->take);
}

typedef struct {
    const Host *host;
    Take *take;
} Replay;

/* The evidence is bare when there is a doubt. */
static cJSON *replay_once(Lane *lane G_GNUC_UNUSED, const void *subject)
{
    const Replay *replay = subject;
    Take *take = replay->take;
    cJSON *evidence =
        (take->failed_build ? replayer_explain_build : replayer_run)(replay->host->replayer, take);
    return evidence ?: bare_evidence(replay->host);
}

/* NULL when it has set a doubt on the take. */
static cJSON *replay_with_proof(const Host *host, Take *take)
{
    const Replay replay = {host, take};
    Inquiry inquiry = {.lane = &(Lane){host->lab, NULL}, .examine_again = replay_once};
    g_autoptr(cJSON) evidence = blame_prove(&inquiry, &replay, replay_once(NULL, &replay));
    return take_is_open(take) ? g_steal_pointer(&evidence) : NULL;
}

/* Real programs hold gigabytes, but well under their limit. */
static int programs_at_once(const Host *host)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return CLAMP(memory / host->bench.settings->memory_bytes, 1, parallel_cores());
}

static bool keep_evidence(size_t index, cJSON *evidence, void *context)
{
    const Group *group = context;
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
        Submission *submission = entry->take->readings->len && take_is_open(entry->take)
                                     ? replayer_kernels(group->host->replayer, entry->take)
                                     : NULL;
        if (submission) {
            g_ptr_array_add(kernels, submission);
            g_ptr_array_add(entries, entry);
        }
    }
    judge_kernels(group->host->judge, (Submission **)kernels->pdata, kernels->len, keep_evidence,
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
    Take *take = entry->take;
    g_autoptr(cJSON) programs = cJSON_Duplicate(json_get(take->host, "programs"), true);
    g_autoptr(cJSON) replay = replay_with_proof(host, take);
    if (json_string_is(json_get(take->host, "doubt"), "rule", "too-small"))
        json_set(take->host, "doubt", cJSON_CreateNull());
    if (!take_is_open(take))
        return;
    if (replay && !json_get(replay, "timing")) {
        cJSON_Delete(entry->evidence);
        entry->evidence = g_steal_pointer(&replay);
        return;
    }
    const bool has_same_lines = cJSON_Compare(programs, json_get(take->host, "programs"), true);
    json_set_copy(take->host, "programs", programs);
    cJSON *simulation = json_get(entry->evidence, "simulation");
    if (!json_get(entry->evidence, "timing") || json_first(json_get(simulation, "findings"))) {
        take_doubt(take, "own-interface", NULL, NULL);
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
    Take *take = entry->take;
    if (take_is_open(take) && !entry->evidence)
        entry->evidence = replay_with_proof(host, take);
    else if (take_is_open(take) && !has_fault(entry->evidence) &&
             !replayer_is_standard(host->replayer, take, json_get(entry->evidence, "kernels")))
        add_own_launch(host, entry);

    if (!entry->evidence || !take_is_open(take)) {
        cJSON_Delete(entry->evidence);
        entry->evidence = bare_evidence(host);
    }
    if (take->fault)
        json_set_string(entry->evidence, "fault", take->fault->message);
    json_set_copy(entry->evidence, "host", take->host);
    if (is_lasting(entry->evidence))
        cache_put_json("evidence", entry->key, entry->evidence);
}

static bool judge_group(Group *group, JudgeCallback callback, void *context)
{
    Host *host = group->host;
    if (group->entries->len > 1 || !host->bench.settings->fixed_interface)
        workshop_expect_many(host->lab->workshop);
    parallel_for(group->entries->len, programs_at_once(host), record, group);
    for (guint i = 0; i < group->entries->len; i++)
        prove_recording(group, i);
    if (host->bench.settings->fixed_interface)
        judge_interfaces(group);
    for (guint i = 0; i < group->entries->len; i++) {
        Entry *entry = &g_array_index(group->entries, Entry, i);
        conclude(host, entry);
        if (!callback(entry->index, g_steal_pointer(&entry->evidence), context))
            return false;
    }
    g_array_set_size(group->entries, 0);
    return true;
}

void host_judge_all(Host *host, Submission *const *submissions, size_t count,
                    JudgeCallback callback, void *context)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    Group group = {.host = host, .entries = entries};
    for (size_t i = 0; i < count; i++) {
        const Submission *submission = submissions[i];
        const bool is_project = submission->state == SUBMISSION_READY && submission->project;
        g_autofree char *key = is_project ? evidence_key(host, submission) : NULL;
        cJSON *known = is_project ? bench_cached(host->lab, "evidence", key) : bare_evidence(host);
        if (known && !callback(i, known, context))
            return;
        if (known || !is_project)
            continue;
        const Entry entry = {.index = i,
                             .submission = submission,
                             .files = files_to_build(host, submission->project),
                             .key = g_steal_pointer(&key)};
        g_array_append_val(entries, entry);
        if ((int)entries->len == ROUNDS_PER_GROUP * programs_at_once(host) &&
            !judge_group(&group, callback, context))
            return;
    }
    if (entries->len)
        judge_group(&group, callback, context);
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
    g_autofree char *folder = g_build_filename(host->lab->task->folder, "starter", NULL);
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    host->starter = tree ? project_read(tree, NULL) : NULL;
    if (has_host_code(host->bench.settings, host->starter))
        return files_to_build(host, host->starter);
    return has_host_code(host->bench.settings, host->course) ? files_to_build(host, host->course)
                                                             : NULL;
}

Host *host_new(Judge *judge, Lab *lab, const JudgeOptions *options, GError **error)
{
    g_autoptr(GPtrArray) course = NULL;
    GPtrArray *libraries = NULL;
    if (lab->task->host->course && !(libraries = read_libraries(lab->task, &course, error)))
        return NULL;
    Host *host = g_new(Host, 1);
    *host = (Host){
        .judge = judge,
        .lab = lab,
        .environment = workshop_environment(),
        .driver_folder = lab->device->library ? g_path_get_dirname(lab->device->library) : NULL,
        .course = g_steal_pointer(&course),
        .libraries = libraries,
        .replayer = replayer_new(lab),
    };
    host->bench = (HostBench){lab->task->host, host->environment, host->driver_folder,
                              lab->device->facts.is_gpu, options->no_sandbox};
    host->blame = host_blame_new(&host->bench, starter_to_build(host));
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
