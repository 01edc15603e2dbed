#include "cli/outcome.h"

ExitStatus outcome_report(BatchOutcome *outcome)
{
    g_autofree char *summary = g_steal_pointer(&outcome->summary);
    g_autoptr(GError) error = NULL;
    if (!cli_print(summary, &error))
        return cli_fail(error);
    return outcome->ungraded ? STATUS_NOT_GRADED : STATUS_OK;
}
