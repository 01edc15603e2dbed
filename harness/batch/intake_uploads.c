#include "batch/intake.h"

#include "base/error.h"
#include "base/text.h"
#include "batch/collect.h"
#include "source/uploads.h"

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

static void add_upload(Intake *intake, const CourseTask *task, const Upload *upload,
                       GHashTable *ids)
{
    const Work work = {.tree = upload->tree, .cause = upload->cause, .upload_for = intake->course};
    Handin *handin = intake_add(intake, task, collect_submission(upload->id, task, &work));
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
    g_autoptr(GHashTable) ids = ids_by_name(uploads->list);
    g_autoptr(GPtrArray) marked_late = g_ptr_array_new();
    for (guint u = 0; u < uploads->list->len; u++) {
        const Upload *upload = uploads->list->pdata[u];
        if ((upload->is_loose || upload->name) && intake->tasks->len > 1)
            return error_set(error, ERROR_USAGE,
                             "say with --task which task the files in %s are for", source);
        for (guint t = 0; t < intake->tasks->len; t++)
            add_upload(intake, intake->tasks->pdata[t], upload, ids);
        if (upload->marked_late)
            g_ptr_array_add(marked_late, upload->id);
    }
    intake_notice_list(intake, "Skipped, as they are not submissions", uploads->skipped);
    intake_notice_list(intake, "Canvas marks these late, but its export does not say how late",
                       marked_late);
    if (uploads->escaped_count)
        intake_notice(intake,
                      "Names that are not UTF-8, and so are spelt with %%XX: %d. Unpack the zip on "
                      "the computer that made it, and grade the folder.",
                      uploads->escaped_count);
    if (uploads->unsafe_count)
        intake_notice(intake,
                      "Entries skipped for a path that is unreadable or leaves the archive: %d.",
                      uploads->unsafe_count);
    return true;
}
