#include "batch/intake.h"

#include <string.h>

#include "base/error.h"
#include "base/language.h"
#include "base/parallel.h"
#include "batch/collect.h"
#include "batch/progress.h"
#include "submission/repo.h"
#include "submission/url.h"

enum {
    PARALLEL_FETCHES = 8
};

/* One student's work on one task. */
typedef struct {
    const cJSON *row;
    const CourseTask *task;
    char *location; /* NULL when the student has no repository. */
    char *ref;
    bool has_own_ref;  /* From the student's row, not the task's branch. */
    bool lacks_branch; /* The repository has no such ref. */
    Submission *submission;
} Place;

typedef struct {
    Place *places; /* A row of tasks for each student. */
    size_t task_count;
    const Course *course;
    Progress *progress;
} Fetcher;

static const char *pattern_of(const Intake *intake, const CourseTask *task)
{
    return intake->options->repositories ? intake->options->repositories : task->repositories;
}

static char *fill_pattern(const char *pattern, const cJSON *row)
{
    const char *login = json_string(row, "login", NULL);
    if (!login && strstr(pattern, "{username}"))
        return NULL;
    GString *location = g_string_new(pattern);
    g_string_replace(location, "{username}", login ? login : "", 0);
    g_string_replace(location, "{id}", json_string(row, "id", ""), 0);
    return g_string_free(location, false);
}

/* A URL, a path from the roster's folder, or else GitHub's OWNER/NAME. */
static char *full_location(const char *written, const char *folder)
{
    if (url_is_url(written))
        return g_strdup(written);
    if (g_str_has_prefix(written, "github.com/"))
        return g_strconcat("https://", written, NULL);
    g_autofree char *owner = g_strndup(written, strcspn(written, "/"));
    g_autofree char *local_owner = g_build_filename(folder, owner, NULL);
    g_autofree char *server = url_github_server();
    if (github_is_repository(written) && !g_file_test(local_owner, G_FILE_TEST_EXISTS))
        return g_build_path("/", server, written, NULL);
    return g_canonicalize_filename(written, folder);
}

/* Students send the address of the page they are on: a branch's, a commit's or a pull request's. */
static void split_page_address(Place *place)
{
    g_autoptr(GRegex) page =
        g_regex_new("^(\\w+://[^/]+/[^/]+/[^/]+)/(?:(?:tree|commit)/(.+?)|pull/(\\d+).*)/?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!url_is_on_github(place->location) || !g_regex_match(page, place->location, 0, &match))
        return;
    g_autofree char *address = place->location;
    g_autofree char *ref = g_match_info_fetch(match, 2);
    g_autofree char *number = g_match_info_fetch(match, 3);
    place->location = g_match_info_fetch(match, 1);
    g_free(place->ref);
    place->has_own_ref = true;
    place->ref = *ref ? g_steal_pointer(&ref) : g_strdup_printf("refs/pull/%s/head", number);
}

static Place locate(const Intake *intake, const cJSON *row, const CourseTask *task)
{
    const char *branch = intake->options->branch ? intake->options->branch : task->branch;
    Place place = {row, task, .ref = g_strdup(json_string(row, "ref", branch)),
                   .has_own_ref = json_get(row, "ref") != NULL};
    const char *pattern = pattern_of(intake, task);
    g_autofree char *written = g_strdup(json_string(row, "repository", NULL));
    if (!written && pattern)
        written = fill_pattern(pattern, row);
    if (!written && pattern) {
        place.submission = submission_new(json_string(row, "id", ""));
        submission_restate(place.submission, SUBMISSION_UNUSABLE,
                           g_strdup(_("the roster has no GitHub login to find the repository by")));
    }
    if (!written)
        return place;
    g_autofree char *roster = g_canonicalize_filename(intake->options->source, NULL);
    g_autofree char *folder = g_path_get_dirname(roster);
    place.location = full_location(written, folder);
    split_page_address(&place);
    return place;
}

/* One fetch serves all of a student's tasks that share the first one's repository. */
static void collect_from_repository(const Course *course, Place *first, const Place *end)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Place *place = first; place < end; place++) {
        g_auto(GStrv) own = repo_refspecs(place->ref);
        if (g_strcmp0(place->location, first->location) == 0)
            g_strv_builder_addv(builder, (const char **)own);
    }
    g_auto(GStrv) refspecs = g_strv_builder_end(builder);
    g_autoptr(GError) unreachable = NULL;
    const bool is_plain_folder =
        !repo_is_at(first->location) && g_file_test(first->location, G_FILE_TEST_IS_DIR);
    g_autoptr(Repo) repo =
        is_plain_folder ? NULL
                        : repo_open(first->location, (const char *const *)refspecs, &unreachable);
    for (Place *place = first; place < end; place++) {
        if (g_strcmp0(place->location, first->location) != 0)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(Tree) tree = repo              ? repo_tree_at(repo, place->ref, &error)
                               : is_plain_folder ? tree_open_folder(place->location, &error)
                                                 : NULL;
        const Work work = {.tree = tree, .cause = unreachable ? unreachable : error};
        place->submission =
            collect_submission(json_string(place->row, "id", ""), course, place->task, &work);
        place->lacks_branch = place->ref && error_is(error, ERROR_MISSING);
    }
}

static void fetch_student(size_t index, void *context)
{
    const Fetcher *fetcher = context;
    Place *first = fetcher->places + index * fetcher->task_count;
    const Place *end = first + fetcher->task_count;
    for (Place *place = first; place < end; place++)
        if (place->location && !place->submission)
            collect_from_repository(fetcher->course, place, end);
    progress_step(fetcher->progress);
}

/* A student may not have begun the task's branch. A ref of the student's own, or a branch that
 * nobody has, may as well be mistyped. */
static void question_missing_branches(Place *first, const Place *end, size_t stride)
{
    bool somebody_has_it = false;
    for (const Place *place = first; place < end; place += stride)
        somebody_has_it |= !place->has_own_ref && place->submission && place->submission->commit;
    for (Place *place = first; place < end; place += stride)
        if (place->submission && place->lacks_branch && (place->has_own_ref || !somebody_has_it))
            place->submission->state = SUBMISSION_UNUSABLE;
}

static void add_place(Intake *intake, const Place *place)
{
    Handin *handin = intake_add(intake, place->task, place->submission);
    handin->alias = g_strdup(json_string(place->row, "id", NULL));
    json_set_string(handin->person, "id", handin->alias);
    if (!place->location)
        return;
    g_autofree char *repository = url_github_repository(place->location);
    g_autofree char *url = url_without_credentials(place->location);
    if (repository)
        json_set_string(handin->facts, "repository", repository);
    if (g_str_has_prefix(url, "http"))
        json_set_string(handin->facts, "url", url);
}

/* A task with nowhere to look may not be out yet, and must not give the whole class 0. */
static bool keep_tasks_with_repositories(Intake *intake, GError **error)
{
    JSON_FOREACH (row, intake->roster)
        if (json_get(row, "repository"))
            return true;
    for (guint t = intake->tasks->len; t-- > 0;) {
        const CourseTask *task = intake->tasks->pdata[t];
        if (!pattern_of(intake, task)) {
            intake_notice(intake, "%s is not graded, because it has no \"repositories\".",
                          task->task->name);
            g_ptr_array_remove_index(intake->tasks, t);
        }
    }
    return intake->tasks->len ||
           error_set(
               error, ERROR_USAGE,
               "%s names no repositories: add a \"repository\" column, or give a pattern such "
               "as --repositories 'ORG/gpu-aplusb-{username}'",
               intake->options->source);
}

bool intake_roster(Intake *intake, GError **error)
{
    if (!intake_load_roster(intake, intake->options->source, error) ||
        !keep_tasks_with_repositories(intake, error))
        return false;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));
    JSON_FOREACH (row, intake->roster)
        for (guint t = 0; t < intake->tasks->len; t++) {
            const Place place = locate(intake, row, intake->tasks->pdata[t]);
            g_array_append_val(places, place);
        }
    const size_t students = cJSON_GetArraySize(intake->roster);
    g_autoptr(Progress) progress = progress_new("Fetching", students);
    Fetcher fetcher = {(Place *)places->data, intake->tasks->len, intake->course, progress};
    parallel_for(students, PARALLEL_FETCHES, fetch_student, &fetcher);
    const Place *end = fetcher.places + places->len;
    for (size_t t = 0; t < fetcher.task_count; t++)
        question_missing_branches(fetcher.places + t, end, fetcher.task_count);
    for (Place *place = fetcher.places; place < end; place++) {
        if (place->submission)
            add_place(intake, place);
        g_free(place->location);
        g_free(place->ref);
    }
    return true;
}
