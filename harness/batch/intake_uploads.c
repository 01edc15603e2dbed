#include "batch/intake.h"

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "batch/collect.h"
#include "batch/students.h"
#include "batch/teams.h"
#include "submission/uploads.h"
#include "task/starter.h"

/* A name identifies a student only when nobody else in the export has it. */
static GHashTable *ids_by_name(const GPtrArray *uploads)
{
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < uploads->len; i++) {
        const Upload *upload = uploads->pdata[i];
        char *name = text_fold(upload->name ? upload->name : "");
        const char *earlier = g_hash_table_lookup(ids, name);
        g_hash_table_replace(ids, name,
                             !earlier || g_str_equal(earlier, upload->id) ? upload->id : "");
    }
    return ids;
}

static Submission *collect(const Intake *intake, const CourseTask *task, const Uploads *uploads,
                           const Upload *upload, const char *id)
{
    const Work work = {.tree = upload->tree, .cause = upload->cause};
    Submission *submission = collect_submission(id, intake->course, task, &work);
    if (upload->other_version)
        submission_doubt(
            submission,
            _("`%s` was checked, but the answer may be in %s. Hand in one version only."),
            upload->entry, upload->other_version);
    if (uploads->ownerless_launches->len && upload->is_loose && !upload->name &&
        !submission->launch && !starter_is_untouched(task->task, submission))
        submission_doubt(submission,
                         _("This was checked without `%s`, which names no student. If it belongs "
                           "here, name it `%s.launch.c`."),
                         (char *)uploads->ownerless_launches->pdata[0], upload->id);
    return submission;
}

static void add_for_member(Intake *intake, const CourseTask *task, const Uploads *uploads,
                           const Upload *upload, const cJSON *member)
{
    const char *student = json_string(member, "id", "");
    g_autofree char *id = g_strjoin("-", upload->id, student, NULL);
    Handin *handin = intake_add(intake, task, collect(intake, task, uploads, upload, id));
    handin->alias = g_strdup(student);
    json_set_string(handin->person, "id", student);
}

static void add_upload(Intake *intake, const CourseTask *task, const Uploads *uploads,
                       const Upload *upload, GHashTable *ids)
{
    Handin *handin = intake_add(intake, task, collect(intake, task, uploads, upload, upload->id));
    json_set_string(handin->person, "id", upload->id);
    json_set_string(handin->person, "name", upload->name);
    json_set_string(handin->person, "lms_id", upload->lms_id);
    g_autofree char *name = upload->name ? text_fold(upload->name) : NULL;
    if (!name)
        handin->alias = g_strdup(upload->id);
    else if (!g_str_equal(g_hash_table_lookup(ids, name), upload->id))
        return;
    else if (upload->lms_id)
        handin->alias = g_steal_pointer(&name);
    else
        json_set_string(handin->person, "moodle_name", upload->name);
}

/* Whatever is named for a student on the roster is that student's, though it be a link or a PDF. */
static GPtrArray *admit_named_files(const Intake *intake, Uploads *uploads)
{
    g_autoptr(Students) students = students_new(intake->roster);
    g_autoptr(GHashTable) senders = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < uploads->list->len; i++)
        g_hash_table_add(senders,
                         students_find(students, ((Upload *)uploads->list->pdata[i])->id, NULL));
    GPtrArray *others = g_ptr_array_new();
    for (guint i = 0; i < uploads->skipped->len;) {
        Upload *upload = uploads->skipped->pdata[i];
        const cJSON *student = students_find(students, upload->id, NULL);
        if (student && !g_hash_table_contains(senders, student)) {
            g_ptr_array_add(uploads->list, g_ptr_array_steal_index(uploads->skipped, i));
        } else {
            g_ptr_array_add(others, upload->entry);
            i++;
        }
    }
    return others;
}

static void write_notices(Intake *intake, const Uploads *uploads)
{
    intake_notice_list(intake,
                       "Not used, as they are not named STUDENT.launch.c for a loose kernel",
                       uploads->ownerless_launches);
    if (intake->hides_teammates)
        intake_notice(intake,
                      "These look like groups' submissions. To give every member the grade, "
                      "put Canvas's group names in the roster's \"group\" column.");
    if (uploads->escaped_count)
        intake_notice(intake,
                      "Names that are not UTF-8, and so are spelt with %%XX: %d. Unpack the zip on "
                      "the computer that made it, and grade the folder.",
                      uploads->escaped_count);
    if (uploads->unsafe_count)
        intake_notice(intake,
                      "Entries skipped for a path that is unreadable or leaves the archive: %d.",
                      uploads->unsafe_count);
}

bool intake_uploads(Intake *intake, GError **error)
{
    const char *source = intake->options->source;
    const CourseTask *first = intake->tasks->pdata[0];
    g_autoptr(Uploads) uploads = uploads_open(source, first->paths[0], intake->options->out, error);
    if (!uploads)
        return false;
    if (uploads->list->len == 0)
        return error_set(
            error, ERROR_USAGE,
            "%s holds no submissions: expected a .cl file, folder or zip for each student", source);
    g_autoptr(GPtrArray) skipped = admit_named_files(intake, uploads);
    g_autoptr(Teams) teams = teams_new(intake->roster, uploads->list);
    intake->hides_teammates = teams_hide_members(teams, uploads->list);
    g_autoptr(GHashTable) ids = ids_by_name(uploads->list);
    g_autoptr(GPtrArray) marked_late = g_ptr_array_new();
    for (guint u = 0; u < uploads->list->len; u++) {
        const Upload *upload = uploads->list->pdata[u];
        if ((upload->is_loose || upload->name) && intake->tasks->len > 1)
            return error_set(error, ERROR_USAGE,
                             "say with --task which task the files in %s are for", source);
        const GPtrArray *members = teams_members(teams, upload);
        for (guint m = 0; members && m < members->len; m++)
            add_for_member(intake, first, uploads, upload, members->pdata[m]);
        for (guint t = 0; !members && t < intake->tasks->len; t++)
            add_upload(intake, intake->tasks->pdata[t], uploads, upload, ids);
        if (upload->marked_late)
            g_ptr_array_add(marked_late, upload->id);
    }
    intake_notice_list(intake, "Skipped, as they are not submissions", skipped);
    intake_notice_list(intake, "Canvas marks these late, but its export does not say how late",
                       marked_late);
    write_notices(intake, uploads);
    return true;
}
