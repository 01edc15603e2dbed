#include "cluster/cluster_job.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "batch/shard.h"
#include "cluster/packed_submission.h"

enum {
    JOB_MAX_BYTES = 1 << 30,
    SUBMISSIONS_PER_JOB = 16, /* Fewer are not worth a place in the queue. */
    USUAL_MAX_JOBS = 16,
};

static const Codec grading_codec = CODEC(
    GradeOptions, FIELD(GradeOptions, device), FIELD(GradeOptions, seed), FIELD(GradeOptions, size),
    FIELD(GradeOptions, no_sandbox), FIELD(GradeOptions, no_cache));

/* Saves the job of the shard that the batch's index names, and returns its folder's name. */
static const char *save_job(const Batch *batch, const char *work, GError **error)
{
    const Shard shard = batch->index->shard;
    g_auto(FileStore) store = file_store_new(file_join(work, CLUSTER_FILE_STORE));
    g_autoptr(cJSON) job = codec_write(&grading_codec, &batch->options->grading);
    json_set_string(job, "task", batch->options->task);
    json_set_string(job, "language", language_current());
    json_set_flag(job, "no_fixes", batch->options->no_fixes);
    json_set(job, "index", index_to_json(batch->index));
    cJSON *handins = json_set(job, "handins", cJSON_CreateArray());
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (const Handin, handin, task->handins) {
            if (shard_of(handin, shard.count) != shard.number)
                continue;
            cJSON *item =
                codec_write_into(&origin_codec, &handin->origin, json_append_object(handins));
            json_set_string(item, "task", task->name);
            json_set_string(item, "student", handin->student->person.id);
            if (cJSON_IsNull(json_set(item, "submission",
                                      submission_pack(handin->submission, &store, error))))
                return NULL;
        }
    g_autofree char *text = json_print(job, false);
    if (!text || strlen(text) + store.size > JOB_MAX_BYTES)
        return error_set_null(error, ERROR_LIMIT,
                              "a job's files are larger than %d MiB: ask for more --jobs",
                              JOB_MAX_BYTES >> 20);
    const char *name = text_intern_printf("shard-%d-%.16s", shard.number, text_hash(text));
    return file_update(file_join(work, name, "job.json"), text, strlen(text), error) ? name : NULL;
}

bool cluster_job_prepare_all(const BatchOptions *options, const char *work, int count,
                             GPtrArray *names, size_t *submissions, GError **error)
{
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, options, error) || !batch_gather(&batch, error))
        return false;
    batch_complete_index(&batch);
    shard_describe_class(&batch);
    /* Earlier runs' tasks stay in the results folder, where the merge finds them. */
    for (guint i = batch.index->tasks->len; i-- > 0;)
        if (!g_ptr_array_find(batch.graded, batch.index->tasks->pdata[i], NULL))
            g_ptr_array_remove_index(batch.index->tasks, i);
    *submissions = 0;
    FOR_EACH (const FolderTask, task, batch.graded)
        *submissions += task->handins->len;
    count = count ?: MIN(USUAL_MAX_JOBS, 1 + (int)*submissions / SUBMISSIONS_PER_JOB);
    count = CLAMP((int)*submissions, 1, count);
    for (int number = 1; number <= count; number++) {
        batch.index->shard = (Shard){number, count};
        const char *name = save_job(&batch, work, error);
        if (!name)
            return false;
        text_list_add(names, name);
    }
    return true;
}

size_t cluster_job_progress(const char *folder)
{
    g_autoptr(GPtrArray) tasks = file_list(file_join(folder, "results"));
    size_t count = 0;
    FOR_EACH (const char, task, tasks) {
        g_autoptr(GPtrArray) ids = results_list(folder, task);
        count += ids->len;
    }
    return count;
}

static bool unpack_handins(Batch *batch, const cJSON *job, GError **error)
{
    g_auto(FileStore) store =
        file_store_new(file_join(batch->options->out, "..", CLUSTER_FILE_STORE));
    g_autoptr(GHashTable) students = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Student, student, batch->index->students)
        g_hash_table_insert(students, (char *)student->person.id, student);
    JSON_FOREACH (item, json_get(job, "handins")) {
        FolderTask *task = index_task(batch->index, json_string(item, "task", ""));
        Student *student = g_hash_table_lookup(students, json_string(item, "student", ""));
        Submission *submission =
            task && student ? submission_unpack(json_get(item, "submission"), &store) : NULL;
        if (!submission)
            return error_set(error, ERROR_MACHINE, "the packed submissions are damaged");
        Handin *handin = folder_task_add_handin(task, submission);
        handin->student = student;
        codec_read(&origin_codec, item, &handin->origin);
    }
    return true;
}

bool cluster_job_run(const char *folder, BatchOutcome *outcome, GError **error)
{
    g_autoptr(cJSON) job = json_load(file_join(folder, "job.json"), JOB_MAX_BYTES, error);
    if (!job)
        return false;
    g_autoptr(Index) index = index_from_json(json_get(job, "index"));
    BatchOptions options = {.out = folder,
                            .task = json_string(job, "task", NULL),
                            .course = index->course ?: "",
                            .roster = "",
                            .language = json_string(job, "language", NULL),
                            .no_fixes = json_flag(job, "no_fixes"),
                            .shard = index->shard};
    codec_read(&grading_codec, job, &options.grading);
    /* With a broken driver, this shard's points for speed would come from the estimate, and the
     * other shards' from a GPU. */
    if (!options.grading.device && *(g_getenv("SLURM_JOB_GPUS") ?: ""))
        options.grading.device = "gpu";
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, &options, error))
        return false;
    /* A job that Slurm gave up for lost, and started again, may have finished after all. */
    if (results_are_finished(folder)) {
        outcome->summary = "This shard was already graded.\n";
        return true;
    }
    index_free(batch.index);
    batch.index = g_steal_pointer(&index);
    FOR_EACH (FolderTask, task, batch.index->tasks) {
        task->course_task = course_task_named(batch.course->tasks, task->name);
        if (!task->course_task || shard_settings_hash(&batch, task) != task->settings_hash)
            return error_set(
                error, ERROR_USAGE,
                "the course, a task or clgrade has changed since this job was submitted: "
                "run the batch again");
        g_ptr_array_add(batch.graded, task);
    }
    return unpack_handins(&batch, job, error) && batch_grade(&batch, error) &&
           batch_finish(&batch, outcome, error);
}
