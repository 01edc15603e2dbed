#include "github/publish_all.h"

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "github/missing_commit.h"
#include "github/publish.h"
#include "review/results.h"
#include "review/review.h"
#include "submission/url.h"

static const char *const outcome_names[] = {
    [PUBLISH_POSTED] = "posted",     [PUBLISH_UNCHANGED] = "unchanged",
    [PUBLISH_OUTDATED] = "outdated", [PUBLISH_SKIPPED] = "skipped",
    [PUBLISH_FAILED] = "failed",
};

typedef struct {
    const PublishOptions *options;
    GitHub *github;
    Authors *authors;
    bool is_lone, is_offline;
    int counts[G_N_ELEMENTS(outcome_names)];
} Run;

static const char *repository_of(const cJSON *result, const char *given, GError **error)
{
    const char *own = json_string(json_get(result, "submission"), "repository", NULL);
    const char *repository = own && url_is_url(own) ? url_github_repository(own) : own ?: given;
    if (!own && !given)
        error_set(error, ERROR_USAGE, "it names no repository: give --repo OWNER/NAME");
    else if (!github_is_repository(repository))
        error_set(error, ERROR_USAGE, "its repository is not on this GitHub server");
    else if (given && g_ascii_strcasecmp(repository, given) != 0)
        error_set(error, ERROR_USAGE, "it is for %s, not for --repo %s", repository, given);
    else
        return repository;
    return NULL;
}

/* NULL, with the reason, for a result that has no place on GitHub. */
static const char *find_repository(const cJSON *result, bool has_pull_request,
                                   const PublishOptions *options, GError **error)
{
    if (json_flag(result, "manual"))
        return error_set_null(error, ERROR_USAGE, "a manual task gets no review");
    /* The repository may have been renamed. A pull request takes a review of its own code only. */
    if (has_pull_request && options->repository)
        return options->repository;
    if (has_pull_request || github_is_commit(result_commit(result)))
        return repository_of(result, options->repository, error);
    return error_set_null(
        error, ERROR_USAGE,
        "it names no commit or pull request: give one result and --pr N, or grade with --ref");
}

/* With neither a commit nor a kernel, nothing would show a result to be outdated. */
static int own_pull_request(const cJSON *result)
{
    return result_commit(result) || json_get(json_get(result, "submission"), "path")
               ? result_pull_request(result)
               : 0;
}

static bool check_any_has_place(const cJSON *results, const PublishOptions *options, GError **error)
{
    g_autoptr(GError) reason = NULL;
    const cJSON *explained = NULL;
    const bool is_directed = options->pull_request && cJSON_GetArraySize(results) == 1;
    JSON_FOREACH (result, results) {
        g_autoptr(GError) cause = NULL;
        if (find_repository(result, is_directed || own_pull_request(result), options, &cause) ||
            json_flag(result, "manual"))
            return true;
        if (!explained || (!result_commit(explained) && result_commit(result))) {
            explained = result;
            g_clear_error(&reason);
            reason = g_steal_pointer(&cause);
        }
    }
    return reason ? error_set(error, ERROR_USAGE, "cannot publish %s: %s", result_id(explained),
                              reason->message)
                  : error_set(error, ERROR_USAGE, "there are no results to publish");
}

static bool print_outcome(Run *run, const Posting *posting, PublishOutcome outcome,
                          const GError *cause, GError **error)
{
    run->counts[outcome]++;
    const char *detail = cause ? cause->message
                         : outcome == PUBLISH_OUTDATED
                             ? "the pull request holds other code than was graded"
                         : outcome == PUBLISH_SKIPPED ? "a grader_error replaces no earlier review"
                                                      : NULL;
    const bool is_pretended = run->options->dry_run && outcome == PUBLISH_POSTED;
    g_autofree char *text = g_strdup_printf(
        "%s%s/%s: %s%s%s\n", posting->dry_run ? posting->dry_run->str : "", posting->task,
        result_id(posting->result), is_pretended ? "would be posted" : outcome_names[outcome],
        detail ? ": " : "", detail ? detail : "");
    g_autofree char *safe = text_for_terminal(text);
    return run->options->print(safe, error);
}

/* Fails when the cause would fail the remaining results too. */
static bool can_go_on(const Run *run, const Posting *posting, const GError *cause, GError **error)
{
    const int status = github_status(run->github);
    /* A roster's results are each for another repository. */
    if (posting->lacks_permission && (posting->pull_request || run->is_lone))
        return error_set(error, ERROR_USAGE,
                         "the token may not write to %s. It needs write access to statuses and "
                         "pull requests (to contents, for a comment on a commit). A workflow that "
                         "a fork's pull request starts never has it: `clgrade init` writes "
                         "workflows that do.",
                         posting->repository);
    if (status == 0 || status == 401 || error_is(cause, ERROR_LIMIT))
        return error_set(error, status == 401 ? ERROR_USAGE : ERROR_MACHINE,
                         "stopped, and the same command will resume: %s", cause->message);
    return true;
}

static PublishOutcome attach_and_publish(Posting *posting, cJSON *result, GError **error)
{
    bool differs = false;
    if (!github_is_commit(posting->commit) &&
        !missing_commit_find(posting, result, &differs, error))
        return PUBLISH_FAILED;
    return differs ? PUBLISH_OUTDATED : publish_result(posting, error);
}

static bool publish_one(Run *run, cJSON *result, GError **error)
{
    const PublishOptions *options = run->options;
    const int own_number = own_pull_request(result);
    if (options->pull_request && !run->is_lone && own_number != options->pull_request)
        return true;
    const int number = options->pull_request ? options->pull_request : own_number;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) dry_run = options->dry_run ? g_string_new(NULL) : NULL;
    Posting posting = {
        .github = run->github,
        .authors = run->authors,
        .dry_run = dry_run,
        .is_offline = run->is_offline,
        .result = result,
        .task = json_string(result, "task", NULL),
        .commit = result_commit(result),
        .repository = find_repository(result, number, options, &cause),
        .pull_request = number,
    };
    if (!posting.repository)
        return print_outcome(run, &posting, PUBLISH_SKIPPED, cause, error);
    /* The summary is worded afresh, so that it cannot disagree with the score. */
    if (!language_select(json_string(result, "language", "en"), error))
        return false;
    review_summarise(result);
    const PublishOutcome outcome = attach_and_publish(&posting, result, &cause);
    return print_outcome(run, &posting, outcome, cause, error) &&
           (!cause || can_go_on(run, &posting, cause, error));
}

static bool finish(const Run *run, GError **error)
{
    g_autoptr(GString) totals = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(outcome_names); i++)
        if (run->counts[i])
            g_string_append_printf(totals, "%s%d %s", totals->len ? ", " : "", run->counts[i],
                                   run->options->dry_run && i == PUBLISH_POSTED ? "to post"
                                                                                : outcome_names[i]);
    if (!totals->len)
        return error_set(error, ERROR_USAGE, "no result is for pull request %d",
                         run->options->pull_request);
    g_string_append(totals, ".\n");
    return (run->is_lone || run->options->print(totals->str, error)) &&
           (!run->counts[PUBLISH_FAILED] ||
            error_set(error, ERROR_MACHINE,
                      "not everything was posted; the same command will post what is missing"));
}

bool publish_all(cJSON *results, const PublishOptions *options, GError **error)
{
    if (!check_any_has_place(results, options, error))
        return false;
    if (!github_token() && !options->dry_run)
        return error_set(error, ERROR_USAGE, "set GITHUB_TOKEN to a token that may write reviews");
    g_autoptr(GitHub) github = github_new(error);
    if (!github)
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Authors) authors = github_token() ? authors_new(github, &cause) : NULL;
    Run run = {options, github, authors, .is_lone = cJSON_GetArraySize(results) == 1,
               .is_offline = !authors && options->dry_run && github_status(github) == 0};
    if (run.is_offline)
        g_printerr(
            "%s, so each result is shown as a first review, with all its lines in the diff.\n",
            cause ? "GitHub did not answer" : "There is no GITHUB_TOKEN");
    else if (!authors)
        return error_pass(error, &cause);
    cJSON *result;
    cJSON_ArrayForEach (result, results)
        if (!publish_one(&run, result, error))
            return false;
    return finish(&run, error);
}
