#include "submission/fetch.h"

#include <sys/wait.h>

#include "base/file.h"
#include "base/install.h"
#include "submission/url.h"

static bool start_helper(Fetch *fetch, const char *url, const char *const *refspecs, int *output,
                         GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, install_helper_path("clgrade-fetch"));
    g_strv_builder_addv(builder, (const char **)refspecs);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), FETCH_URL_VARIABLE, url, true);
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes(NULL, argv, environment,
                                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                    &fetch->helper, &fetch->lifeline, output, NULL, &cause) ||
           error_set(error, ERROR_MACHINE, "%s", cause->message);
}

Fetch *fetch_new(const char *url, const char *const *refspecs, GError **error)
{
    g_autoptr(Fetch) fetch = g_new0(Fetch, 1);
    g_auto(Descriptor) output = -1;
    if (!start_helper(fetch, url, refspecs, &output, error))
        return NULL;
    /* It is smaller than PIPE_BUF, so it arrives whole or not at all. */
    FetchOutcome *outcome = &fetch->outcome;
    if (TEMP_FAILURE_RETRY(read(output, outcome, sizeof *outcome)) != sizeof *outcome)
        *outcome = (FetchOutcome){.code = ERROR_MACHINE, .text = "the fetch was killed"};
    if (outcome->succeeded)
        return g_steal_pointer(&fetch);
    g_autofree char *name = url_without_credentials(url);
    g_autofree char *cause = url_without_credentials(outcome->text);
    return error_set_null(error, outcome->code, "cannot fetch %s: %s", name, cause);
}

void fetch_free(Fetch *fetch)
{
    if (fetch && fetch->helper) {
        close(fetch->lifeline);
        TEMP_FAILURE_RETRY(waitpid(fetch->helper, NULL, 0));
    }
    g_free(fetch);
}
