#include "authoring/scaffold.h"

#include "base/error.h"
#include "base/install.h"
#include "base/language.h"
#include "base/list.h"
#include "submission/submission.h"

static const char placeholder[] = "TASK_NAME";

static GPtrArray *read_folder(const char *folder, GError **error)
{
    g_autoptr(Tree) tree = tree_open_folder(folder, error);
    const GPtrArray *paths = tree ? tree_paths(tree, error) : NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    FOR_EACH (const char, path, paths) {
        GBytes *bytes = tree_read(tree, path, SOURCE_MAX_BYTES, error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(files, source_file_new(path, bytes));
    }
    return paths ? g_steal_pointer(&files) : NULL;
}

static GString *with_name(GString *text, const char *name)
{
    g_string_replace(text, placeholder, name, 0);
    return text;
}

GPtrArray *scaffold_task(const char *name, GError **error)
{
    GPtrArray *files = task_check_name(name, error)
                           ? read_folder(install_data_path("task-template"), error)
                           : NULL;
    FOR_EACH (SourceFile, file, files) {
        g_autofree char *path = file->path;
        g_autoptr(GBytes) bytes = file->bytes;
        file->path = g_string_free(with_name(g_string_new(path), name), false);
        file->bytes = g_string_free_to_bytes(with_name(
            g_string_new_len(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)), name));
    }
    return files;
}

GPtrArray *scaffold_starter(const Task *task, bool in_cuda, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return read_folder(task_starter_folder(task, in_cuda), &cause)
               ?: error_set_null(error, ERROR_USAGE, "task %s has no %sstarter to give: %s",
                                 task->name, in_cuda ? "CUDA " : "", cause->message);
}

char *scaffold_statement(const Task *task)
{
    const char *const languages[] = {language_current(), "en"};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autofree char *path = g_strdup_printf("%s/statement.%s.md", task->folder, languages[i]);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
