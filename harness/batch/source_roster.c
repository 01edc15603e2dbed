#include "batch/source_roster.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/parallel.h"
#include "base/text.h"
#include "batch/collect.h"
#include "batch/progress.h"
#include "submission/repo.h"
#include "submission/url.h"

enum {
    PARALLEL_FETCHES = 8
};

/* One student's work on one task. */
typedef struct {
    const Person *person;
    FolderTask *task;
    const char *location; /* Interned. NULL when the student has no repository. */
    const char *ref;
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

static const char *pattern_of(const Batch *batch, const FolderTask *task)
{
    return batch->options->repositories ?: task->course_task->repositories;
}

static char *fill_pattern(const char *pattern, const Person *person)
{
    if (!person->login && strstr(pattern, "{username}"))
        return NULL;
    GString *location = g_string_new(pattern);
    g_string_replace(location, "{username}", person->login ?: "", 0);
    g_string_replace(location, "{id}", person->id, 0);
    return g_string_free(location, false);
}

/* A URL, a path from the roster's folder, or else GitHub's OWNER/NAME. */
static const char *full_location(const char *written, const char *folder)
{
    if (url_is_url(written))
        return text_intern_path(written);
    if (g_str_has_prefix(written, "github.com/"))
        return text_keep(g_strconcat("https://", written, NULL));
    g_autofree char *owner = g_strndup(written, strcspn(written, "/"));
    if (github_is_repository(written) && !g_file_test(file_join(folder, owner), G_FILE_TEST_EXISTS))
        return file_join(url_github_server(), written);
    return file_absolute(written, folder);
}

/* Students send the address of the page they are on: a branch's, a commit's or a pull request's. */
static void split_page_address(Place *place)
{
    g_auto(GStrv) parts = text_match(
        place->location, "^(\\w+://[^/]+/[^/]+/[^/]+)/(?:(?:tree|commit)/(.+?)|pull/(\\d+).*)/?$");
    if (!parts || !url_is_on_github(place->location))
        return;
    place->location = text_intern_path(parts[1]);
    place->has_own_ref = true;
    place->ref =
        *parts[2] ? text_intern_path(parts[2]) : text_intern_printf("refs/pull/%s/head", parts[3]);
}

static Place locate(const Batch *batch, const Person *person, FolderTask *task)
{
    Place place = {person, task, .ref = person->ref ?: batch->options->branch ?: task->course_task->branch,
                   .has_own_ref = person->ref != NULL};
    const char *pattern = pattern_of(batch, task);
    g_autofree char *written = person->repository || !pattern ? g_strdup(person->repository)
                                                              : fill_pattern(pattern, person);
    if (!written && pattern) {
        place.submission = submission_new(person->id);
        submission_restate(place.submission, SUBMISSION_UNUSABLE, "%s",
                           _("the roster has no GitHub login to find the repository by"));
    }
    if (!written)
        return place;
    place.location =
        full_location(written, file_folder(file_absolute(batch->options->source, NULL)));
    split_page_address(&place);
    return place;
}

/* One fetch serves all of a student's tasks that share the first one's repository. */
static void collect_from_repository(const Course *course, Place *first, const Place *end)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Place *place = first; place < end; place++) {
        g_auto(GStrv) own = repo_refspecs(place->ref);
        if (place->location == first->location)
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
        if (place->location != first->location)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(Tree) tree = repo              ? repo_tree_at(repo, place->ref, &error)
                               : is_plain_folder ? tree_open_folder(place->location, &error)
                                                 : NULL;
        const Work work = {.tree = tree, .cause = unreachable ? unreachable : error};
        place->submission =
            collect_submission(place->person->id, course, place->task->course_task, &work);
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
    progress_advance(fetcher->progress, 1);
}

/* A student may not have begun the task's branch. A ref of the student's own, or a branch that
 * nobody has, may as well be mistyped. */
static void doubt_missing_branches(Place *first, const Place *end, size_t stride)
{
    bool somebody_has_it = false;
    for (const Place *place = first; place < end; place += stride)
        somebody_has_it |= !place->has_own_ref && place->submission && place->submission->commit;
    for (Place *place = first; place < end; place += stride)
        if (place->submission && place->lacks_branch && (place->has_own_ref || !somebody_has_it))
            place->submission->state = SUBMISSION_UNUSABLE;
}

static void add_place(const Place *place)
{
    Handin *handin = folder_task_add_handin(place->task, place->submission);
    handin->alias = handin->person.id = place->person->id;
    if (!place->location)
        return;
    const char *url = url_without_credentials(place->location);
    handin->origin.repository = url_github_repository(place->location);
    handin->origin.url = g_str_has_prefix(url, "http") ? text_intern(url) : NULL;
}

/* A task with nowhere to look may not be out yet, and must not give the whole class 0. */
static bool keep_tasks_with_repositories(Batch *batch, GError **error)
{
    FOR_EACH (const Person, person, batch->roster)
        if (person->repository)
            return true;
    for (guint t = batch->graded->len; t-- > 0;)
        if (!pattern_of(batch, batch->graded->pdata[t]))
            batch_skip_task(batch, batch->graded->pdata[t], "it has no \"repositories\"");
    return batch->graded->len ||
           error_set(
               error, ERROR_USAGE,
               "%s names no repositories: add a \"repository\" column, or give a pattern such "
               "as --repositories 'ORG/gpu-aplusb-{username}'",
               batch->options->source);
}

/* One answer must not earn the points of a task twice. */
static bool check_twins_differ(const Course *course, const Place *place, const Place *first,
                               GError **error)
{
    const CourseTask *twin = course_task_twin(course->tasks, place->task->course_task);
    for (const Place *other = first; twin && place->location && other < place; other++)
        if (other->task->course_task == twin && other->location == place->location &&
            g_strcmp0(other->ref, place->ref) == 0)
            return error_set(error, ERROR_USAGE,
                             "%s and %s would grade the same files of %s: give each task its own "
                             "\"branch\" or \"repositories\", or choose one with --task",
                             twin->name, place->task->name, place->person->id);
    return true;
}

bool source_is_roster(const char *source)
{
    return source && g_file_test(source, G_FILE_TEST_EXISTS) &&
           !g_file_test(source, G_FILE_TEST_IS_DIR) &&
           text_has_match(source, "(?i)\\.(csv|tsv|txt)$");
}

bool source_read_roster(Batch *batch, GError **error)
{
    g_clear_pointer(&batch->roster, g_ptr_array_unref);
    if (!(batch->roster = roster_load(batch->options->source, batch->staff, error)) ||
        !keep_tasks_with_repositories(batch, error))
        return false;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));
    FOR_EACH (const Person, person, batch->roster)
        FOR_EACH (FolderTask, task, batch->graded) {
            const Place place = locate(batch, person, task);
            g_array_append_val(places, place);
        }
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        if (!check_twins_differ(batch->course, place, place - i % batch->graded->len, error))
            return false;
    }
    const size_t students = batch->roster->len;
    g_autoptr(Progress) progress = progress_new("Fetching", students);
    Fetcher fetcher = {(Place *)places->data, batch->graded->len, batch->course, progress};
    parallel_for(students, PARALLEL_FETCHES, fetch_student, &fetcher);
    const Place *end = fetcher.places + places->len;
    for (size_t t = 0; t < fetcher.task_count; t++)
        doubt_missing_branches(fetcher.places + t, end, fetcher.task_count);
    for (Place *place = fetcher.places; place < end; place++)
        if (place->submission)
            add_place(place);
    return true;
}
