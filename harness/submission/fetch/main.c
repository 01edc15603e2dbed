/* clgrade-fetch REFSPEC...: the other side of submission/fetch.h. libgit2 1.5 has no timeouts, so a
 * child downloads while this process keeps the deadline. It then owns the folder until its standard
 * input closes, which happens however clgrade ends. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "submission/fetch/download.h"

enum {
    DEFAULT_DEADLINE_SECONDS = 600
};

static bool read_deadline(guint64 *seconds, GError **error)
{
    const char *text = g_getenv("CLGRADE_FETCH_SECONDS");
    *seconds = DEFAULT_DEADLINE_SECONDS;
    return !text || g_ascii_string_to_unsigned(text, 10, 1, 86400, seconds, NULL) ||
           error_set(error, ERROR_USAGE, "CLGRADE_FETCH_SECONDS must be from 1 to 86400");
}

static bool send_outcome(int fd, const char *folder, const GError *error)
{
    FetchOutcome outcome = {.succeeded = !error, .code = error ? error->code : 0};
    g_strlcpy(outcome.text, error ? error->message : folder, sizeof outcome.text);
    return write(fd, &outcome, sizeof outcome) == sizeof outcome;
}

static bool explain_death(int status, GError **error)
{
    if (WTERMSIG(status) == SIGXFSZ)
        return error_set(error, ERROR_LIMIT, "it is larger than %d MiB", DOWNLOAD_MAX_MIB);
    if (WTERMSIG(status) == SIGALRM)
        return error_set(error, ERROR_MACHINE, "the server sent nothing for %d s",
                         DOWNLOAD_MAX_SILENT_SECONDS);
    return error_set(error, ERROR_MACHINE, "the fetch died (%s)", strsignal(WTERMSIG(status)));
}

static bool await_child(pid_t child, int from_child, guint64 seconds, GError **error)
{
    struct pollfd events[] = {{from_child, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), seconds * 1000));
    FetchOutcome outcome;
    const bool has_answer =
        events[0].revents && read(from_child, &outcome, sizeof outcome) == sizeof outcome;
    int status = 0;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    if (has_answer)
        return outcome.succeeded || error_set(error, outcome.code, "%s", outcome.text);
    if (events[0].revents)
        return explain_death(status, error);
    return error_set(error, ERROR_MACHINE,
                     "it did not finish in %d s (CLGRADE_FETCH_SECONDS sets this)", (int)seconds);
}

static bool supervise(const git_strarray *refspecs, const char *folder, GError **error)
{
    guint64 seconds;
    int channel[2];
    if (!read_deadline(&seconds, error))
        return false;
    const pid_t parent = getpid();
    const pid_t child = pipe(channel) == 0 ? fork() : -1;
    if (child < 0)
        return error_from_errno(error, "cannot start the fetch");
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(1);
        download(g_getenv(FETCH_URL_VARIABLE), refspecs, folder, error);
        _exit(!send_outcome(channel[1], folder, *error));
    }
    close(channel[1]);
    return await_child(child, channel[0], seconds, error);
}

int main(int argc, char **argv)
{
    if (!g_getenv(FETCH_URL_VARIABLE))
        return 2;
    /* Outlive Ctrl-C and a signal to clgrade's whole group, for long enough to clean up. */
    setsid();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "clgrade-fetch-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        error_from_errno(&error, "cannot create a folder in %s", g_get_tmp_dir());
        return !send_outcome(STDOUT_FILENO, NULL, error);
    }
    supervise(&(git_strarray){argv + 1, argc - 1}, folder, &error);
    if (send_outcome(STDOUT_FILENO, folder, error))
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1));
    file_remove_tree(folder);
    return 0;
}
