#include "cluster/cluster_job.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "batch/shard.h"
#include "cluster/packed_submission.h"
#include "report/outline.h"

enum {
    JOB_MAX_BYTES = 1 << 30,
    ANSWERS_PER_JOB = 16, /* Fewer are not worth a place in the queue. */
    USUAL_MAX_JOBS = 16,
};

/* Numbers the different answers from 0, in a table by Handin, and returns how many there are. Those
 * that differ only in names, comments and layout are one answer: in one job they share a timing and
 * so a score, as they would on one machine. */
static int number_answers(const Batch *batch, GHashTable *numbers)
{
    g_autoptr(GHashTable) by_outline =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (Handin, handin, task->handins) {
            const Submission *submission = handin->submission;
            /* A whole program is work of its own, whatever its kernels are. */
            g_autoptr(GBytes) outline =
                submission->project && submission->sha256
                    ? g_bytes_new(submission->sha256, strlen(submission->sha256))
                    : outline_of_files(submission->files);
            if (!g_hash_table_contains(by_outline, outline))
                g_hash_table_insert(by_outline, g_bytes_ref(outline),
                                    GUINT_TO_POINTER(g_hash_table_size(by_outline)));
            g_hash_table_insert(numbers, handin, g_hash_table_lookup(by_outline, outline));
        }
    return (int)g_hash_table_size(by_outline);
}

static cJSON *describe_job(const Batch *batch)
{
    const BatchOptions *options = batch->options;
    cJSON *job = cJSON_CreateObject();
    json_set_string(job, "task", options->task);
    json_set_string(job, "language", language_current());
    json_set_string(job, "device", options->grading.device);
    json_set_string(job, "seed", options->grading.seed);
    json_set_number(job, "size", options->grading.size);
    json_set_flag(job, "no_sandbox", options->grading.no_sandbox);
    json_set_flag(job, "no_cache", options->grading.no_cache);
    json_set(job, "index", index_to_json(batch->index));
    return job;
}

static BatchOptions options_of(const cJSON *job, const Index *index, const char *folder)
{
    return (BatchOptions){
        .out = folder,
        .task = json_string(job, "task", NULL),
        .course = index->course ?: "",
        .roster = "",
        .language = json_string(job, "language", NULL),
        .shard = index->shard,
        .grading.device = json_string(job, "device", NULL),
        .grading.seed = json_string(job, "seed", NULL),
        .grading.size = json_number(job, "size", 0),
        .grading.no_sandbox = json_flag(job, "no_sandbox"),
        .grading.no_cache = json_flag(job, "no_cache"),
    };
}

/* Saves the job of the shard that the batch's index names, and returns its folder's name. */
static char *save_job(const Batch *batch, GHashTable *numbers, const char *work, GError **error)
{
    const Shard shard = batch->index->shard;
    g_auto(FileStore) store = file_store_new(g_build_filename(work, CLUSTER_FILE_STORE, NULL));
    g_autoptr(cJSON) job = describe_job(batch);
    cJSON *handins = json_set(job, "handins", cJSON_CreateArray());
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (const Handin, handin, task->handins) {
            if (GPOINTER_TO_INT(g_hash_table_lookup(numbers, handin)) % shard.count + 1 !=
                shard.number)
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
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name = g_strdup_printf("shard-%d-%.16s", shard.number, hash);
    g_autofree char *path = g_build_filename(work, name, "job.json", NULL);
    return file_update(path, text, strlen(text), error) ? g_steal_pointer(&name) : NULL;
}

GPtrArray *cluster_job_prepare_all(const BatchOptions *options, const char *work, int count,
                                   size_t *submissions, GError **error)
{
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, options, error) || !batch_gather(&batch, error))
        return NULL;
    batch_complete_index(&batch);
    shard_describe_class(&batch);
    /* Earlier runs' tasks stay in the results folder, where the merge finds them. */
    for (guint i = batch.index->tasks->len; i-- > 0;)
        if (!g_ptr_array_find(batch.graded, batch.index->tasks->pdata[i], NULL))
            g_ptr_array_remove_index(batch.index->tasks, i);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    const int answers = number_answers(&batch, numbers);
    *submissions = g_hash_table_size(numbers);
    count = count ?: MIN(USUAL_MAX_JOBS, 1 + answers / ANSWERS_PER_JOB);
    count = CLAMP(answers, 1, count);

    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(count, g_free, true);
    for (int number = 1; number <= count; number++) {
        batch.index->shard = (Shard){number, count};
        char *name = save_job(&batch, numbers, work, error);
        if (!name)
            return NULL;
        g_ptr_array_add(names, name);
    }
    return g_steal_pointer(&names);
}

size_t cluster_job_progress(const char *folder)
{
    g_autofree char *results = g_build_filename(folder, "results", NULL);
    g_autoptr(GPtrArray) tasks = file_list(results);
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
        file_store_new(g_build_filename(batch->options->out, "..", CLUSTER_FILE_STORE, NULL));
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
    g_autofree char *path = g_build_filename(folder, "job.json", NULL);
    g_autoptr(cJSON) job = json_load(path, JOB_MAX_BYTES, error);
    if (!job)
        return false;
    g_autoptr(Index) index = index_from_json(json_get(job, "index"));
    const BatchOptions options = options_of(job, index, folder);
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, &options, error))
        return false;
    /* A job that Slurm gave up for lost, and started again, may have finished after all. */
    if (results_are_finished(folder)) {
        outcome->summary = g_strdup("This shard was already graded.\n");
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
