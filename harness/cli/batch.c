#include "batch/batch.h"
#include "base/error.h"
#include "cli/cli.h"
#include "cluster/cluster.h"
#include "github/client.h"
#include "submission/pulls.h"

static BatchOptions options;
static SlurmOptions slurm;
static char *shard;
static gboolean on_slurm;

static gboolean add_pull_request(const char *name, const char *value, void *data G_GNUC_UNUSED,
                                 GError **error)
{
    g_auto(GStrv) items = g_strsplit(*value ? value : ",", ",", -1);
    options.pull_requests = options.pull_requests ?: g_array_new(false, false, sizeof(int));
    for (char **item = items; *item; item++) {
        guint64 parsed = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*item), 10, 1, G_MAXINT, &parsed, NULL))
            return error_set(error, ERROR_USAGE,
                             "%s takes the number of a pull request, or several as 13,27", name);
        const int number = (int)parsed;
        if (!pulls_is_among(options.pull_requests, number))
            g_array_append_val(options.pull_requests, number);
    }
    return true;
}

static const GOptionEntry entries[] = {
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &options.out, "The results folder (required)", "FOLDER"},
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &options.task,
     "The task to grade (default: all in the course file)", "NAME|FOLDER"},
    {"course", 0, 0, G_OPTION_ARG_FILENAME, &options.course,
     "The course file: tasks, points and deadlines", "FILE"},
    {"roster", 0, 0, G_OPTION_ARG_FILENAME, &options.roster,
     "A CSV file of the students, for names, groups and absentees", "FILE"},
    {"branch", 0, 0, G_OPTION_ARG_FILENAME, &options.branch,
     "The task's branch (default: the one whose pull requests change its kernel)", "NAME"},
    {"pr", 0, 0, G_OPTION_ARG_CALLBACK, add_pull_request,
     "Grade only these pull requests, of any tasks; may be repeated", "N,N"},
    {"repo", 0, 0, G_OPTION_ARG_FILENAME, &options.github_repository,
     "The GitHub repository that a local SOURCE is a copy of", "OWNER/NAME"},
    {"repositories", 0, 0, G_OPTION_ARG_FILENAME, &options.repositories,
     "Where a roster's students keep their work, with {username} or {id}", "PATTERN"},
    {"lang", 0, 0, G_OPTION_ARG_FILENAME, &options.language, "The language of the reviews",
     "en|ru"},
    {"no-fixes", 0, 0, G_OPTION_ARG_NONE, &options.no_fixes,
     "Do not look for edits that cure faults", NULL},
    G_OPTION_ENTRY_NULL,
};

static const GOptionEntry cluster_entries[] = {
    {"shard", 0, 0, G_OPTION_ARG_FILENAME, &shard,
     "Grade only shard I of N, for clgrade merge to join", "I/N"},
    {"slurm", 0, 0, G_OPTION_ARG_NONE, &on_slurm, "Grade on a Slurm cluster", NULL},
    {"partition", 0, 0, G_OPTION_ARG_FILENAME, &slurm.partition, "Slurm: the partition", "NAME"},
    {"gres", 0, 0, G_OPTION_ARG_FILENAME, &slurm.gres,
     "Slurm: the GPU request, or none (default: gpu:1 where there are GPUs)", "gpu:TYPE:1"},
    {"time", 0, 0, G_OPTION_ARG_FILENAME, &slurm.time, "Slurm: each job's time limit", "MINUTES"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &slurm.jobs,
     "Slurm: at most this many grading jobs (default: fits the class)", "N"},
    {"sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &slurm.sbatch_arguments,
     "Slurm: another option for sbatch; may be repeated", "--NAME=VALUE"},
    G_OPTION_ENTRY_NULL,
};

static bool check_cluster_options(GError **error)
{
    if (!on_slurm &&
        (slurm.partition || slurm.gres || slurm.time || slurm.jobs || slurm.sbatch_arguments))
        return error_set(error, ERROR_USAGE,
                         "--partition, --gres, --time, --jobs and --sbatch need --slurm");
    if (on_slurm + !!shard + !!options.pull_requests > 1)
        return error_set(error, ERROR_USAGE, "give only one of --slurm, --shard and --pr");
    if (slurm.jobs < 0 || slurm.jobs > SHARD_MAX_COUNT)
        return error_set(error, ERROR_USAGE, "--jobs takes a number from 1 to %d", SHARD_MAX_COUNT);
    return !shard || shard_parse(shard, &options.shard, error);
}

bool command_batch(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "[REPOSITORY|ROSTER.csv|FOLDER|ZIP]", entries, cli_grade_entries,
                   cluster_entries, NULL))
        return false;
    const bool needs_source = options.task || options.branch || options.repositories ||
                              options.pull_requests || shard || on_slurm;
    if (call->argc > 2 || (call->argc < 2 && needs_source) || !options.out || !*options.out)
        return error_set(error, ERROR_USAGE,
                         "give one source and --out FOLDER (see clgrade batch --help)");
    if (options.github_repository && !github_is_repository(options.github_repository))
        return error_set(error, ERROR_USAGE, "--repo takes OWNER/NAME");
    options.source = call->argc == 2 ? call->argv[1] : NULL;
    options.grading = cli_grade_options;
    BatchOutcome outcome = {.show_early = cli_print};
    return check_cluster_options(error) &&
           (on_slurm ? cluster_run(&options, &slurm, &outcome, error)
                     : batch_run(&options, &outcome, error)) &&
           cli_report_batch(call, &outcome, error);
}
