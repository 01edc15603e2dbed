#include "batch/source_uploads.h"

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/collect.h"
#include "batch/teams.h"
#include "submission/uploads.h"
#include "task/starter.h"

/* A name identifies a student only when nobody else in the export has it. */
static GHashTable *ids_by_name(const GPtrArray *uploads)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Upload, upload, uploads) {
        char *name = (char *)text_fold(upload->name ?: "");
        const char *earlier = g_hash_table_lookup(ids, name);
        g_hash_table_replace(
            ids, name, !earlier || g_str_equal(earlier, upload->id) ? (char *)upload->id : "");
    }
    return ids;
}

static Submission *collect(const Batch *batch, const CourseTask *task, const Uploads *uploads,
                           const Upload *upload, const char *id)
{
    const Work work = {.tree = upload->tree, .cause = upload->cause};
    Submission *submission = collect_submission(id, batch->course, task, &work);
    if (upload->other_version)
        submission_doubt(
            submission,
            _("`%s` was checked, but the answer may be in %s. Hand in one version only."),
            upload->entry, upload->other_version);
    if (task->task && uploads->ownerless_launches->len && upload->is_loose && !upload->name &&
        !submission->launch && !starter_is_untouched(task->task, submission))
        submission_doubt(submission,
                         _("This was checked without `%s`, which names no student. If it belongs "
                           "here, name it `%s.launch.c`."),
                         (char *)uploads->ownerless_launches->pdata[0], upload->id);
    return submission;
}

static void add_for_member(Batch *batch, FolderTask *task, const Uploads *uploads,
                           const Upload *upload, const Person *member)
{
    g_autofree char *id = g_strjoin("-", upload->id, member->id, NULL);
    Handin *handin =
        folder_task_add_handin(task, collect(batch, task->course_task, uploads, upload, id));
    handin->alias = handin->person.id = member->id;
}

static void add_upload(Batch *batch, FolderTask *task, const Uploads *uploads, const Upload *upload,
                       GHashTable *ids)
{
    Handin *handin = folder_task_add_handin(
        task, collect(batch, task->course_task, uploads, upload, upload->id));
    handin->person = (Person){text_intern(upload->id), text_intern(upload->name),
                              .lms_id = text_intern(upload->lms_id)};
    const char *name = upload->name ? text_fold(upload->name) : NULL;
    if (!name)
        handin->alias = handin->person.id;
    else if (!g_str_equal(g_hash_table_lookup(ids, name), upload->id))
        return;
    else if (upload->lms_id)
        handin->alias = name;
    else
        handin->person.moodle_name = handin->person.name;
}

/* Whatever is named for a student on the roster is that student's, though it be a link or a PDF. */
static void admit_named_files(Batch *batch, Uploads *uploads)
{
    g_autoptr(Students) students = students_new(batch->roster);
    g_autoptr(GHashTable) senders = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Upload, upload, uploads->list)
        g_hash_table_add(senders, students_find(students, upload->id, NULL));
    for (guint i = 0; i < uploads->skipped->len;) {
        Upload *upload = uploads->skipped->pdata[i];
        const Student *student = students_find(students, upload->id, NULL);
        if (student && !g_hash_table_contains(senders, student)) {
            g_ptr_array_add(uploads->list, g_ptr_array_steal_index(uploads->skipped, i));
        } else {
            batch_notice_item(batch, "Skipped, as they are not submissions", "%s", upload->entry);
            i++;
        }
    }
}

static void write_notices(Batch *batch, const Uploads *uploads)
{
    FOR_EACH (const char, name, uploads->ownerless_launches)
        batch_notice_item(batch,
                          "Not used, as they are not named STUDENT.launch.c for a loose kernel",
                          "%s", name);
    if (batch->hides_teammates)
        batch_notice(batch, "These look like groups' submissions. To give every member the grade, "
                            "put Canvas's group names in the roster's \"group\" column.");
    if (uploads->escaped_count)
        batch_notice(batch,
                     "Names that are not UTF-8, and so are spelt with %%XX: %d. Unpack the zip on "
                     "the computer that made it, and grade the folder.",
                     uploads->escaped_count);
    if (uploads->unsafe_count)
        batch_notice(batch,
                     "Entries skipped for a path that is unreadable or leaves the archive: %d.",
                     uploads->unsafe_count);
}

/* Only a kernel's name can tell its task in a student's folder. */
static bool needs_one_task(const Batch *batch, const Upload *upload)
{
    bool needs_one = upload->is_loose || upload->name;
    FOR_EACH (const FolderTask, task, batch->graded)
        needs_one |=
            !task->course_task->task || course_task_twin(batch->course->tasks, task->course_task);
    return needs_one;
}

bool source_read_uploads(Batch *batch, GError **error)
{
    const char *source = batch->options->source;
    FolderTask *first = batch->graded->pdata[0];
    g_autoptr(Uploads) uploads =
        uploads_open(source, first->course_task->paths[0], batch->options->out, error);
    if (!uploads)
        return false;
    if (uploads->list->len == 0)
        return error_set(
            error, ERROR_USAGE,
            "%s holds no submissions: expected a .cl or .cu file, folder or zip for each student",
            source);
    admit_named_files(batch, uploads);
    g_autoptr(GHashTable) teams = teams_find(batch->roster, uploads->list, &batch->hides_teammates);
    g_autoptr(GHashTable) ids = ids_by_name(uploads->list);
    FOR_EACH (const Upload, upload, uploads->list) {
        if (batch->graded->len > 1 && needs_one_task(batch, upload))
            return error_set(error, ERROR_USAGE,
                             "say with --task which task the files in %s are for", source);
        const GPtrArray *members = g_hash_table_lookup(teams, upload);
        FOR_EACH (const Person, member, members)
            add_for_member(batch, first, uploads, upload, member);
        FOR_EACH (FolderTask, task, members ? NULL : batch->graded)
            add_upload(batch, task, uploads, upload, ids);
        if (upload->marked_late)
            batch_notice_item(batch,
                              "Canvas marks these late, but its export does not say how late", "%s",
                              upload->id);
    }
    write_notices(batch, uploads);
    return true;
}
