#include "submission/fetch.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/install.h"
#include "sandbox/cleaner.h"
#include "submission/url.h"

static void die_with_parent(void *parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != GPOINTER_TO_INT(parent))
        _exit(1);
}

static bool explain_death(int status, GError **error)
{
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGXFSZ)
        return error_set(error, ERROR_LIMIT, "it is larger than %d MiB", FETCH_MAX_MIB);
    if (signal == SIGALRM)
        return error_set(error, ERROR_MACHINE, "the server sent nothing for %d s",
                         FETCH_MAX_SILENT_SECONDS);
    return error_set(error, ERROR_MACHINE, "the fetch died (%s)",
                     signal ? strsignal(signal) : "no message");
}

static bool run_helper(const char *url, const char *const *refspecs, const char *folder,
                       GError **error)
{
    const char *deadline = g_getenv("CLGRADE_FETCH_SECONDS") ?: "600";
    guint64 seconds;
    if (!g_ascii_string_to_unsigned(deadline, 10, 1, 86400, &seconds, NULL))
        return error_set(error, ERROR_USAGE, "CLGRADE_FETCH_SECONDS must be from 1 to 86400");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, install_helper_path("clgrade-fetch"), folder, deadline, NULL);
    g_strv_builder_addv(builder, (const char **)refspecs);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), FETCH_URL_VARIABLE, url, true);

    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(GError) cause = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_CLOEXEC_PIPES, die_with_parent,
                      GINT_TO_POINTER(getpid()), &complaint, NULL, &status, &cause))
        return error_set(error, ERROR_MACHINE, "%s", cause->message);
    const char *shown = url_without_credentials(complaint);
    if (*shown && WIFEXITED(status))
        return error_set(error, WEXITSTATUS(status), "%s", shown);
    if (status != 0 && g_timer_elapsed(timer, NULL) >= seconds)
        return error_set(error, ERROR_MACHINE,
                         "it did not finish in %d s (CLGRADE_FETCH_SECONDS sets this)",
                         (int)seconds);
    return status == 0 || explain_death(status, error);
}

char *fetch_to_folder(const char *url, const char *const *refspecs, GError **error)
{
    g_autofree char *folder = cleaner_new_folder(error);
    if (folder && run_helper(url, refspecs, folder, error))
        return g_steal_pointer(&folder);
    if (folder)
        file_remove_tree(folder);
    return error_prefix_null(error, "cannot fetch %s: ", url_without_credentials(url));
}
