#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/install.h"
#include "base/text.h"
#include "cli/cli.h"

static const struct {
    const char *name, *summary;
    bool (*run)(Invocation *call, GError **error);
} commands[] = {
#define COMMAND(name, summary) {#name, summary, command_##name},
#include "cli/commands.def"
#undef COMMAND
    {NULL, NULL, NULL},
};

static void print_usage(FILE *stream)
{
    fputs("clgrade grades OpenCL and CUDA kernels.\n\nUsage: clgrade COMMAND [--help]\n\n", stream);
    for (size_t i = 0; commands[i].name; i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
}

/* GLib would abort, as it does when memory runs out. Every file is written atomically. */
static void end_with_fault(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                           const char *message, void *data G_GNUC_UNUSED)
{
    fprintf(stderr, "clgrade: this machine is short of memory or another resource (%s)\n", message);
    _exit(STATUS_NOT_GRADED);
}

static bool run_command(Invocation *call, GError **error)
{
    const char *name = call->argv[0];
    g_set_prgname(text_intern_printf("clgrade %s", name));
    for (size_t i = 0; commands[i].name; i++)
        if (g_str_equal(name, commands[i].name))
            return commands[i].run(call, error);
    return error_set(error, ERROR_USAGE, "unknown command \"%s\" (see clgrade --help)", name);
}

static ExitStatus report_failure(const GError *error)
{
    g_autofree char *message = text_for_terminal(error->message);
    fprintf(stderr, "clgrade: %s\n", message);
    const bool is_not_usage = error->domain != CLGRADE_ERROR || error->code == ERROR_MACHINE ||
                              error->code == ERROR_UNUSABLE;
    return is_not_usage ? STATUS_NOT_GRADED : STATUS_USAGE;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers must keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed pipe or a full disk is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      end_with_fault, NULL);
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return STATUS_OK;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("clgrade %s\n", install_version());
        return STATUS_OK;
    }
    g_autoptr(GError) error = NULL;
    Invocation call = {.argc = argc - 1, .argv = argv + 1};
    const ExitStatus status = run_command(&call, &error) ? call.status : report_failure(error);
    g_clear_pointer(&call.task, task_free);
    return status;
}
