#include "submission/edited.h"

#include "base/list.h"

static void copy_files(GPtrArray *to, const GPtrArray *from, const char *path, GBytes *bytes)
{
    FOR_EACH (const SourceFile, file, from) {
        GBytes *content = g_str_equal(file->path, path) ? bytes : file->bytes;
        g_ptr_array_add(to, source_file_new(file->path, g_bytes_ref(content)));
    }
}

static const SourceFile *read_own_file(const char *path, void *submission, GError **error)
{
    return submission_file(submission, path) ?: tree_refuse_missing(path, error);
}

static Unit *paste_again(Submission *edited, const Unit *unit)
{
    const SourceFile *file = submission_file(edited, unit->file->path);
    return file ? unit_new(file, read_own_file, edited, NULL) : NULL;
}

Submission *submission_edited(const Submission *submission, const char *path, GBytes *bytes)
{
    g_autoptr(Submission) edited = submission_new(submission->id);
    edited->has_tree = submission->has_tree;
    edited->doubt = g_strdup(submission->doubt);
    copy_files(edited->files, submission->files, path, bytes);
    if (submission->project) {
        edited->project = g_ptr_array_new_with_free_func(source_file_free);
        copy_files(edited->project, submission->project, path, bytes);
    }
    edited->sha256 = source_files_hash(edited->project ?: edited->files);
    FOR_EACH (const Unit, unit, submission->units) {
        Unit *pasted = paste_again(edited, unit);
        if (!pasted)
            return NULL;
        g_ptr_array_add(edited->units, pasted);
    }
    if (submission->launch && !(edited->launch = paste_again(edited, submission->launch)))
        return NULL;
    return g_steal_pointer(&edited);
}
