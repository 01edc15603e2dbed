#include "submission/project.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "submission/launch_file.h"

/* A class is held in memory at once, and most of every project is the same libraries. */
static GBytes *share_bytes(GBytes *taken)
{
    static GMutex lock;
    static GHashTable *known;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    known = known ?: g_hash_table_new(g_bytes_hash, g_bytes_equal);
    GBytes *same = g_hash_table_lookup(known, taken);
    if (same)
        g_bytes_unref(taken);
    else
        g_hash_table_add(known, same = taken);
    return g_bytes_ref(same);
}

/* Git's id tells a file that is known already, so it is read and held once for the whole class.
 * The file lasts as long as the process. */
static SourceFile *read_shared(Tree *tree, const char *path, size_t max_bytes, GError **error)
{
    static GMutex lock;
    static GHashTable *known;
    g_autofree char *key = g_strconcat(tree_content_id(tree, path), path, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    known = known ?: text_table_new(NULL);
    SourceFile *file = g_hash_table_lookup(known, key);
    if (file)
        return g_bytes_get_size(file->bytes) <= max_bytes
                   ? file
                   : tree_refuse_size(path, max_bytes, error);
    GBytes *bytes = tree_read(tree, path, max_bytes, error);
    if (bytes)
        g_hash_table_insert(known, g_steal_pointer(&key), file = source_file_new(path, bytes));
    return file;
}

static SourceFile *read_file(Tree *tree, const char *path, size_t max_bytes, GError **error)
{
    if (tree_commit(tree))
        return read_shared(tree, path, max_bytes, error);
    GBytes *bytes = tree_read(tree, path, max_bytes, error);
    return bytes ? source_file_new(path, share_bytes(bytes)) : NULL;
}

static const char *hash_project(const GPtrArray *files, Tree *tree)
{
    if (!tree_commit(tree))
        return source_files_hash(files);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const SourceFile, file, files) {
        g_checksum_update(checksum, (const guchar *)tree_content_id(tree, file->path), -1);
        g_checksum_update(checksum, (const guchar *)file->path, (gssize)strlen(file->path) + 1);
    }
    return text_intern(g_checksum_get_string(checksum));
}

bool project_is_source(const char *path)
{
    static const char *const endings[] = {".c",   ".cc", ".cpp", ".cxx", ".h",
                                          ".hpp", ".cl", ".cu",  ".cuh", NULL};
    return g_strv_contains(endings, strrchr(path, '.') ?: "");
}

static bool is_left_out(const char *path, GHashTable *build_folders)
{
    if (path[0] == '.' || strstr(path, "/."))
        return true;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, slash - path);
        if (g_hash_table_contains(build_folders, folder))
            return true;
    }
    return g_str_equal(path, "CMakeCache.txt");
}

/* Or a film, a scene or a report. */
static bool is_picture(const char *path)
{
    return text_has_match(path, "(?i)\\.(png|jpe?g|gif|bmp|tiff?|webp|heic|svg|p[bgp]m|tga|exr|hdr|"
                                "mp4|mov|avi|mkv|webm|ply|obj|pdf|docx|pptx)$");
}

static bool add_file(GPtrArray *files, Tree *tree, const char *path, size_t *room, GError **error)
{
    g_autoptr(GError) cause = NULL;
    SourceFile *file = files->len < PROJECT_MAX_FILES ? read_file(tree, path, *room, &cause) : NULL;
    if (cause && !error_is(cause, ERROR_LIMIT))
        return error_set(error, error_is(cause, ERROR_UNUSABLE) ? ERROR_UNUSABLE : ERROR_MACHINE,
                         "%s", cause->message);
    if (!file)
        return error_set(error, ERROR_LIMIT, "the project is larger than %d MiB or %d files",
                         PROJECT_MAX_BYTES >> 20, PROJECT_MAX_FILES);
    *room -= g_bytes_get_size(file->bytes);
    g_ptr_array_add(files, file);
    return true;
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp((*(SourceFile *const *)a)->path, (*(SourceFile *const *)b)->path);
}

GPtrArray *project_read(Tree *tree, GError **error)
{
    const GPtrArray *paths = tree_paths(tree, error);
    if (!paths)
        return NULL;
    g_autoptr(GHashTable) build_folders = text_table_new(NULL);
    g_hash_table_add(build_folders, g_strdup("build"));
    FOR_EACH (const char, path, paths)
        if (g_str_has_suffix(path, "/CMakeCache.txt"))
            g_hash_table_add(build_folders, g_path_get_dirname(path));

    g_autoptr(GPtrArray) files =
        g_ptr_array_new_with_free_func(tree_commit(tree) ? NULL : source_file_free);
    size_t room = PROJECT_MAX_BYTES;
    FOR_EACH (const char, path, paths)
        if (!is_left_out(path, build_folders) && !is_picture(path) &&
            !add_file(files, tree, path, &room, error))
            return NULL;
    /* A program that needs one of these says so, and then gets no score rather than 0. */
    FOR_EACH (const char, path, paths)
        if (!is_left_out(path, build_folders) && is_picture(path))
            add_file(files, tree, path, &room, NULL);
    g_ptr_array_sort(files, compare_paths);
    return g_steal_pointer(&files);
}

Tree *project_unwrap(Tree *tree, const Submission *submission, const char *kernel_path)
{
    const SourceFile *kernel = submission->files->len ? submission->files->pdata[0] : NULL;
    g_autofree char *ending = g_strconcat("/", kernel_path, NULL);
    /* A repository's comments must keep its paths. */
    if (!kernel || !submission->project || tree_commit(tree) ||
        !g_str_has_suffix(kernel->path, ending))
        return NULL;
    const size_t length = strlen(kernel->path) - strlen(kernel_path);
    g_autoptr(GHashTable) paths = text_table_new(g_free);
    FOR_EACH (const SourceFile, file, submission->project) {
        const char *path = file->path;
        if (strncmp(path, kernel->path, length) == 0)
            g_hash_table_insert(paths, g_strdup(path + length), g_strdup(path));
        else if (project_is_source(path))
            return NULL;
        if (g_str_equal(path, "CMakeLists.txt"))
            return NULL;
    }
    return tree_view(tree, paths, NULL);
}

/* Reading a file line by line, or turning it into a header, changes how it ends. */
static size_t without_ending(const char *text, size_t size)
{
    while (size > 0 && (g_ascii_isspace(text[size - 1]) || !text[size - 1]))
        size--;
    return size;
}

static const char *find_source(const GPtrArray *files, const char *source)
{
    const size_t length = without_ending(source, strlen(source));
    FOR_EACH (const SourceFile, file, length ? files : NULL) {
        size_t size;
        const char *text = g_bytes_get_data(file->bytes, &size);
        if (without_ending(text, size) == length && memcmp(text, source, length) == 0)
            return file->path;
    }
    return NULL;
}

bool project_is_same_program(const ProgramOrigin *one, const ProgramOrigin *other)
{
    return g_strcmp0(one->path, other->path) == 0 && g_strcmp0(one->source, other->source) == 0 &&
           g_strcmp0(one->macros, other->macros) == 0;
}

ProgramOrigins project_find_programs(const Submission *submission, const ProgramOrigins *sources)
{
    ProgramOrigins programs = {0};
    FOR_ITEMS (given, *sources) {
        const char *path = find_source(submission->files, given->source)
                               ?: find_source(submission->project, given->source);
        *LIST_ADD(programs) = (ProgramOrigin){g_strdup(path), path ? NULL : g_strdup(given->source),
                                              g_strdup(given->macros)};
    }
    return programs;
}

void project_clear_programs(ProgramOrigins *programs)
{
    FOR_ITEMS (program, *programs) {
        g_free(program->path);
        g_free(program->source);
        g_free(program->macros);
    }
    g_free(programs->items);
    *programs = (ProgramOrigins){0};
}

typedef struct {
    const Submission *whole;
    Submission *kernels;
} MarkedFiles;

/* A marker names a file by where it was built, so the longest ending that is in the project counts.
 */
static const SourceFile *find_marked_file(const char *marked, void *context,
                                          GError **error G_GNUC_UNUSED)
{
    const MarkedFiles *files = context;
    g_autofree char *whole_path = g_canonicalize_filename(marked, "/");
    for (const char *path = whole_path; (path = strchr(path, '/'));) {
        const SourceFile *file = submission_file(files->whole, ++path);
        if (file && !submission_file(files->kernels, path))
            g_ptr_array_add(files->kernels->files, source_file_new(path, g_bytes_ref(file->bytes)));
        if (file)
            return submission_file(files->kernels, path);
    }
    return NULL;
}

static void finish_units(const Submission *whole, Submission *kernels,
                         const ProgramOrigins *programs)
{
    for (guint i = 0;
         kernels->state == SUBMISSION_READY && i < MIN(kernels->units->len, programs->count); i++) {
        Unit *unit = kernels->units->pdata[i];
        if (programs->items[i].source)
            unit_follow_markers(unit, find_marked_file, &(MarkedFiles){whole, kernels});
        unit_prepend(unit, programs->items[i].macros ?: "");
    }
    /* Comments with no line of their own go to the first file. */
    guint index;
    if (kernels->units->len &&
        g_ptr_array_find(kernels->files, ((Unit *)kernels->units->pdata[0])->file, &index))
        g_ptr_array_insert(kernels->files, 0, g_ptr_array_steal_index(kernels->files, index));
}

Submission *project_kernels(const Submission *submission, const ProgramOrigins *programs)
{
    g_autoptr(Tree) tree = tree_new_in_memory();
    FOR_EACH (const SourceFile, file, submission->project) {
        /* The recording says what to launch. */
        if (!g_str_has_suffix(file->path, "launch.c") && !launch_file_is_named_so(file->path))
            tree_put(tree, file->path, g_bytes_ref(file->bytes), NULL);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    FOR_ITEMS (program, *programs) {
        const char *source = program->source;
        const char *path =
            source ? text_intern_printf(PROJECT_NO_FILE "%u.cl", paths->len) : program->path;
        if (source)
            tree_put(tree, path, g_bytes_new_take(g_strdup(source), strlen(source)), NULL);
        g_ptr_array_add(paths, (char *)path);
    }
    Submission *kernels =
        submission_from_tree(submission->id, tree, (const char *const *)paths->pdata);
    finish_units(submission, kernels, programs);
    return kernels;
}

static bool has_host_code(const GPtrArray *files)
{
    FOR_EACH (const SourceFile, file, files)
        if (project_is_source(file->path) && !g_str_has_suffix(file->path, ".cl"))
            return true;
    return false;
}

void submission_add_project(Submission *submission, Tree *tree)
{
    if (submission->state != SUBMISSION_READY && submission->state != SUBMISSION_MISSING &&
        submission->state != SUBMISSION_AMBIGUOUS)
        return;
    g_autoptr(GError) error = NULL;
    submission->project = project_read(tree, &error);
    if (submission->project && !has_host_code(submission->project)) {
        g_clear_pointer(&submission->project, g_ptr_array_unref);
        return;
    }
    if (!submission->project) {
        submission_set_problem(submission, error);
        return;
    }
    submission->links = g_ptr_array_ref((GPtrArray *)tree_links(tree));
    submission->state = SUBMISSION_READY;
    submission->problem = NULL;
    submission->sha256 = hash_project(submission->project, tree);
}
