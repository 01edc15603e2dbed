#include "batch/on_time_commit.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "batch/collect.h"
#include "batch/versions.h"
#include "submission/pulls.h"
#include "submission/url.h"

enum {
    MAX_ANCESTORS = 30 /* Each costs up to two requests. */
};

/* What the searches share. */
typedef struct {
    GArray *numbers; /* Of the late pull requests, which one fetch brings. */
    Pulls *pulls;    /* Opened on first use... */
    GError *failure; /* ...or why they could not be. */
} LatePulls;

/* The search for one late handin. */
typedef struct {
    LatePulls *late_pulls;
    const Handin *late;
    DatedWork work; /* Its origin gets the on-time commit and pushed_at, once they are found. */
    gint64 deadline;
    const char *location;
    Repo *repo;         /* Opened on first use. */
    const Branch *base; /* Of a pull request, once the repository is open. */
} Search;

static bool may_have_on_time_commit(Batch *batch, const FolderTask *task, Handin *handin)
{
    const DatedWork work = {batch, task, handin->student, &handin->origin};
    /* What waits for the instructor, such as a wrong base branch, would wait in any version. */
    return handin->submission->state != SUBMISSION_UNUSABLE && handin->origin.commit &&
           handin->origin.repository && versions_compete(&work) &&
           lateness_of(&work) == LATENESS_LATE &&
           times_parse(handin->origin.opened_at) <= lateness_deadline(&work);
}

/* A repository that fails now leaves only its own student without a score. */
static bool open_repository(Search *search)
{
    if (search->repo)
        return true;
    const Origin *origin = &search->late->origin;
    LatePulls *late = search->late_pulls;
    g_autoptr(GError) cause = NULL;
    if (!origin->pull_request) {
        g_auto(GStrv) refspecs = repo_refspecs(origin->commit);
        search->repo = repo_open(search->location, (const char *const *)refspecs, &cause);
    } else {
        if (!late->pulls && !late->failure)
            late->pulls = pulls_open(search->location, late->numbers, &late->failure);
        if (late->pulls) {
            search->repo = repo_ref(late->pulls->repo);
            search->base = pulls_branch(late->pulls, origin->branch);
        }
    }
    const GError *failure = cause ?: late->failure;
    if (failure)
        submission_restate(search->late->submission, SUBMISSION_UNREADABLE, "%s", failure->message);
    return search->repo != NULL;
}

/* Looks for the last on-time push to the branch that the late commit went to. */
static void look_in_pushes(Search *search, const cJSON *pushes)
{
    Origin *found = search->work.origin;
    const char *branch = NULL;
    JSON_FOREACH (push, pushes)
        if (json_string_is(push, "after", search->late->origin.commit))
            branch = json_string(push, "ref", ""); /* The oldest: a merge may copy it elsewhere. */
    JSON_FOREACH (push, pushes) {
        const char *commit = json_string(push, "after", ""),
                   *time = json_string(push, "timestamp", NULL);
        /* A deletion is a push of all zeros. */
        if (g_strcmp0(branch, json_string(push, "ref", "")) == 0 && github_is_commit(commit) &&
            commit[strspn(commit, "0")] && times_is_by(time, search->deadline) &&
            times_parse(time) > times_parse(found->pushed_at)) {
            found->commit = text_intern(commit);
            found->pushed_at = text_intern(time);
        }
    }
}

static bool is_on_base(const Search *search, const git_oid *commit)
{
    git_repository *handle = search->repo->handle;
    const git_oid *tip = search->base ? &search->base->tip : NULL;
    git_oid head;
    git_oid_fromstr(&head, search->late->submission->commit);
    /* Once a pull request is merged, its own commits are on the base too. */
    return tip && git_graph_reachable_from_any(handle, &head, tip, 1) != 1 &&
           git_graph_reachable_from_any(handle, commit, tip, 1) == 1;
}

static bool look_in_ancestors(Search *search, GError **error)
{
    Origin *found = search->work.origin;
    git_oid at;
    git_oid_fromstr(&at, search->late->origin.commit);
    for (int i = 0; i < MAX_ANCESTORS && !found->pushed_at; i++) {
        g_autoptr(git_commit) commit = NULL;
        if (git_commit_lookup(&commit, search->repo->handle, &at) != 0 ||
            !git_commit_parentcount(commit) || is_on_base(search, git_commit_parent_id(commit, 0)))
            break;
        at = *git_commit_parent_id(commit, 0);
        found->commit = text_intern(git_oid_tostr_s(&at));
        if (!lateness_ask_checks(&search->work, error))
            return false;
        if (!times_is_by(found->pushed_at, search->deadline))
            found->pushed_at = NULL;
    }
    return true;
}

/* The folder keeps the answer as "COMMIT TIME", or as "" when there is none. */
static bool find_commit(Search *search, GError **error)
{
    Origin *found = search->work.origin;
    Times *times = search->work.batch->times;
    g_autofree char *key = g_strdup_printf("by %" G_GINT64_FORMAT " %s@%s", search->deadline,
                                           found->repository, found->commit);
    if (times_get(times, key) || !github_token()) {
        g_auto(GStrv) parts = g_strsplit(times_get(times, key) ?: "", " ", 2);
        if (g_strv_length(parts) == 2 && github_is_commit(parts[0])) {
            found->commit = text_intern(parts[0]);
            found->pushed_at = text_intern(parts[1]);
        }
        return true;
    }
    g_autoptr(cJSON) pushes = lateness_list_pushes(&search->work, error);
    if (!pushes)
        return false;
    look_in_pushes(search, pushes);
    if (!found->pushed_at && !open_repository(search))
        return true;
    if (!look_in_ancestors(search, error))
        return false;
    times_keep_first(times, key,
                     found->pushed_at ? text_intern_printf("%s %s", found->commit, found->pushed_at)
                                      : "");
    return true;
}

/* A force push leaves the commit on no branch, so it has to be asked for by its hash. */
static Tree *fetch_by_hash(const Search *search, const git_oid *commit)
{
    g_autofree char *refspec = g_strconcat(git_oid_tostr_s(commit), ":refs/heads/on-time", NULL);
    g_autoptr(Repo) repo = repo_open(search->location, (const char *const[]){refspec, NULL}, NULL);
    return repo ? repo_tree(repo, commit, NULL) : NULL;
}

static Submission *collect_commit(const Search *search)
{
    const char *id = search->work.origin->id, *hash = search->work.origin->commit;
    Pull pull = {0};
    git_oid_fromstr(&pull.head, hash);
    g_autoptr(Tree) tree = repo_tree(search->repo, &pull.head, NULL);
    const bool is_in_history = tree != NULL;
    if (!tree && !(tree = fetch_by_hash(search, &pull.head))) {
        Submission *lost = submission_new(id);
        submission_restate(lost, SUBMISSION_UNUSABLE,
                           _("commit %s was pushed on time, but cannot be fetched now"), hash);
        return lost;
    }
    g_autoptr(Tree) start =
        search->base && is_in_history
            ? pulls_starting_tree(search->late_pulls->pulls, &pull, search->base)
            : NULL;
    if (search->base && !start)
        start = repo_tree(search->repo, &search->base->tip, NULL);
    /* A merged commit is its own start. */
    const bool is_merged =
        search->base && is_in_history &&
        git_graph_reachable_from_any(search->repo->handle, &pull.head, &search->base->tip, 1) == 1;
    return collect_submission(id, search->work.batch->course, search->work.task->course_task,
                              &(Work){.tree = tree, .start = is_merged ? NULL : start});
}

static bool add_on_time_commit(Batch *batch, FolderTask *task, const Handin *late,
                               LatePulls *late_pulls, GError **error)
{
    Origin origin = late->origin;
    origin.pushed_at = origin.seen_at = NULL;
    g_autofree char *own = g_build_path("/", url_github_server(), origin.repository, NULL);
    Search search = {late_pulls,
                     late,
                     {batch, task, late->student, &origin},
                     .location = origin.pull_request ? batch->options->source : own};
    search.deadline = lateness_deadline(&search.work);
    const bool succeeded = find_commit(&search, error);
    g_autoptr(Submission) submission = NULL;
    if (succeeded && origin.pushed_at && origin.commit != late->origin.commit &&
        open_repository(&search)) {
        versions_rename(&origin, late->origin.id);
        submission = collect_commit(&search);
    }
    g_clear_pointer(&search.repo, repo_unref);
    if (submission && submission->state != SUBMISSION_MISSING) {
        origin.sha256 = text_intern(submission->sha256);
        Handin *handin = folder_task_add_handin(task, g_steal_pointer(&submission));
        handin->origin = origin;
        handin->student = late->student;
        students_add_attempt(batch->students, late->student, task->name, origin.id);
    }
    return succeeded;
}

bool on_time_commit_add_all(Batch *batch, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    FOR_EACH (const FolderTask, task, batch->graded)
        FOR_EACH (Handin, handin, task->handins)
            if (handin->origin.pull_request && may_have_on_time_commit(batch, task, handin) &&
                !pulls_is_among(numbers, handin->origin.pull_request))
                g_array_append_val(numbers, handin->origin.pull_request);
    LatePulls late_pulls = {.numbers = numbers};
    bool succeeded = true;
    FOR_EACH (FolderTask, task, batch->graded)
        for (guint i = 0, count = task->handins->len; succeeded && i < count; i++)
            if (may_have_on_time_commit(batch, task, task->handins->pdata[i]))
                succeeded =
                    add_on_time_commit(batch, task, task->handins->pdata[i], &late_pulls, error);
    g_clear_error(&late_pulls.failure);
    g_clear_pointer(&late_pulls.pulls, pulls_free);
    return succeeded;
}
