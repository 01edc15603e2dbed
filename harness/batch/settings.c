#include "batch/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/source_roster.h"
#include "report/class_files.h"

bool settings_check_not_output(const char *path, const char *folder, GError **error)
{
    const char *real = path ? file_real(path) : NULL;
    if (!real || file_folder(real) != file_real(folder))
        return true;
    const char *name = file_base_name(real);
    if (!gradebook_is_file_name(name) && !g_str_equal(name, "class.json"))
        return true;
    return error_set(error, ERROR_USAGE,
                     "%s is where clgrade writes a file of its own, so nothing was graded: rename "
                     "that file, and give its new name",
                     path);
}

static bool choose_path(const Batch *batch, const char *option, const char *given,
                        const char *remembered, const char **path, GError **error)
{
    if (given) {
        *path = *given ? file_absolute(given, NULL) : NULL;
    } else if ((*path = remembered)) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return error_set(error, ERROR_USAGE,
                             "%1$s was graded with %2$s, which is gone: give its new place with "
                             "--%3$s, or --%3$s '' for none",
                             batch->options->out, *path, option);
        g_autofree char *shown = text_for_terminal(*path);
        fprintf(stderr, "Using %s as before (--%s '' stops that).\n", shown, option);
    }
    return settings_check_not_output(*path, batch->options->out, error);
}

static bool load_course(Batch *batch, const Index *earlier, GError **error)
{
    const BatchOptions *options = batch->options;
    if (!choose_path(batch, "course", options->course, earlier->course, &batch->index->course,
                     error))
        return false;
    if (batch->index->course)
        batch->course = course_load(batch->index->course, error);
    else if (options->task)
        batch->course = course_of_task(options->task, error);
    else if (!options->source)
        batch->course = course_of_nothing();
    else
        error_set(error, ERROR_USAGE, "say what to grade, with --task NAME or --course FILE");
    const char *language = batch->course ? options->language ?: batch->course->language : NULL;
    return batch->course && (!language || language_select(language, error));
}

/* A roster as the source is remembered too, but not in place of one that was asked for. */
static bool load_roster(Batch *batch, const Index *earlier, GError **error)
{
    const BatchOptions *options = batch->options;
    Index *index = batch->index;
    if (options->roster || !batch->course->roster) {
        const bool takes_source = !options->roster && source_is_roster(options->source) &&
                                  (!earlier->roster || earlier->roster_was_source);
        index->roster_was_source = takes_source || (!options->roster && earlier->roster_was_source);
        if (!choose_path(batch, "roster", takes_source ? options->source : options->roster,
                         earlier->roster, &index->roster, error))
            return false;
    }
    const char *path = index->roster ?: batch->course->roster;
    return !path || (settings_check_not_output(path, options->out, error) &&
                     (batch->roster = roster_load(path, batch->staff, error)));
}

void settings_apply_course(const Batch *batch, FolderTask *task)
{
    const CourseTask *listed = task->course_task =
        course_task_named(batch->course->tasks, task->name);
    if (!listed)
        return;
    task->course = batch->index->course ? FROM_THIS_COURSE : FROM_NO_COURSE;
    task->title = listed->title;
    task->points = listed->points;
    task->counts_latest = listed->counts_latest;
}

static FolderTask *add_task(Batch *batch, const char *name)
{
    FolderTask *task = index_add_task(batch->index, name);
    const FolderTask *earlier = index_task(batch->earlier, name);
    if (earlier && earlier->state != TASK_UNGRADED)
        folder_task_copy(task, task->earlier = earlier);
    task->state = task->earlier ? TASK_CARRIED : TASK_UNGRADED;
    settings_apply_course(batch, task);
    return task;
}

/* One that the course does not list. Only being taken out of the same file drops it: a folder may
 * also gather tasks that each have a course file of their own, or none. */
static void add_unlisted_task(Batch *batch, const FolderTask *earlier, bool is_same_course)
{
    const char *results = file_join(batch->options->out, "results", earlier->name);
    if (earlier->state == TASK_UNGRADED || course_task_named(batch->course->tasks, earlier->name) ||
        index_task(batch->index, earlier->name) || !g_file_test(results, G_FILE_TEST_IS_DIR))
        return;
    FolderTask *task = add_task(batch, earlier->name);
    if (earlier->state == TASK_DROPPED || (is_same_course && task->course == FROM_THIS_COURSE))
        task->state = TASK_DROPPED;
    else if (task->course == FROM_THIS_COURSE)
        task->course = FROM_OTHER_COURSE;
}

static bool list_tasks(Batch *batch, const Index *last, GError **error)
{
    const BatchOptions *options = batch->options;
    FOR_EACH (const FolderTask, earlier, last->tasks)
        add_unlisted_task(batch, earlier, last->course && last->course == batch->index->course);
    const CourseTask *named =
        options->task ? course_task_named(batch->course->tasks, options->task) : NULL;
    g_autoptr(Task) wanted = options->task && !named ? task_load(options->task, NULL) : NULL;
    FOR_EACH (const CourseTask, listed, batch->course->tasks) {
        FolderTask *task = add_task(batch, listed->name);
        const bool is_wanted =
            !options->task || listed == named ||
            (listed->task && !named &&
             g_str_equal(listed->task->name, wanted ? wanted->name : options->task));
        if (options->source && is_wanted) {
            task->state = TASK_GRADED;
            g_ptr_array_add(batch->graded, task);
        }
    }
    if (batch->graded->len > 1 && (options->branch || options->repositories))
        return error_set(error, ERROR_USAGE, "--branch and --repositories need --task");
    return !options->source || batch->graded->len ||
           error_set(error, ERROR_USAGE, "%s has no task %s", batch->index->course, options->task);
}

bool settings_load(Batch *batch, GError **error)
{
    const Index *earlier = batch->earlier ?: &(Index){0};
    return settings_check_not_output(batch->options->source, batch->options->out, error) &&
           load_course(batch, earlier, error) && list_tasks(batch, earlier, error) &&
           load_roster(batch, earlier, error);
}
