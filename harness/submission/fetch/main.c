/* clgrade-fetch FOLDER SECONDS REFSPEC...: the other side of submission/fetch.h. It prints nothing
 * unless it fails, and then its exit status is the ErrorCode. */

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "submission/fetch.h"
#include "submission/fetch/github_transport.h"
#include "submission/repo.h"
#include "submission/url.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)

/* libgit2 is never given the token: see github_transport.h. */
static int give_ssh_key(git_credential **out, const char *url G_GNUC_UNUSED, const char *user,
                        unsigned int allowed, void *context G_GNUC_UNUSED)
{
    static int times_asked;
    return !times_asked++ && user && (allowed & GIT_CREDENTIAL_SSH_KEY)
               ? git_credential_ssh_key_from_agent(out, user)
               : GIT_EAUTH;
}

static int on_objects(const git_indexer_progress *progress G_GNUC_UNUSED,
                      void *context G_GNUC_UNUSED)
{
    alarm(FETCH_MAX_SILENT_SECONDS);
    return 0;
}

static int on_message(const char *text G_GNUC_UNUSED, int length G_GNUC_UNUSED, void *context)
{
    return on_objects(NULL, context);
}

static void lower_limit(int resource, rlim_t mebibytes)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = MIN(limit.rlim_cur, mebibytes << 20);
    setrlimit(resource, &limit);
}

/* libgit2 1.5 has no timeouts. So a silent server ends this process with SIGALRM, the deadline with
 * SIGKILL, and too large a repository with SIGXFSZ. */
static bool limit_process(time_t seconds, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_DFL);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, FETCH_MAX_MIB);
#ifndef __SANITIZE_ADDRESS__ /* Its shadow memory alone is past any limit. */
    lower_limit(RLIMIT_DATA, FETCH_MAX_MEMORY_MIB);
#endif
    alarm(FETCH_MAX_SILENT_SECONDS);
    struct sigevent end = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;
    return (timer_create(CLOCK_MONOTONIC, &end, &timer) == 0 &&
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL) == 0) ||
           error_from_errno(error, "cannot set a deadline");
}

static bool explain_refusal(const char *url, const GitHubSession *session, GError **error)
{
    if (session->refusal == 401)
        return error_set(error, ERROR_MACHINE, "the server refused GITHUB_TOKEN");
    if (session->refusal && session->refusal != 404)
        return error_set(error, ERROR_MACHINE, "the server answered %ld", session->refusal);
    return error_set(error, ERROR_UNUSABLE, "it is private or does not exist (%s)",
                     session->token          ? "GITHUB_TOKEN cannot see it"
                     : url_is_on_github(url) ? "set GITHUB_TOKEN to read a private repository"
                                             : "GITHUB_TOKEN is sent only to GITHUB_SERVER_URL");
}

static bool explain_failure(int status, const char *url, const GitHubSession *session,
                            GError **error)
{
    const git_error *last = git_error_last();
    if (last && last->klass == GIT_ERROR_NOMEMORY)
        return error_set(error, ERROR_LIMIT, "unpacking it needs more than %d MiB of memory",
                         FETCH_MAX_MEMORY_MIB);
    if (session->distrust || (status == GIT_ECERTIFICATE && g_str_has_prefix(url, "https:")))
        return error_set(error, ERROR_MACHINE,
                         "the server's certificate is not trusted (%s). To trust a private "
                         "authority, name its certificate in SSL_CERT_FILE",
                         session->distrust ?: repo_last_error());
    if (session->refusal || status == GIT_EAUTH)
        return explain_refusal(url, session, error);
    return error_set(error, ERROR_MACHINE, "%s", session->fault ?: repo_last_error());
}

/* Debian's libgit2 uses Mbed TLS, which does not read this variable itself. */
static bool choose_authorities(const char *url, GError **error)
{
    const char *file = g_getenv("SSL_CERT_FILE");
    return !file || !*file || !g_str_has_prefix(url, "https:") ||
           git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file, NULL) == 0 ||
           error_set(error, ERROR_MACHINE, "SSL_CERT_FILE names no file of certificates: %s", file);
}

static bool download(const char *url, const git_strarray *refspecs, const char *folder,
                     GError **error)
{
    repo_init_library();
    if (!choose_authorities(url, error))
        return false;
    const char *token = g_getenv("GITHUB_TOKEN");
    GitHubSession session = {.token = token && *token && url_is_on_github(url) ? token : NULL};

    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.callbacks.credentials = give_ssh_key;
    options.callbacks.transport = session.token ? github_transport_new : NULL;
    options.callbacks.transfer_progress = on_objects;
    options.callbacks.sideband_progress = on_message;
    options.callbacks.payload = &session;
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    options.update_fetchhead = false;
    options.proxy_opts.type = GIT_PROXY_AUTO;
    /* This still follows a renamed repository, which stays on its host. */
    options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;

    /* The user's url.insteadOf could lead somewhere other than where the token belongs. */
    git_remote_create_options remote_options;
    git_remote_create_options_init(&remote_options, GIT_REMOTE_CREATE_OPTIONS_VERSION);
    remote_options.flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF;

    g_autoptr(git_repository) repository = NULL;
    g_autoptr(git_remote) remote = NULL;
    int status = git_repository_init(&repository, folder, true);
    remote_options.repository = repository;
    if (status == 0)
        status = git_repository_set_head(repository, FETCH_HEAD_REF);
    if (status == 0)
        status = git_remote_create_with_opts(&remote, url, &remote_options);
    if (status == 0)
        status = git_remote_fetch(remote, refspecs, &options, NULL);
    return status == 0 || explain_failure(status, url, &session, error);
}

int main(int argc, char **argv)
{
    const char *url = g_getenv(FETCH_URL_VARIABLE);
    if (!url || argc < 3)
        return 2;
    GError *error = NULL;
    if (limit_process(strtol(argv[2], NULL, 10), &error) &&
        download(url, &(git_strarray){argv + 3, argc - 3}, argv[1], &error))
        _exit(0);
    dprintf(STDOUT_FILENO, "%.4000s", error->message);
    _exit(error->code);
}
