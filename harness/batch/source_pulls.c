#include "batch/source_pulls.h"

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/collect.h"
#include "batch/pull_owners.h"
#include "batch/task_branch.h"
#include "submission/pulls.h"
#include "submission/url.h"

typedef struct {
    FolderTask *task;
    const Branch *branch;
    GHashTable *authors; /* The logins that have an answer to it. */
} Target;

/* A pull request that may hold the answer to a task whose branch it is not for. */
typedef struct {
    const Pull *pull;
    const Branch *origin; /* Where its history says that it was begun, or NULL. */
    bool is_for_no_task;  /* It is for the default branch, which is no task's. */
} Stray;

static void target_free(void *target)
{
    g_hash_table_unref(((Target *)target)->authors);
    g_free(target);
}

typedef struct {
    Batch *batch;
    Pulls *pulls;
    GPtrArray *targets;
    const char *repository; /* OWNER/NAME, or NULL. */
    cJSON *listing;         /* From the API; NULL without it. */
    GHashTable *by_number;  /* Its entries. */
    GHashTable *owners;     /* Pull -> PullOwner. With a roster, and without the API. */
    GArray *strays;
    GArray *guessed; /* With owners, a Stray for every pull request. */
    int skipped;
} CourseRepository;

static void course_repository_clear(CourseRepository *course)
{
    g_ptr_array_unref(course->targets);
    cJSON_Delete(course->listing);
    g_hash_table_unref(course->by_number);
    g_array_unref(course->strays);
    g_array_unref(course->guessed);
    g_clear_pointer(&course->owners, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CourseRepository, course_repository_clear)

static const cJSON *entry_of(const CourseRepository *course, const Pull *pull)
{
    return g_hash_table_lookup(course->by_number, GINT_TO_POINTER(pull->number));
}

static const char *base_in(const cJSON *entry)
{
    return json_string(json_get(entry, "base"), "ref", NULL);
}

static const char *stated_base(const Pull *pull, void *course)
{
    return base_in(entry_of(course, pull));
}

static Branch *branch_of(CourseRepository *course, const CourseTask *task, GError **error)
{
    const BatchOptions *options = course->batch->options;
    const char *name = options->branch ?: task->branch;
    if (!name && !task->task)
        return error_set_null(error, ERROR_MISSING, "it is manual and has no \"branch\"");
    if (!name && course_task_twin(course->batch->course->tasks, task))
        return error_set_null(error, ERROR_USAGE, "%s is set twice, so each needs its \"branch\"",
                              task->task->name);
    if (!name)
        return task_branch_find(course->pulls, task, options->pull_requests != NULL, stated_base,
                                course, error);
    Branch *branch = pulls_branch(course->pulls, name);
    if (!branch)
        error_set(error, ERROR_MISSING, "there is no branch %s", name);
    return branch;
}

/* A task whose branch is not there may simply not be out yet, so it only leaves this run. */
static bool find_targets(CourseRepository *course, GError **error)
{
    Batch *batch = course->batch;
    g_autoptr(GError) problem = NULL;
    for (guint t = 0; t < batch->graded->len;) {
        FolderTask *task = batch->graded->pdata[t];
        g_clear_error(&problem);
        Branch *branch = branch_of(course, task->course_task, &problem);
        if (!branch) {
            batch->index->unplaced += !error_is(problem, ERROR_MISSING);
            batch_skip_task(batch, task, problem->message);
            continue;
        }
        branch->has_task = true;
        const Target target = {task, branch, g_hash_table_new(g_str_hash, g_str_equal)};
        g_ptr_array_add(course->targets, g_memdup2(&target, sizeof target));
        if (task->course_task->task)
            task->starter = task_branch_files(course->pulls, branch, task->course_task);
        t++;
    }
    return course->targets->len || error_set(error, ERROR_USAGE, "%s: %s", batch->index->title,
                                             problem ? problem->message : "no task");
}

static cJSON *get_each(GitHub *github, const char *repository, const GArray *numbers,
                       GError **error)
{
    g_autoptr(cJSON) listing = cJSON_CreateArray();
    FOR_VALUES (const int, number, numbers) {
        cJSON *one = github_get(github, error, "/repos/%s/pulls/%d", repository, *number);
        if (!one)
            return NULL;
        cJSON_AddItemToArray(listing, one);
    }
    return g_steal_pointer(&listing);
}

/* Asked after the fetch, so that it knows every pull request that was fetched. */
static bool ask_github(CourseRepository *course, GError **error)
{
    const BatchOptions *options = course->batch->options;
    const char *origin = repo_origin(course->pulls->repo);
    course->repository =
        options->github_repository ?: url_github_repository(origin ?: options->source);
    if (!course->repository || !github_token())
        return true;
    GitHub *github = batch_github(course->batch, error);
    if (github && options->pull_requests) {
        course->listing = get_each(github, course->repository, options->pull_requests, error);
    } else if (github) {
        /* Oldest first, or one opened meanwhile would shift the pages. */
        course->listing = github_list(
            github, NULL, error, "/repos/%s/pulls?state=all&direction=asc", course->repository);
    }
    JSON_FOREACH (entry, course->listing)
        g_hash_table_insert(course->by_number,
                            GINT_TO_POINTER((int)json_number(entry, "number", 0)), (void *)entry);
    return course->listing != NULL;
}

static void describe_from_api(CourseRepository *course, Handin *handin, const Pull *pull,
                              const cJSON *entry)
{
    const cJSON *user = json_get(entry, "user"), *head = json_get(entry, "head");
    /* Every deleted account is the same user, "ghost". */
    if (json_number(user, "id", 0) > 0 && json_string(user, "login", NULL) &&
        !json_string_is(user, "login", "ghost")) {
        handin->person.id = handin->person.login = text_intern(json_string(user, "login", NULL));
        handin->person.github_id = text_intern_printf("%.0f", json_number(user, "id", 0));
    }
    handin->origin.title = text_intern(json_string(entry, "title", NULL));
    handin->origin.opened_at = text_intern(json_string(entry, "created_at", NULL));
    handin->origin.head_repository =
        text_intern(json_string(json_get(head, "repo"), "full_name", NULL));
    if (json_string_is(head, "sha", git_oid_tostr_s(&pull->head)))
        handin->updated_at = text_intern(json_string(entry, "updated_at", NULL));
    else
        batch_notice_item(course->batch,
                          "These have a newer commit than the one fetched and graded", "pr-%d",
                          pull->number);
}

static const char *id_of(const Pull *pull)
{
    return text_intern_printf("pr-%d", pull->number);
}

static void note_misdirected(CourseRepository *course, const Pull *pull, const char *base)
{
    batch_notice_item(course->batch, "Look like this task's but are for another branch, so skipped",
                      "%s (%s)", id_of(pull), base);
}

/* The roster's word wins over GitHub's and the commits'. */
static PullOwner owner_of(const CourseRepository *course, const Pull *pull)
{
    const Person *named = roster_owner_of_pull(course->batch->roster, pull->number);
    return named || !course->owners ? (PullOwner){named, NULL}
                                    : *(const PullOwner *)g_hash_table_lookup(course->owners, pull);
}

static Handin *add_pull(CourseRepository *course, Target *target, const Pull *pull)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Tree) tree = repo_tree(course->pulls->repo, &pull->head, &error);
    g_autoptr(Tree) start = tree ? pulls_starting_tree(course->pulls, pull, target->branch) : NULL;
    const Work work = {.tree = tree, .cause = error, .start = start};
    Handin *handin =
        folder_task_add_handin(target->task, collect_submission(id_of(pull), course->batch->course,
                                                                target->task->course_task, &work));
    const char *author = tree ? pulls_author(course->pulls, pull) : NULL;
    handin->person = (Person){.id = id_of(pull), .name = author};
    handin->origin.pull_request = pull->number;
    handin->origin.branch = text_intern(target->branch->name);
    if (course->repository) {
        handin->origin.repository = text_intern(course->repository);
        handin->origin.url = text_intern_printf("%s/%s/pull/%d", url_github_server(),
                                                course->repository, pull->number);
    }
    if (entry_of(course, pull))
        describe_from_api(course, handin, pull, entry_of(course, pull));
    if (handin->person.login && handin->submission->state != SUBMISSION_MISSING)
        g_hash_table_add(target->authors, (char *)handin->person.login);
    const PullOwner owner = owner_of(course, pull);
    handin->why_unplaced = owner.obstacle;
    if (owner.person) {
        handin->person = (Person){.id = owner.person->id};
        handin->alias = owner.person->id;
    }
    return handin;
}

static bool is_task_branch(const CourseRepository *course, const char *name)
{
    const Branch *branch = pulls_branch(course->pulls, name);
    return branch && branch->has_task;
}

/* Whether it has an answer that is neither the task branch's nor what it started with. */
static bool holds_answer(const CourseRepository *course, const Target *target, const Pull *pull)
{
    const Pulls *pulls = course->pulls;
    g_autoptr(Tree) tree = repo_tree(pulls->repo, &pull->head, NULL);
    g_autoptr(Tree) start = pulls_starting_tree(pulls, pull, target->branch);
    g_autoptr(Tree) tip = repo_tree(pulls->repo, &target->branch->tip, NULL);
    Tree *const befores[] = {start, tip};
    for (size_t i = 0; tree && i < G_N_ELEMENTS(befores); i++) {
        g_autoptr(Submission) submission =
            collect_submission("", course->batch->course, target->task->course_task,
                               &(Work){.tree = tree, .start = befores[i]});
        /* Any repository may pass for a whole program, or for one that is too large. */
        const bool may_be_any_tasks =
            target->task->course_task->task->host ||
            (submission->state == SUBMISSION_UNSUPPORTED && submission->files->len == 0);
        if (submission->state == SUBMISSION_MISSING || submission->has_other_kernels ||
            (may_be_any_tasks &&
             !collect_has_new_namesake(target->task->course_task, tree, befores[i])))
            return false;
    }
    return tree != NULL;
}

/* Work on another task changes shared headers and host code, so only the kernel itself counts. That
 * task's branch may also ship this one's kernel, even a solved one. */
static bool carries_answer(const CourseRepository *course, const Target *target, const Stray *stray)
{
    if (!target->task->course_task->task)
        return false;
    const Pulls *pulls = course->pulls;
    const Branch *branches[] = {target->branch, stray->origin,
                                pulls_branch(pulls, base_in(entry_of(course, stray->pull)))};
    g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    for (size_t i = 0; i < G_N_ELEMENTS(branches); i++) {
        if (!branches[i])
            continue;
        Tree *const trees[] = {pulls_starting_tree(pulls, stray->pull, branches[i]),
                               repo_tree(pulls->repo, &branches[i]->tip, NULL)};
        for (size_t j = 0; j < G_N_ELEMENTS(trees); j++)
            if (trees[j])
                g_ptr_array_add(given, trees[j]);
    }
    g_autoptr(Tree) tree = repo_tree(pulls->repo, &stray->pull->head, NULL);
    return tree &&
           collect_has_new_kernel(course->batch->course, target->task->course_task, tree, given);
}

static void skip_pull(CourseRepository *course, const Stray *stray, const char *base)
{
    course->skipped++;
    FOR_EACH (const Target, target, course->targets)
        if (carries_answer(course, target, stray)) {
            note_misdirected(course, stray->pull, base);
            return;
        }
}

/* History cannot tell a task's branch from another that was cut from it, until a pull request has a
 * commit that only one of them holds. */
static const Branch *origin_of(CourseRepository *course, const Pull *pull, GError **error)
{
    g_autoptr(GPtrArray) bases = pulls_likely_bases(course->pulls, pull, error);
    const Branch *nearest = bases ? bases->pdata[0] : NULL;
    if (!nearest || nearest->has_task)
        return nearest;
    FOR_EACH (const CourseTask, task, course->batch->course->tasks)
        if (g_strcmp0(task->branch, nearest->name) == 0)
            return nearest;
    FOR_EACH (const Target, target, course->targets) {
        if (g_ptr_array_find(bases, target->branch, NULL) &&
            task_branch_suits_as_well(course->pulls, target->task->course_task, target->branch,
                                      nearest, pull)) {
            if (!stated_base(pull, course))
                batch_notice_item(course->batch,
                                  "Counted, though git alone cannot rule out another branch",
                                  "%s (%s)", id_of(pull), nearest->name);
            return target->branch;
        }
    }
    return nearest;
}

static void place_pull(CourseRepository *course, const Pull *pull)
{
    const cJSON *entry = entry_of(course, pull);
    g_autoptr(GError) error = NULL;
    const Branch *guess = origin_of(course, pull, &error);
    if (!base_in(entry) && !guess) {
        batch_notice(course->batch, "pr-%d is not graded: %s.", pull->number, error->message);
        course->batch->index->unplaced++;
        return;
    }
    const char *base = base_in(entry) ? base_in(entry) : guess->name;
    FOR_EACH (Target, target, course->targets) {
        text_list_add(target->task->pulls_read, id_of(pull));
        if (g_str_equal(target->branch->name, base))
            add_pull(course, target, pull);
    }
    const Branch *usual = course->pulls->branches->pdata[0];
    const Stray stray = {pull, guess,
                         g_str_equal(base, usual->name) && !usual->has_task &&
                             (guess == usual || (guess && guess->has_task))};
    if (course->owners)
        g_array_append_val(course->guessed, stray);
    if (stray.is_for_no_task || base_in(entry))
        g_array_append_val(course->strays, stray);
    else if (!is_task_branch(course, base))
        skip_pull(course, &stray, base);
}

/* With --pr, the author's other pull requests are out of sight, but an earlier run saw them. */
static bool may_have_another(const CourseRepository *course, const Target *target, const Pull *pull)
{
    const cJSON *user = json_get(entry_of(course, pull), "user");
    if (g_hash_table_contains(target->authors, json_string(user, "login", "")))
        return true;
    if (!course->batch->options->pull_requests)
        return false;
    const char *id = id_of(pull);
    FOR_EACH (const Student, student,
              target->task->earlier ? target->task->earlier->students : NULL)
        if (text_list_has(student_grade(student, target->task->name)->attempts, id))
            return false;
    return true;
}

/* A task of another branch that keeps a kernel under the same path, so that files cannot tell the
 * two apart; or NULL. */
static const CourseTask *rival_of(const CourseRepository *course, const Target *target)
{
    const CourseTask *task = target->task->course_task;
    FOR_EACH (const CourseTask, other, course->batch->course->tasks)
        for (char **path = other->paths; other != task && *path; path++)
            if (g_strv_contains((const char *const *)task->paths, *path) &&
                g_strcmp0(other->branch, target->branch->name) != 0)
                return other;
    return NULL;
}

/* From git alone, its files are all that can tell its task. When GitHub says that it was opened
 * against the wrong branch, whether it counts is for the instructor to say. */
static bool try_stray(CourseRepository *course, Target *target, const Stray *stray)
{
    const Pull *pull = stray->pull;
    const char *base = base_in(entry_of(course, pull));
    if (g_strcmp0(base, target->branch->name) == 0)
        return false;
    const bool is_spare = base && may_have_another(course, target, pull);
    /* No file tells a manual task, so only its history can. */
    if (!target->task->course_task->task ? stray->origin != target->branch
        : stray->is_for_no_task || stray->origin == target->branch
            ? !holds_answer(course, target, pull)
            : is_spare || !carries_answer(course, target, stray))
        return false;
    if (is_spare) {
        note_misdirected(course, pull, base);
        return false;
    }
    Submission *submission = add_pull(course, target, pull)->submission;
    const CourseTask *rival = rival_of(course, target);
    if (base)
        submission_restate(submission, SUBMISSION_UNUSABLE,
                           _("the pull request is opened against %s instead of %s"), base,
                           target->branch->name);
    else if (rival)
        submission_restate(submission, SUBMISSION_UNUSABLE,
                           _("it is unclear whether the pull request is for %s or %s"),
                           target->task->name, rival->name);
    return true;
}

static void place_stray(CourseRepository *course, const Stray *stray)
{
    const char *base = base_in(entry_of(course, stray->pull));
    bool is_placed = false;
    FOR_EACH (Target, target, course->targets)
        is_placed |= try_stray(course, target, stray);
    if (base)
        course->skipped += !is_placed && !is_task_branch(course, base);
    else
        batch_notice_item(course->batch,
                          is_placed
                              ? "Begun from no task's branch, but counted as they hold an answer"
                              : "Begun from no task's branch, and skipped as no answer was found",
                          "%s", id_of(stray->pull));
}

/* Git's guess of a pull request's branch must not give its owner 0 in another task. */
static void doubt_absences(const CourseRepository *course, const Target *target)
{
    GPtrArray *doubted = target->task->may_have_answered;
    const bool files_cannot_tell = !target->task->course_task->task || rival_of(course, target);
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = text_table_new(NULL);
    FOR_EACH (const Handin, handin, target->task->handins)
        g_hash_table_add(present, (char *)text_intern(handin->alias ?: ANYBODY));
    if (!course->batch->options->pull_requests)
        g_ptr_array_set_size(doubted, 0);
    FOR_VALUES (const Stray, stray, course->guessed) {
        const Person *owner = owner_of(course, stray->pull).person;
        const char *id = text_intern(owner ? owner->id : ANYBODY);
        const bool is_second = !g_hash_table_add(
            seen, g_strconcat(id, " ", stray->origin ? stray->origin->name : "", NULL));
        if (!g_hash_table_contains(present, id) && !text_list_has(doubted, id) &&
            (files_cannot_tell ? stray->is_for_no_task || is_second
                               : carries_answer(course, target, stray)))
            text_list_add(doubted, id);
    }
}

static void note_unfetched(CourseRepository *course)
{
    Batch *batch = course->batch;
    const GArray *fetched = course->pulls->list, *named = batch->options->pull_requests;
    FOR_VALUES (const Pull, pull, fetched)
        g_hash_table_remove(course->by_number, GINT_TO_POINTER(pull->number));
    JSON_FOREACH (entry, course->listing) {
        const int number = (int)json_number(entry, "number", 0);
        if (g_hash_table_contains(course->by_number, GINT_TO_POINTER(number)) &&
            is_task_branch(course, base_in(entry))) {
            batch_notice_item(batch, "On GitHub but not in what was fetched, so not graded",
                              "pr-%d", number);
            batch->index->unplaced++;
        }
    }
    if (!course->listing && named && named->len > fetched->len) {
        batch_notice(batch, "Named by --pr but not in the repository: %u.",
                     named->len - fetched->len);
        batch->index->unplaced += named->len - fetched->len;
    }
}

static void write_notices(CourseRepository *course)
{
    Batch *batch = course->batch;
    FOR_EACH (const Target, target, course->targets)
        batch_notice(batch, "Pull requests for %s, on branch %s: %u.", target->task->name,
                     target->branch->name, target->task->handins->len);
    if (course->skipped)
        batch_notice(batch, "Pull requests skipped as they are for other branches: %d.",
                     course->skipped);
    note_unfetched(course);
    if (!course->listing)
        batch_notice(batch,
                     course->owners
                         ? "Without %s, the addresses in its commits tell whose a pull request is."
                         : "Without %s, each pull request counts as its own student.",
                     course->repository ? "GITHUB_TOKEN" : "--repo OWNER/NAME and GITHUB_TOKEN");
}

/* A checkout with no pull requests is a folder of submissions that happens to be kept in git,
 * unless it is a plain clone of the course. */
static bool check_has_pulls(const Batch *batch, const Pulls *pulls, bool *is_course_repository,
                            GError **error)
{
    const BatchOptions *options = batch->options;
    if (pulls->list->len)
        return true;
    if (options->pull_requests)
        return error_set(error, ERROR_USAGE, "%s has no refs/pull/%d/head", batch->index->title,
                         g_array_index(options->pull_requests, int, 0));
    if (git_repository_is_bare(pulls->repo->handle))
        return true;
    const CourseTask *task = ((FolderTask *)batch->graded->pdata[0])->course_task;
    FOR_EACH (const Branch, branch, pulls->branches) {
        g_autoptr(Tree) tree = repo_tree(pulls->repo, &branch->tip, NULL);
        g_autoptr(GBytes) kernel =
            tree && task->task ? tree_read(tree, task->paths[0], SOURCE_MAX_BYTES, NULL) : NULL;
        if (kernel || (!task->task && g_strcmp0(branch->name, task->branch) == 0))
            return error_set(error, ERROR_USAGE,
                             "%s holds no pull requests, as a plain clone never does: give the "
                             "course's URL, or a copy made by git clone --mirror",
                             options->source);
    }
    *is_course_repository = false;
    return true;
}

bool source_read_pulls(Batch *batch, bool *is_course_repository, GError **error)
{
    g_autoptr(Pulls) pulls =
        pulls_open(batch->options->source, batch->options->pull_requests, error);
    if (!pulls && error && error_is(*error, ERROR_LIMIT))
        g_prefix_error(error, "grade a copy made by git clone --mirror instead: ");
    if (!pulls || !check_has_pulls(batch, pulls, is_course_repository, error))
        return false;
    if (!*is_course_repository)
        return true;
    g_auto(CourseRepository) course = {
        .batch = batch,
        .pulls = pulls,
        .targets = g_ptr_array_new_with_free_func(target_free),
        .by_number = g_hash_table_new(NULL, NULL),
        .strays = g_array_new(false, false, sizeof(Stray)),
        .guessed = g_array_new(false, false, sizeof(Stray)),
    };
    if (!ask_github(&course, error) || !find_targets(&course, error))
        return false;
    batch->index->asked_github |= course.listing != NULL;
    batch->lacks_authors = !course.listing;
    if (batch->roster && !course.listing)
        course.owners = pull_owners_find(pulls, batch->roster);
    FOR_VALUES (const Pull, pull, pulls->list)
        place_pull(&course, pull);
    FOR_VALUES (const Stray, stray, course.strays)
        place_stray(&course, stray);
    FOR_EACH (const Target, target, course.targets)
        doubt_absences(&course, target);
    write_notices(&course);
    return true;
}
