#include "batch/state.h"

#include <string.h>

#include "base/text.h"

enum {
    MAX_ITEMS_IN_NOTICE = 20
};

typedef struct {
    const char *text;
    GPtrArray *items;
} Notice;

static void notice_free(void *notice)
{
    g_ptr_array_unref(((Notice *)notice)->items);
    g_free(notice);
}

static Notice *open_notice(Batch *batch, const char *text)
{
    FOR_EACH (Notice, notice, batch->notices)
        if (g_str_equal(notice->text, text))
            return notice;
    Notice *notice = g_new(Notice, 1);
    *notice = (Notice){text_intern(text), g_ptr_array_new_with_free_func(g_free)};
    batch->notices = batch->notices ?: g_ptr_array_new_with_free_func(notice_free);
    g_ptr_array_add(batch->notices, notice);
    return notice;
}

void batch_notice(Batch *batch, const char *format, ...)
{
    g_autofree char *text = TEXT_FROM_ARGUMENTS(format);
    open_notice(batch, text);
}

void batch_notice_item(Batch *batch, const char *heading, const char *format, ...)
{
    g_ptr_array_add(open_notice(batch, heading)->items, TEXT_FROM_ARGUMENTS(format));
}

void batch_skip_task(Batch *batch, FolderTask *task, const char *reason)
{
    batch_notice(batch, "%s is not graded, because %s.", task->name, reason);
    task->state = task->earlier ? TASK_CARRIED : TASK_UNGRADED;
    g_ptr_array_remove(batch->graded, task);
}

GitHub *batch_github(Batch *batch, GError **error)
{
    return batch->github ?: (batch->github = github_new(error));
}

static int compare_items(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The items are sorted, since results come in no fixed order. */
static char *notice_text(const Notice *notice)
{
    if (!notice->items->len)
        return text_printable(notice->text);
    g_ptr_array_sort(notice->items, compare_items);
    g_autofree char *text = g_strdup_printf("%s: %s.", notice->text,
                                            text_list_join(notice->items, MAX_ITEMS_IN_NOTICE));
    return text_printable(text);
}

static bool has_overridden_score(const Index *index, const char *task)
{
    FOR_EACH (const Student, student, index->students)
        if (student_grade(student, task)->is_overridden)
            return true;
    return false;
}

void batch_complete_index(Batch *batch)
{
    Index *index = batch->index;
    FOR_EACH (const Notice, notice, batch->notices) {
        g_autofree char *text = notice_text(notice);
        text_list_add_once(index->notices, text);
    }
    for (guint i = index->tasks->len; i-- > 0;) {
        const FolderTask *task = index->tasks->pdata[i];
        if (task->state == TASK_UNGRADED && !has_overridden_score(index, task->name))
            g_ptr_array_remove_index(index->tasks, i);
    }
    if (batch->students)
        students_sort(batch->students);
}

void batch_clear(Batch *batch)
{
    g_clear_pointer(&batch->fixes, g_ptr_array_unref);
    g_clear_pointer(&batch->github, github_free);
    g_clear_pointer(&batch->notices, g_ptr_array_unref);
    g_clear_pointer(&batch->students, students_free);
    g_clear_pointer(&batch->graded, g_ptr_array_unref);
    g_clear_pointer(&batch->index, index_free);
    g_clear_pointer(&batch->earlier, index_free);
    g_clear_pointer(&batch->staff, g_ptr_array_unref);
    g_clear_pointer(&batch->roster, g_ptr_array_unref);
    g_clear_pointer(&batch->course, course_free);
    g_clear_pointer(&batch->times, times_free);
    g_clear_pointer(&batch->folder, results_free);
}
