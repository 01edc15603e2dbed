#include "cluster/cluster.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/merge.h"
#include "batch/progress.h"
#include "cluster/cluster_job.h"

enum {
    MAX_FRUITLESS_ROUNDS = 2,
    MAX_SQUEUE_FAILURES = 30, /* In a row: a busy controller often times out. */
    FIRST_POLL_MS = 250,
    LONGEST_POLL_MS = 10000,
    LOG_TAIL_BYTES = 1000,
    PLAN_MAX_BYTES = 1 << 20,
};

typedef struct {
    const SlurmOptions *slurm;
    const char *out, *work, *plan_path; /* Absolute. */
    const char *job_name;
    GPtrArray *shards; /* Their folders' names; NULL-terminated. */
    size_t submissions;
} Cluster;

static const Codec plan_codec = CODEC(Cluster, FIELD(Cluster, submissions), FIELD(Cluster, shards));

static bool open_cluster(Cluster *cluster, const char *out, GError **error)
{
    if (!(cluster->out = file_real(out)))
        return error_from_errno(error, "cannot find %s", out);
    cluster->work = file_join(cluster->out, "slurm");
    cluster->plan_path = file_join(cluster->work, "plan.json");
    cluster->job_name = text_intern_printf("clgrade-%.8s", text_hash(cluster->out));

    /* The plan only tells one who rejoins how far the jobs have come. */
    g_autoptr(cJSON) plan = json_load(cluster->plan_path, PLAN_MAX_BYTES, NULL);
    codec_read(&plan_codec, plan, cluster);
    return true;
}

static bool plan_jobs(Cluster *cluster, const BatchOptions *options, GError **error)
{
    g_ptr_array_set_size(cluster->shards, 0);
    if (!cluster_job_prepare_all(options, cluster->work, cluster->slurm->jobs, cluster->shards,
                                 &cluster->submissions, error))
        return false;
    g_autoptr(cJSON) plan = codec_write(&plan_codec, cluster);
    return json_save(plan, cluster->plan_path, error);
}

static size_t count_results(const Cluster *cluster)
{
    size_t count = 0;
    FOR_EACH (const char, name, cluster->shards)
        count += cluster_job_progress(file_join(cluster->work, name));
    return MIN(count, cluster->submissions);
}

/* The numbers of the shards that are not done, as in "1,3"; NULL when there are none. */
static char *shards_left(const Cluster *cluster)
{
    GString *numbers = g_string_new(NULL);
    for (guint i = 0; i < cluster->shards->len; i++)
        if (!results_are_finished(file_join(cluster->work, cluster->shards->pdata[i])))
            g_string_append_printf(numbers, "%s%u", numbers->len ? "," : "", i + 1);
    return g_string_free(numbers, numbers->len == 0);
}

static bool submit(const Cluster *cluster, const char *numbers, GError **error)
{
    g_autofree char *program = g_shell_quote(file_real("/proc/self/exe"));
    g_autofree char *work = g_shell_quote(cluster->work);
    g_autofree char *out = g_shell_quote(cluster->out);
    g_autofree char *names = g_strjoinv(" ", (char **)cluster->shards->pdata);

    g_autofree char *grade =
        g_strdup_printf("set -- %s\nshift $((SLURM_ARRAY_TASK_ID - 1))\nexec %s job %s/\"$1\"",
                        names, program, work);
    const SlurmJob array = {cluster->job_name, file_join(cluster->work, "job-"), grade,
                            .array = numbers};
    const guint64 id = slurm_submit(cluster->slurm, &array, error);
    if (!id)
        return false;
    fprintf(stderr,
            "Submitted job %" G_GUINT64_FORMAT
            " for shards %s of %u. Ctrl-C leaves it running, the "
            "same command rejoins it, and `scancel --name %s` stops it.\n",
            id, numbers, cluster->shards->len, cluster->job_name);

    g_autofree char *merge =
        g_strdup_printf("cd %s && exec %s merge %s --out %s", work, program, names, out);
    const SlurmJob last = {cluster->job_name, file_join(cluster->work, "merge.log"), merge,
                           .after = id};
    /* Some partitions take only jobs that ask for a GPU. */
    g_autoptr(GError) refusal = NULL;
    if (!slurm_submit(cluster->slurm, &last, &refusal))
        fprintf(stderr, "There is no merge job, so stay or rejoin to get the gradebook: %s\n",
                refusal->message);
    return true;
}

/* Returns once the queue has none of the jobs. */
static bool follow(const Cluster *cluster, SlurmQueue *queue, GError **error)
{
    g_autoptr(Progress) progress = progress_new("Slurm", cluster->submissions);
    const char *said = NULL;
    size_t shown = 0;
    int failures = 0;
    for (int pause = FIRST_POLL_MS;; pause = MIN(LONGEST_POLL_MS, pause + pause / 16)) {
        g_usleep(1000L * pause);
        if (!slurm_queue(cluster->job_name, queue, failures < MAX_SQUEUE_FAILURES ? NULL : error)) {
            if (failures++ == MAX_SQUEUE_FAILURES)
                return false;
            continue;
        }
        failures = 0;
        const size_t done = count_results(cluster);
        if (done > shown)
            progress_advance(progress, done - shown);
        shown = MAX(shown, done);
        if (!queue->running && !queue->waiting)
            return true;
        if (!queue->running && *queue->reason && g_strcmp0(said, queue->reason) != 0) {
            said = text_intern(queue->reason);
            progress_say(progress, "Waiting in the queue (%s).", said);
        }
    }
}

static bool give_up(const Cluster *cluster, const char *numbers, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/job-%d.log", cluster->work, atoi(numbers));
    g_autoptr(GBytes) log = file_read(path, 64 << 20, NULL);
    const size_t size = log ? g_bytes_get_size(log) : 0;
    g_autofree char *tail = log ? text_printable((const char *)g_bytes_get_data(log, NULL) + size -
                                                 MIN(size, LOG_TAIL_BYTES))
                                : g_strdup("(There is none. Do the nodes share this folder?)");
    return error_set(error, ERROR_MACHINE,
                     "shards %s got no further in %d tries, so nothing was merged. %s ends:\n%s",
                     numbers, MAX_FRUITLESS_ROUNDS, path, g_strchomp(tail));
}

static bool follow_unless_cancelled(const Cluster *cluster, GError **error)
{
    SlurmQueue queue;
    if (!follow(cluster, &queue, error))
        return false;
    g_autofree char *left = shards_left(cluster);
    return !left || !queue.was_cancelled ||
           error_set(error, ERROR_MACHINE,
                     "the jobs were cancelled; the same command submits shards %s again", left);
}

/* A job that ran out of time goes on from the cache, so rounds are not limited while they help. */
static bool grade_all(const Cluster *cluster, GError **error)
{
    for (int fruitless = 0;;) {
        g_autofree char *left = shards_left(cluster);
        if (!left)
            return true;
        if (fruitless == MAX_FRUITLESS_ROUNDS)
            return give_up(cluster, left, error);
        const size_t before = count_results(cluster);
        if (!submit(cluster, left, error) || !follow_unless_cancelled(cluster, error))
            return false;
        fruitless = count_results(cluster) > before ? 0 : fruitless + 1;
    }
}

/* The merge job has usually done this already, but it cannot say so here. The shards go afterwards,
 * so that the next run grades afresh, as it would on one machine. */
static bool merge_and_tidy(const Cluster *cluster, const char *out, BatchOutcome *outcome,
                           GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_null_terminated(1, g_free, true);
    FOR_EACH (const char, name, cluster->shards)
        g_ptr_array_add(folders, g_build_filename(cluster->work, name, NULL));
    if (!merge_folders((const char *const *)folders->pdata, out, outcome, error))
        return false;
    g_autoptr(GPtrArray) names = file_list(cluster->work);
    FOR_EACH (const char, name, names)
        if (g_str_has_prefix(name, "shard-")) {
            /* Without its index, a half-removed shard cannot pass for a finished one. */
            unlink(file_join(cluster->work, name, "class.json"));
            file_remove_tree(file_join(cluster->work, name));
        }
    file_remove_tree(file_join(cluster->work, CLUSTER_FILE_STORE));
    unlink(cluster->plan_path);
    return true;
}

bool cluster_run(const BatchOptions *options, const SlurmOptions *slurm, BatchOutcome *outcome,
                 GError **error)
{
    /* The results folder itself is the merge job's to lock. */
    g_autoptr(ResultsFolder) lock = results_open(file_join(options->out, "slurm"), error);
    g_autoptr(GPtrArray) shards = g_ptr_array_new_null_terminated(1, NULL, true);
    Cluster cluster = {.slurm = slurm, .shards = shards};
    SlurmQueue queue;
    if (!lock || !open_cluster(&cluster, options->out, error) ||
        !slurm_queue(cluster.job_name, &queue, error))
        return false;
    if (queue.running || queue.waiting) {
        fprintf(stderr, "Rejoining the jobs named %s.\n", cluster.job_name);
        if (!follow_unless_cancelled(&cluster, error))
            return false;
    }
    return plan_jobs(&cluster, options, error) && grade_all(&cluster, error) &&
           merge_and_tidy(&cluster, options->out, outcome, error);
}
