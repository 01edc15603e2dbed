#include "base/error.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cluster/cluster_job.h"

ExitStatus command_job(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, "FOLDER", (const GOptionEntry *[]){NULL}, &error))
        return cli_fail(error);
    if (argc != 2) {
        error_set(&error, ERROR_USAGE, "job takes one folder that batch --slurm prepared");
        return cli_fail(error);
    }
    BatchOutcome outcome = {0};
    return cluster_job_run(argv[1], &outcome, &error) ? outcome_report(&outcome) : cli_fail(error);
}
