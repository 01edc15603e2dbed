#include "batch/sources.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/class_fit.h"
#include "batch/source_pulls.h"
#include "batch/source_roster.h"
#include "batch/source_uploads.h"
#include "submission/archive.h"
#include "submission/repo.h"
#include "submission/url.h"

enum {
    MAX_ID_BYTES = 200
};

static char *as_file_name(const char *id)
{
    g_autofree char *printable = text_printable(id);
    char *name =
        g_strdelimit(text_shorten(*printable ? printable : "_", MAX_ID_BYTES), "/\\\n\t", '_');
    if (*name == '.')
        *name = '_';
    return name;
}

/* An id names a file, so it must be fit for that and differ from the task's other ids. */
static void name_handins(const FolderTask *task)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    FOR_EACH (Handin, handin, task->handins) {
        Submission *submission = handin->submission;
        g_autofree char *name = as_file_name(submission->id);
        const char *id = text_intern(name);
        for (int earlier = 1; earlier;) {
            earlier = GPOINTER_TO_INT(g_hash_table_lookup(uses, id));
            g_hash_table_insert(uses, (char *)id, GINT_TO_POINTER(earlier + 1));
            id = earlier ? text_intern_printf("%s-%d", id, earlier + 1) : id;
        }
        handin->origin.id = submission->id = id;
        handin->origin.commit = submission->commit;
        handin->origin.sha256 = submission->sha256;
    }
}

static void add_starter(FolderTask *task, GBytes *bytes)
{
    g_ptr_array_add(task->starters, (char *)text_keep(text_to_base64(bytes)));
}

static void list_starters(FolderTask *task)
{
    const Task *definition = task->course_task->task;
    g_ptr_array_set_size(task->starters, 0);
    g_autoptr(GPtrArray) starters = task_starters(definition);
    FOR_EACH (GBytes, starter, starters)
        add_starter(task, starter);
    /* The obvious answer says as little about copying as the starter does. */
    g_autoptr(GBytes) plain =
        file_read(file_join(definition->reference_folder, "plain.cl"), SOURCE_MAX_BYTES, NULL);
    if (plain)
        add_starter(task, plain);
    FOR_EACH (const SourceFile, file, task->starter ? task->starter->files : NULL)
        add_starter(task, file->bytes);
}

static bool read_by_kind(Batch *batch, GError **error)
{
    const BatchOptions *options = batch->options;
    const char *source = options->source;
    if (!url_is_url(source) && !g_file_test(source, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_USAGE, "%s does not exist", source);
    bool is_course_repository = repo_is_at(source);
    if (is_course_repository && !source_read_pulls(batch, &is_course_repository, error))
        return false;
    if (is_course_repository)
        return true;
    if (options->pull_requests)
        return error_set(error, ERROR_USAGE, "--pr needs a course repository as the source");
    if (g_file_test(source, G_FILE_TEST_IS_DIR) || archive_has_suffix(source))
        return source_read_uploads(batch, error);
    if (source_is_roster(source))
        return source_read_roster(batch, error);
    return error_set(error, ERROR_USAGE,
                     "%s is not a repository, a folder, a .zip or a roster saved as .csv (clgrade "
                     "check grades one file)",
                     source);
}

/* A folder called "repo" or ".git" says less than the one that holds it. */
static const char *title_of_path(const char *path)
{
    static const char *const generic[] = {"repo", "repo.git", "repository", ".git", NULL};
    const char *name = file_base_name(path);
    return g_strv_contains(generic, name) ? title_of_path(file_folder(path)) : name;
}

bool sources_read(Batch *batch, GError **error)
{
    const char *source = batch->options->source;
    const char *place = file_absolute(source, NULL);
    batch->index->title =
        text_intern(url_is_url(source) ? url_without_credentials(source) : title_of_path(place));
    if (!read_by_kind(batch, error))
        return false;
    FOR_EACH (FolderTask, task, batch->graded) {
        task->source = text_hash(place);
        task->is_partial = batch->options->pull_requests != NULL;
        task->hides_teammates = batch->hides_teammates;
        name_handins(task);
        if (!task->course_task->task)
            continue;
        list_starters(task);
        class_fit_check(batch, task);
    }
    return true;
}
