#include "tests/support/support.h"

#include <string.h>
#include <sys/wait.h>

#include "base/file.h"

void support_assert_contains(const char *text, const char *part, bool wanted, const char *file,
                             int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("\"%s\" should %sbe in:\n%s\n", part, wanted ? "" : "not ", text ? text : "(null)");
    _fail(file, line);
}

Folder *folder_new(void)
{
    char *path = g_dir_make_tmp("clgrade-test-XXXXXX", NULL);
    assert_non_null(path);
    return path;
}

void folder_free(Folder *folder)
{
    file_remove_tree(folder);
    g_free(folder);
}

void folder_put(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    assert_true(file_write(path, text, strlen(text), NULL));
}

Run *run_shell(const char *folder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *checkout = g_get_current_dir();
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "CHECKOUT", checkout, true);
    char *argv[] = {"bash", "-c", script, NULL};
    Run *run = g_new0(Run, 1);
    int status = 0;
    assert_true(g_spawn_sync(folder, argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &run->out,
                             &run->err, &status, NULL));
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run->json = json_parse(run->out, strlen(run->out), NULL);
    return run;
}

void run_free(Run *run)
{
    g_free(run->out);
    g_free(run->err);
    cJSON_Delete(run->json);
    g_free(run);
}

void assert_verdict(const Run *run, const char *verdict)
{
    if (!json_string_is(run->json, "verdict", verdict))
        fail_msg("wanted %s:\n%s%s", verdict, run->out, run->err);
}

const cJSON *comment_with_rule(const cJSON *result, const char *rule)
{
    JSON_FOREACH (comment, json_get(result, "comments"))
        if (json_string_is(comment, "rule", rule))
            return comment;
    return NULL;
}
