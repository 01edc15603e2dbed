#include "base/error.h"
#include "cli/cli.h"
#include "cluster/cluster_job.h"

bool command_job(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "FOLDER", NULL))
        return false;
    if (call->argc != 2)
        return error_set(error, ERROR_USAGE, "job takes one folder that batch --slurm prepared");
    BatchOutcome outcome = {0};
    return cluster_job_run(call->argv[1], &outcome, error) &&
           cli_report_batch(call, &outcome, error);
}
