#include "cluster/slurm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

/* Jobs inherit this environment, and Slurm keeps a copy. They need no token, and a GPU chosen on
 * the login node means nothing on theirs. SQUEUE_* would filter what we are told. */
static GStrv clean_environment(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (!text_has_match(*variable, "^((GITHUB|GH)_TOKEN|(CUDA|ROCR)_VISIBLE_DEVICES|"
                                       "GPU_DEVICE_ORDINAL|(SQUEUE|SINFO)_\\w+)="))
            g_strv_builder_add(kept, *variable);
    return g_strv_builder_end(kept);
}

/* The lines that the command printed. */
static GStrv run(const char *const *command, ErrorCode failure, GError **error)
{
    g_auto(GStrv) environment = clean_environment();
    g_autofree char *out = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &complaint, &status, &cause))
        error_set(error, ERROR_USAGE, "--slurm needs Slurm's commands: %s", cause->message);
    else if (status != 0)
        error_set(error, failure, "%s failed: %s", command[0], g_strstrip(complaint));
    else
        return g_strsplit(g_strstrip(out), "\n", 0);
    return NULL;
}

/* Sets gres to what a grading job should ask for, or to NULL. */
static bool choose_gres(const SlurmOptions *options, const char **gres, GError **error)
{
    *gres = options->gres;
    if (*gres)
        return true;
    const char *partition = options->partition ?: g_getenv("SBATCH_PARTITION");
    const char *command[] = {
        "sinfo", "--noheader", "--format=%P %G", partition ? "--partition" : NULL, partition, NULL};
    g_auto(GStrv) lines = run(command, ERROR_MACHINE, error);
    /* The default partition's name ends with a star. */
    for (char **line = lines; lines && *line; line++)
        if (g_regex_match_simple(partition ? "[ ,]gpu:" : "\\* (.*,)?gpu:", *line, G_REGEX_RAW, 0))
            *gres = "gpu:1";
    return lines != NULL;
}

static void add_option(GStrvBuilder *command, const char *name, const char *value)
{
    if (value)
        g_strv_builder_add_many(command, name, value, NULL);
}

guint64 slurm_submit(const SlurmOptions *options, const SlurmJob *job, GError **error)
{
    const char *gres = NULL;
    if (job->array && !choose_gres(options, &gres, error))
        return 0;
    g_autoptr(GString) log = g_string_new(job->log);
    g_string_replace(log, "%", "%%", 0);
    g_string_append(log, job->array ? "%a.log" : "");
    g_autofree char *after = g_strdup_printf("afterany:%" G_GUINT64_FORMAT, job->after);
    /* A job that was given no GPU may still see those of other jobs. */
    const bool wants_cpu = g_strcmp0(gres, "none") == 0;
    g_autofree char *script = g_strconcat(
        wants_cpu ? "export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=\n" : "", job->script, NULL);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sbatch", "--parsable", "--nodes=1", "--open-mode=append",
                            NULL);
    add_option(builder, "--partition", options->partition);
    add_option(builder, "--time", options->time);
    add_option(builder, "--gres", wants_cpu ? NULL : gres);
    for (char **argument = options->sbatch_arguments; argument && *argument; argument++)
        g_strv_builder_add(builder, *argument);
    add_option(builder, "--job-name", job->name);
    add_option(builder, "--output", log->str);
    add_option(builder, "--array", job->array);
    add_option(builder, "--dependency", job->after ? after : NULL);
    add_option(builder, "--wrap", script);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_auto(GStrv) lines = run((const char *const *)command, ERROR_USAGE, error);
    const guint64 id = lines && *lines ? strtoull(lines[g_strv_length(lines) - 1], NULL, 10) : 0;
    if (lines && !id)
        error_set(error, ERROR_MACHINE, "sbatch did not say which job it submitted");
    return id;
}

bool slurm_queue(const char *name, SlurmQueue *queue, GError **error)
{
    static const char *const ended[] = {
        "BOOT_FAIL",     "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
        "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",   "TIMEOUT",  NULL};
    g_autofree char *user = g_strdup_printf("--user=%u", getuid());
    const char *command[] = {"squeue", "--noheader", "--all",        "--array",           user,
                             "--name", name,         "--states=all", "--format=%i %T %r", NULL};
    g_auto(GStrv) lines = run(command, ERROR_MACHINE, error);
    *queue = (SlurmQueue){0};
    guint64 newest = 0;
    for (char **line = lines; lines && *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        if (g_strv_length(fields) != 3)
            continue;
        const bool is_element = strchr(fields[0], '_'),
                   is_waiting = g_str_equal(fields[1], "PENDING");
        queue->waiting += is_waiting;
        queue->running += !is_waiting && !g_strv_contains(ended, fields[1]);
        if (is_element && is_waiting && !g_str_equal(fields[2], "None"))
            g_strlcpy(queue->reason, fields[2], sizeof queue->reason);
        if (!is_element && strtoull(fields[0], NULL, 10) > newest) {
            newest = strtoull(fields[0], NULL, 10);
            queue->was_cancelled = g_str_equal(fields[1], "CANCELLED");
        }
    }
    return lines != NULL;
}
