#include "grade/doctor.h"
#include "base/error.h"
#include "cli/commands.h"

ExitStatus command_doctor(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, NULL, (const GOptionEntry *[]){cli_grade_entries, NULL}, &error) ||
        (argc > 1 && !error_set(&error, ERROR_USAGE, "doctor takes no arguments")))
        return cli_fail(error);
    g_autoptr(GString) report = g_string_new(NULL);
    const bool is_healthy = doctor_examine(&cli_grade_options, report);
    if (!cli_print(report->str, &error))
        return cli_fail(error);
    return is_healthy ? STATUS_OK : STATUS_NOT_GRADED;
}
