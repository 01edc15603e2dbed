#include "github/workflows.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "github/client.h"
#include "submission/repo.h"
#include "submission/url.h"

enum {
    MAX_TEMPLATE_BYTES = 1 << 20
};

static const WorkflowKind kinds[] = {
    {"forks",
     {"clgrade.yml", "clgrade-request.yml"},
     .has_course_file = true,
     .next_steps =
         "Push these files to the default branch.\n"
         "Add clgrade-request.yml to every task branch too, or reviews wait for the next sweep.\n"},
    {"push",
     {"clgrade-push.yml"},
     .runs_for_student = true,
     .next_steps =
         "Push the workflow to the template that students' repositories are made from.\n"},
    {"gpu",
     {"clgrade-gpu.yml"},
     .has_course_file = true,
     .names_repository = true,
     .next_steps = "Push these files to a private repository.\n"
                   "There, add a runner with the label gpu and the secret CLGRADE_TOKEN.\n"},
    {"matrix",
     {"clgrade-matrix.yml"},
     .has_course_file = true,
     .names_repository = true,
     .next_steps = "Push these files to a private repository.\n"
                   "There, run the workflow \"clgrade gradebook\" from the Actions tab.\n"},
};

const WorkflowKind *workflows_kind(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(name, kinds[i].name))
            return &kinds[i];
    return error_set_null(error, ERROR_USAGE,
                          "unknown workflow \"%s\": use forks, push, gpu or matrix", name);
}

/* Values go into single-quoted YAML, where a quote or an expression would change the workflow. */
static bool fill(GString *text, const char *placeholder, const char *value, GError **error)
{
    if (strstr(text->str, placeholder) && !text_has_match(value, "\\A[\\w./+-]*\\z"))
        return error_set(
            error, ERROR_USAGE,
            "\"%s\" cannot go into a workflow: use Latin letters, digits and . / + - _", value);
    g_string_replace(text, placeholder, value, 0);
    return true;
}

/* The fork of the account that owns the repository in the current folder. */
static const char *owners_fork(GError **error)
{
    g_autoptr(Repo) repo = repo_is_at(".") ? repo_open(".", NULL, NULL) : NULL;
    const char *origin = repo ? repo_origin(repo) : NULL;
    const char *name = origin ? url_github_repository(origin) : NULL;
    if (name)
        return text_intern_printf("%.*s/clgrade", (int)strcspn(name, "/"), name);
    return error_set_null(
        error, ERROR_USAGE,
        "students' repositories must be told where clgrade is: pass --harness OWNER/NAME, or "
        "run this at the top of a clone of the template from GitHub");
}

static bool fill_harness(GString *text, const WorkflowOptions *options, GError **error)
{
    const char *harness = options->harness;
    if (!harness && options->kind->runs_for_student && !(harness = owners_fork(error)))
        return false;
    if (!harness) {
        g_string_replace(text, "@HARNESS@", "${{ github.repository_owner }}/clgrade", 0);
        return fill(text, "@HARNESS_REF@", "", error);
    }
    const char *at = strchr(harness, '@');
    g_autofree char *repository = g_strndup(harness, strcspn(harness, "@"));
    return github_check_repository("--harness", repository, error) &&
           fill(text, "@HARNESS@", repository, error) &&
           fill(text, "@HARNESS_REF@", at ? at + 1 : "", error);
}

static bool fill_repository(GString *text, const WorkflowOptions *options, GError **error)
{
    if (!options->kind->names_repository)
        return !options->repository ||
               error_set(error, ERROR_USAGE, "--repo goes only with --workflow gpu or matrix");
    if (!options->repository)
        return error_set(error, ERROR_USAGE,
                         "--workflow %s needs --repo OWNER/NAME, the course repository to grade",
                         options->kind->name);
    return github_check_repository("--repo", options->repository, error) &&
           fill(text, "@REPOSITORY@", options->repository, error);
}

char *workflows_text(const WorkflowOptions *options, const char *file, GError **error)
{
    const char *path = file_join(install_data_path("workflows"), file);
    g_autoptr(GBytes) template = file_read(path, MAX_TEMPLATE_BYTES, error);
    if (!template)
        return NULL;
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(template, NULL));
    if (!fill_harness(text, options, error) || !fill_repository(text, options, error) ||
        !fill(text, "@TASK@", options->task, error) ||
        !fill(text, "@LANGUAGE@", options->language, error))
        return NULL;
    return g_string_free(g_steal_pointer(&text), false);
}

char *workflows_next_steps(const WorkflowOptions *options)
{
    GString *steps = g_string_new("\n");
    if (!options->harness)
        g_string_append(steps, "Fork clgrade, under that name, to the account that owns this "
                               "repository: the workflows build it from there.\n");
    if (options->kind->has_course_file && !options->branch)
        g_string_append(steps, "In course.json, name the \"branch\" that each task's pull requests "
                               "are opened against.\n");
    g_string_append(steps, options->kind->next_steps);
    return g_string_free(steps, false);
}
