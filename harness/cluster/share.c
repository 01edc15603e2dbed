#include "cluster/share.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "batch/index.h"
#include "batch/shard.h"
#include "batch/steps.h"
#include "cluster/parcel.h"
#include "report/outline.h"

enum {
    JOB_MAX_BYTES = 1 << 30,
    ANSWERS_PER_JOB = 16, /* Fewer are not worth a place in the queue. */
    USUAL_MAX_JOBS = 16,
};

/* Arrays of Handins that differ only in names, comments and layout. Kept together, they share one
 * timing and so one score, as they would on one machine. */
static GPtrArray *group_by_answer(const GPtrArray *handins)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_outline =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < handins->len; i++) {
        Handin *handin = handins->pdata[i];
        const Submission *submission = handin->submission;
        /* A whole program is work of its own, whatever its kernels are. */
        g_autoptr(GBytes) outline =
            submission->project && submission->sha256
                ? g_bytes_new(submission->sha256, strlen(submission->sha256))
                : outline_of_files(submission->files);
        GPtrArray *group = g_hash_table_lookup(by_outline, outline);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_outline, g_bytes_ref(outline), group);
        }
        g_ptr_array_add(group, handin);
    }
    return groups;
}

static cJSON *describe_rules(const Batch *batch)
{
    cJSON *rules = cJSON_CreateObject();
    for (guint i = 0; i < batch->intake->tasks->len; i++) {
        const CourseTask *task = batch->intake->tasks->pdata[i];
        g_autofree char *hash = shard_rules(batch->course, task, batch->options);
        json_set_string(rules, task->task->name, hash);
    }
    return rules;
}

static cJSON *describe_job(const Batch *batch, Shard shard, const GPtrArray *handins,
                           cJSON *taken_parcel)
{
    const BatchOptions *options = batch->options;
    cJSON *job = cJSON_CreateObject();
    json_set_string(job, "course", batch->course_path);
    json_set_string(job, "task", options->task);
    json_set_string(job, "language", language_current());
    json_set_string(job, "device", options->judge.device);
    json_set_string(job, "seed", options->judge.seed);
    json_set_number(job, "size", options->judge.size);
    json_set_flag(job, "no_sandbox", options->judge.no_sandbox);
    json_set_flag(job, "no_cache", options->judge.no_cache);
    json_set(job, "rules", describe_rules(batch));
    json_set(job, "parcel", taken_parcel);
    cJSON *index = json_set(job, "index", index_new(batch));
    /* Earlier runs' tasks stay in the results folder, where the merge finds them. */
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        if (task->state != TASK_GRADED)
            cJSON_Delete(cJSON_DetachItemViaPointer(json_get(index, "tasks"),
                                                    index_task(index, task->name)));
    }
    shard_narrow_index(index, shard, batch->course, batch->intake, handins);
    return job;
}

static char *save_job(const Batch *batch, Shard shard, const GPtrArray *handins, const char *work,
                      GError **error)
{
    g_autofree char *store = g_build_filename(work, SHARE_STORE, NULL);
    size_t stored_bytes = 0;
    cJSON *parcel = parcel_pack(handins, store, &stored_bytes, error);
    if (!parcel)
        return NULL;
    g_autoptr(cJSON) job = describe_job(batch, shard, handins, parcel);
    g_autofree char *text = json_print(job, false);
    if (!text || strlen(text) + stored_bytes > JOB_MAX_BYTES) {
        error_set(error, ERROR_LIMIT, "a job's files are larger than %d MiB: ask for more --jobs",
                  JOB_MAX_BYTES >> 20);
        return NULL;
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name = g_strdup_printf("shard-%d-%.16s", shard.number, hash);
    g_autofree char *path = g_build_filename(work, name, "job.json", NULL);
    return file_update(path, text, strlen(text), error) ? g_steal_pointer(&name) : NULL;
}

GPtrArray *share_prepare_all(const BatchOptions *options, const char *work, int count,
                             size_t *submissions, GError **error)
{
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, options, error) || !batch_gather(&batch, error))
        return NULL;
    *submissions = batch.intake->handins->len;
    g_autoptr(GPtrArray) answers = group_by_answer(batch.intake->handins);
    count = count ? count : MIN(USUAL_MAX_JOBS, 1 + (int)answers->len / ANSWERS_PER_JOB);
    count = CLAMP((int)answers->len, 1, count);

    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(count, g_free, true);
    for (int number = 1; number <= count; number++) {
        g_autoptr(GPtrArray) handins = g_ptr_array_new();
        for (guint i = number - 1; i < answers->len; i += count)
            g_ptr_array_extend(handins, answers->pdata[i], NULL, NULL);
        char *name = save_job(&batch, (Shard){number, count}, handins, work, error);
        if (!name)
            return NULL;
        g_ptr_array_add(names, name);
    }
    return g_steal_pointer(&names);
}

size_t share_progress(const char *folder)
{
    g_autofree char *results = g_build_filename(folder, "results", NULL);
    g_autoptr(GPtrArray) tasks = file_list(results);
    size_t count = 0;
    for (guint i = 0; i < tasks->len; i++) {
        g_autofree char *path = g_build_filename(results, tasks->pdata[i], NULL);
        g_autoptr(GPtrArray) names = file_list(path);
        for (guint j = 0; j < names->len; j++)
            count += g_str_has_suffix(names->pdata[j], ".json");
    }
    return count;
}

static BatchOptions options_of(const cJSON *job, const char *folder)
{
    return (BatchOptions){
        .out = folder,
        .task = json_string(job, "task", NULL),
        .course = json_string(job, "course", ""),
        .roster = "",
        .language = json_string(job, "language", NULL),
        .shard = shard_of_index(json_get(job, "index")),
        .judge.device = json_string(job, "device", NULL),
        .judge.seed = json_string(job, "seed", NULL),
        .judge.size = json_number(job, "size", 0),
        .judge.no_sandbox = json_flag(job, "no_sandbox"),
        .judge.no_cache = json_flag(job, "no_cache"),
    };
}

bool share_run(const char *folder, BatchOutcome *outcome, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "job.json", NULL);
    g_autoptr(cJSON) job = json_load(path, JOB_MAX_BYTES, error);
    if (!job)
        return false;
    const BatchOptions options = options_of(job, folder);
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, &options, error))
        return false;
    /* A job that Slurm gave up for lost, and started again, may have finished after all. */
    if (ledger_is_finished(folder)) {
        outcome->summary = g_strdup("This shard was already graded.\n");
        return true;
    }
    g_autoptr(cJSON) rules = describe_rules(&batch);
    if (!cJSON_Compare(rules, json_get(job, "rules"), true))
        return error_set(error, ERROR_USAGE,
                         "the course, a task or clgrade has changed since this job was submitted: "
                         "run the batch again");
    g_autofree char *store = g_build_filename(folder, "..", SHARE_STORE, NULL);
    return parcel_unpack(json_get(job, "parcel"), store, batch.intake, error) &&
           batch_grade(&batch, batch.intake->handins, error) &&
           batch_finish(&batch, cJSON_Duplicate(json_get(job, "index"), true), outcome, error);
}
