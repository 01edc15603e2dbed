#include "batch/on_time_commit.h"

#include <string.h>

#include "base/error.h"
#include "base/language.h"
#include "batch/collect.h"
#include "batch/lateness.h"
#include "batch/versions.h"
#include "submission/pulls.h"
#include "submission/url.h"

enum {
    MAX_ANCESTORS = 30 /* Each costs up to two requests. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)

typedef struct {
    Batch *batch;
    GArray *numbers; /* Of the late pull requests, which one fetch brings. */
    Pulls *pulls;    /* Opened on first use... */
    GError *failure; /* ...or why they could not be. */
} Search;

/* The search for one late handin. */
typedef struct {
    const Handin *late;
    GDateTime *deadline;
    char *location;
    Repo *repo;         /* Opened on first use. */
    const Branch *base; /* Of a pull request, once the repository is open. */
    cJSON *facts;       /* With the on-time "commit" and its "pushed_at", once found. */
} Case;

static void case_clear(Case *each)
{
    g_date_time_unref(each->deadline);
    g_free(each->location);
    g_clear_pointer(&each->repo, repo_unref);
    cJSON_Delete(each->facts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Case, case_clear)

static bool may_have_on_time_commit(const Course *course, const Handin *handin)
{
    const DatedWork work = lateness_work(course, handin);
    /* What waits for the instructor, such as a wrong base branch, would wait in any version. */
    if (handin->submission->state == SUBMISSION_UNUSABLE || !versions_compete(&work) ||
        !handin->submission->commit || !json_get(handin->facts, "repository"))
        return false;
    g_autoptr(cJSON) late = lateness_of(&work);
    g_autoptr(GDateTime) deadline = lateness_deadline(&work);
    g_autoptr(GDateTime) opened = times_at(handin->facts, "opened_at");
    return json_string_is(late, "status", "late") &&
           (!opened || g_date_time_compare(opened, deadline) <= 0);
}

/* A repository that fails now leaves only its own student without a score. */
static bool open_repository(Search *search, Case *each)
{
    if (each->repo)
        return true;
    const cJSON *facts = each->late->facts;
    g_autoptr(GError) cause = NULL;
    if (!json_get(facts, "pull_request")) {
        g_auto(GStrv) refspecs = repo_refspecs(each->late->submission->commit);
        each->repo = repo_open(each->location, (const char *const *)refspecs, &cause);
    } else {
        if (!search->pulls && !search->failure)
            search->pulls = pulls_open(each->location, search->numbers, &search->failure);
        if (search->pulls) {
            each->repo = repo_ref(search->pulls->repo);
            each->base = pulls_branch(search->pulls, json_string(facts, "branch", NULL));
        }
    }
    const GError *failure = cause ?: search->failure;
    if (failure)
        submission_restate(each->late->submission, SUBMISSION_UNREADABLE,
                           g_strdup(failure->message));
    return each->repo != NULL;
}

/* Whether the records show an on-time push to the branch that the late commit went to. */
static bool look_in_pushes(Case *each, const cJSON *pushes)
{
    const char *branch = NULL;
    JSON_FOREACH (push, pushes)
        if (json_string_is(push, "after", each->late->submission->commit))
            branch = json_string(push, "ref", ""); /* The oldest: a merge may copy it elsewhere. */
    bool is_found = false;
    JSON_FOREACH (push, pushes) {
        const char *commit = json_string(push, "after", "");
        g_autoptr(GDateTime) time = times_at(push, "timestamp");
        g_autoptr(GDateTime) latest = times_at(each->facts, "pushed_at");
        /* A deletion is a push of all zeros. */
        if (g_strcmp0(branch, json_string(push, "ref", "")) != 0 || !github_is_commit(commit) ||
            !commit[strspn(commit, "0")] || !time ||
            g_date_time_compare(time, each->deadline) > 0 ||
            (latest && g_date_time_compare(time, latest) <= 0))
            continue;
        json_set_string(each->facts, "commit", commit);
        json_set_copy(each->facts, "pushed_at", json_get(push, "timestamp"));
        is_found = true;
    }
    return is_found;
}

static bool is_on_base(const Case *each, const git_oid *commit)
{
    git_repository *handle = repo_handle(each->repo);
    const git_oid *tip = each->base ? &each->base->tip : NULL;
    git_oid head;
    git_oid_fromstr(&head, each->late->submission->commit);
    /* Once a pull request is merged, its own commits are on the base too. */
    return tip && git_graph_reachable_from_any(handle, &head, tip, 1) != 1 &&
           git_graph_reachable_from_any(handle, commit, tip, 1) == 1;
}

static bool look_in_ancestors(Search *search, Case *each, GError **error)
{
    git_oid at;
    git_oid_fromstr(&at, each->late->submission->commit);
    for (int i = 0; i < MAX_ANCESTORS; i++) {
        g_autoptr(git_commit) commit = NULL;
        if (git_commit_lookup(&commit, repo_handle(each->repo), &at) != 0 ||
            !git_commit_parentcount(commit) || is_on_base(each, git_commit_parent_id(commit, 0)))
            break;
        at = *git_commit_parent_id(commit, 0);
        json_set_string(each->facts, "commit", git_oid_tostr_s(&at));
        if (!lateness_ask_checks(each->facts, each->deadline, search->batch->intake, error))
            return false;
        g_autoptr(GDateTime) pushed = times_at(each->facts, "pushed_at");
        if (pushed && g_date_time_compare(pushed, each->deadline) <= 0)
            break;
        json_set(each->facts, "pushed_at", NULL);
    }
    return true;
}

/* The folder keeps the answer as "COMMIT TIME", or as "" when there is none. */
static bool find_commit(Search *search, Case *each, GError **error)
{
    Times *times = search->batch->times;
    g_autofree char *due = g_date_time_format_iso8601(each->deadline);
    g_autofree char *key =
        g_strdup_printf("by %s %s@%s", due, json_string(each->facts, "repository", ""),
                        each->late->submission->commit);
    if (times_get(times, key)) {
        g_auto(GStrv) parts = g_strsplit(times_get(times, key), " ", 2);
        if (g_strv_length(parts) == 2 && github_is_commit(parts[0])) {
            json_set_string(each->facts, "commit", parts[0]);
            json_set_string(each->facts, "pushed_at", parts[1]);
        }
        return true;
    }
    if (!github_token())
        return true;
    g_autoptr(cJSON) pushes = lateness_list_pushes(each->facts, search->batch->intake, error);
    if (!pushes)
        return false;
    if (!look_in_pushes(each, pushes)) {
        if (!open_repository(search, each))
            return true;
        if (!look_in_ancestors(search, each, error))
            return false;
    }
    const char *time = json_string(each->facts, "pushed_at", NULL);
    g_autofree char *answer =
        time ? g_strjoin(" ", json_string(each->facts, "commit", ""), time, NULL) : g_strdup("");
    times_keep_first(times, key, answer);
    return true;
}

/* A force push leaves the commit on no branch, so it has to be asked for by its hash. */
static Tree *fetch_by_hash(const Case *each, const git_oid *commit)
{
    g_autofree char *refspec = g_strconcat(git_oid_tostr_s(commit), ":refs/heads/on-time", NULL);
    g_autoptr(Repo) repo = repo_open(each->location, (const char *const[]){refspec, NULL}, NULL);
    return repo ? repo_tree(repo, commit, NULL) : NULL;
}

static Submission *collect_commit(const Search *search, const Case *each, const char *id)
{
    const char *hash = json_string(each->facts, "commit", "");
    Pull pull = {0};
    git_oid_fromstr(&pull.head, hash);
    g_autoptr(Tree) tree = repo_tree(each->repo, &pull.head, NULL);
    const bool is_in_history = tree != NULL;
    if (!tree && !(tree = fetch_by_hash(each, &pull.head))) {
        Submission *lost = submission_new(id);
        submission_restate(
            lost, SUBMISSION_UNUSABLE,
            g_strdup_printf(_("commit %s was pushed on time, but cannot be fetched now"), hash));
        return lost;
    }
    g_autoptr(Tree) start =
        each->base && is_in_history ? pulls_starting_tree(search->pulls, &pull, each->base) : NULL;
    if (each->base && !start)
        start = repo_tree(each->repo, &each->base->tip, NULL);
    /* A merged commit is its own start. */
    const bool is_merged =
        each->base && is_in_history &&
        git_graph_reachable_from_any(repo_handle(each->repo), &pull.head, &each->base->tip, 1) == 1;
    return collect_submission(id, search->batch->course, each->late->task,
                              &(Work){.tree = tree, .start = is_merged ? NULL : start});
}

static void add_handin(Batch *batch, const Case *each, Submission *submission)
{
    Handin *handin = intake_add(batch->intake, each->late->task, submission);
    handin->student = each->late->student;
    JSON_FOREACH (fact, each->facts)
        json_set_copy(handin->facts, fact->string, fact);
    json_set_string(handin->facts, "version_of", each->late->submission->id);
    students_add_attempt(batch->students, handin->student, handin->task->task->name,
                         submission->id);
}

static bool search_one(Search *search, const Handin *late, GError **error)
{
    const DatedWork work = lateness_work(search->batch->course, late);
    g_autofree char *server = url_github_server();
    g_auto(Case) each = {
        .late = late,
        .deadline = lateness_deadline(&work),
        .location =
            json_get(late->facts, "pull_request")
                ? g_strdup(search->batch->options->source)
                : g_build_path("/", server, json_string(late->facts, "repository", ""), NULL),
        .facts = cJSON_Duplicate(late->facts, true),
    };
    json_set(each.facts, "pushed_at", NULL);
    cJSON_DeleteItemFromObjectCaseSensitive(each.facts, "seen_at");
    cJSON_DeleteItemFromObjectCaseSensitive(each.facts, "sha256");
    if (!find_commit(search, &each, error))
        return false;
    if (!json_get(each.facts, "pushed_at") ||
        json_string_is(each.facts, "commit", late->submission->commit) ||
        !open_repository(search, &each))
        return true;
    g_autofree char *id = versions_id(late->submission->id, each.facts);
    g_autoptr(Submission) submission = collect_commit(search, &each, id);
    if (submission->state != SUBMISSION_MISSING)
        add_handin(search->batch, &each, g_steal_pointer(&submission));
    return true;
}

bool on_time_commit_add_all(Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) late = g_ptr_array_new();
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < batch->intake->handins->len; i++) {
        Handin *handin = batch->intake->handins->pdata[i];
        if (!may_have_on_time_commit(batch->course, handin))
            continue;
        g_ptr_array_add(late, handin);
        const int number = (int)json_number(handin->facts, "pull_request", 0);
        if (number && !pulls_is_among(numbers, number))
            g_array_append_val(numbers, number);
    }
    Search search = {.batch = batch, .numbers = numbers};
    bool succeeded = true;
    for (guint i = 0; succeeded && i < late->len; i++)
        succeeded = search_one(&search, late->pdata[i], error);
    g_clear_error(&search.failure);
    g_clear_pointer(&search.pulls, pulls_free);
    return succeeded;
}
