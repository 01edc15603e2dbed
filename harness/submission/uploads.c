#include "submission/uploads.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/archive.h"
#include "submission/canvas_names.h"
#include "submission/launch_file.h"
#include "submission/path.h"
#include "submission/repo.h"
#include "submission/unit.h"

/* The student's name, a number, and the file's own name. */
#define MOODLE_NAME "^(.+?)_(\\d+)_assignsubmission_[a-z]+_?(.*)$"
#define CANVAS_NAME "^([^/]*?)(?:_LATE|_late)?_(\\d+)_(?:\\d+_|(?=(?:text|link)\\.html$))([^/]+)$"

typedef struct {
    Uploads *uploads;
    Tree *whole;
    const char *folder; /* NULL for an archive. */
    bool takes_any_file, is_from_canvas;
    GHashTable *paths_by_key; /* The table behind each upload's view. */
    GHashTable *shared;       /* Loose headers, for the kernels beside them. */
    GHashTable *launches;     /* Loose launch files: name -> path. */
} Sorter;

static bool is_work(const char *name)
{
    return path_is_kernel(name) || archive_has_suffix(name) || path_is_foreign_archive(name);
}

static void upload_free(void *data)
{
    Upload *upload = data;
    tree_free(upload->tree);
    g_clear_error(&upload->cause);
    g_free(upload);
}

static const char *without_extension(const char *name)
{
    return text_keep(text_replace(name, "\\.(tar\\.gz|c[lu]\\.txt|[^.]*)\\z", ""));
}

/* Windows zips names in a code page. Replacing such bytes would make two students one. */
static void escape_id(Uploads *uploads, Upload *upload)
{
    if (g_utf8_validate(upload->id, -1, NULL))
        return;
    upload->id = text_keep(g_uri_escape_string(upload->id, " ", false));
    upload->name = NULL;
    uploads->escaped_count++;
}

/* Reads a top-level name. Gives the file's own name where an export has put a prefix on it. */
static char *identify(const Sorter *sorter, const char *entry, Upload *upload)
{
    g_auto(GStrv) parts = text_match(entry, MOODLE_NAME);
    if (!parts && sorter->is_from_canvas && (parts = text_match(entry, CANVAS_NAME))) {
        upload->marked_late = g_ascii_strncasecmp(entry + strlen(parts[1]), "_LATE_", 6) == 0;
        upload->lms_id = text_intern(parts[2]);
    }
    if (!parts) {
        upload->id = upload->is_loose ? without_extension(entry) : entry;
        return NULL;
    }
    upload->name = text_intern_path(parts[1]);
    upload->id = text_keep(g_strconcat(parts[1], "_", parts[2], NULL));
    return g_strdup(parts[3]);
}

static void add_to_view(Sorter *sorter, Upload *upload, const char *key, const char *inner_path,
                        const char *path)
{
    GHashTable *paths = g_hash_table_lookup(sorter->paths_by_key, key);
    char *original = g_strdup(inner_path);
    if (paths) {
        upload_free(upload);
    } else {
        paths = text_table_new(g_free);
        g_hash_table_insert(sorter->paths_by_key, g_strdup(key), paths);
        upload->tree = tree_view(sorter->whole, paths,
                                 upload->is_loose && !upload->name ? sorter->shared : NULL);
        g_ptr_array_add(sorter->uploads->list, upload);
    }
    /* Two files of one name must both stay, so that neither is graded by chance. */
    if (g_hash_table_contains(paths, original)) {
        g_autofree char *name = original;
        original = g_strdup_printf("copy-%u/%s", g_hash_table_size(paths), name);
        char *first = NULL;
        g_autofree char *first_key = NULL;
        g_hash_table_steal_extended(paths, name, (void **)&first_key, (void **)&first);
        g_hash_table_insert(paths, g_strconcat("copy/", name, NULL), first);
    }
    g_hash_table_insert(paths, original, g_strdup(path));
}

/* A bare repository, as git clone --mirror makes, has its files only in its commits. */
static void open_folder(Upload *upload, const char *folder)
{
    /* By its name too, which is not the student's to choose: a repository can point at another. */
    const bool is_bare = g_str_has_suffix(upload->id, ".git") && repo_is_bare(folder);
    upload->tree = is_bare ? tree_open_git(folder, NULL, &upload->cause)
                           : tree_open_folder(folder, &upload->cause);
    if (is_bare)
        upload->id = without_extension(upload->id);
}

static void set_aside(Sorter *sorter, Upload *upload, const char *path)
{
    const char *name = upload->entry;
    /* Nothing else is shared, or a compiler's message could show a student the roster. */
    if (g_str_has_suffix(name, ".h") || g_str_has_suffix(name, ".cuh") ||
        launch_file_is_named_so(name)) {
        g_hash_table_insert(launch_file_is_named_so(name) ? sorter->launches : sorter->shared,
                            g_strdup(name), g_strdup(path));
        upload_free(upload);
        return;
    }
    g_autoptr(GHashTable) paths = text_table_new(g_free);
    g_hash_table_insert(paths, g_strdup(name), g_strdup(path));
    upload->tree = tree_view(sorter->whole, paths, NULL);
    g_ptr_array_add(sorter->uploads->skipped, upload);
}

/* name is the path without the folder that an archive wraps everything in. */
static void sort_entry(Sorter *sorter, const char *name, const char *path)
{
    const char *slash = strchr(name, '/');
    const char *entry = text_keep(g_strndup(name, strcspn(name, "/")));
    const char *on_disk = sorter->folder ? file_join(sorter->folder, entry) : NULL;
    struct stat status = {0};
    if (on_disk)
        lstat(on_disk, &status);
    Upload *upload = g_new0(Upload, 1);
    upload->is_loose = !slash && !S_ISDIR(status.st_mode);
    upload->entry = entry;
    g_autofree char *own_name = identify(sorter, entry, upload);
    if (upload->is_loose && !own_name && !sorter->takes_any_file && !is_work(entry) &&
        !S_ISLNK(status.st_mode)) {
        set_aside(sorter, upload, path);
    } else if (S_ISDIR(status.st_mode)) {
        open_folder(upload, on_disk);
        g_ptr_array_add(sorter->uploads->list, upload);
    } else {
        g_autofree char *key = own_name ? g_strconcat("/", upload->id, NULL) : g_strdup(entry);
        add_to_view(sorter, upload, key,
                    slash                   ? slash + 1
                    : own_name && *own_name ? own_name
                                            : entry,
                    path);
    }
}

/* Whether what follows the prefix in each path is one student's work: the kernel is at its place or
 * at the top, and nothing beside it could be another student's. */
static bool is_one_project(const GPtrArray *paths, size_t prefix, const char *kernel)
{
    const char *cuda = path_in_cuda(kernel);
    bool is_at_top = false, is_at_its_place = false, has_other_work = false;
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = (char *)paths->pdata[i] + prefix;
        const bool is_loose = !strchr(path, '/'),
                   is_namesake = path_same_name(path, kernel) || path_same_name(path, cuda);
        if (*path == '.' || g_str_has_prefix(path, "build/"))
            continue;
        if (is_loose && is_namesake)
            is_at_top = true;
        else if (g_str_equal(path, kernel) || g_str_equal(path, cuda))
            is_at_its_place = true;
        else if (is_loose ? is_work(path) : path_same_name(path, kernel))
            return false;
        else
            has_other_work |= is_work(path);
    }
    return is_at_its_place || (is_at_top && !has_other_work);
}

/* The length of the one folder that holds everything, as `zip -r class.zip class` leaves it. */
static size_t wrapper_length(const GPtrArray *paths, const char *kernel)
{
    const char *first = paths->len ? paths->pdata[0] : "";
    const size_t length = strcspn(first, "/") + 1;
    if (!strchr(first, '/') || strncmp(first, paths->pdata[paths->len - 1], length) != 0)
        return 0;
    g_autofree char *folder = g_strndup(first, length - 1);
    const bool is_a_students =
        text_has_match(folder, MOODLE_NAME) || (kernel && is_one_project(paths, length, kernel));
    return is_a_students ? 0 : length;
}

/* A plain name can look like Canvas's by chance, but not most of them. */
static bool is_canvas_export(const GPtrArray *paths, size_t wrapper)
{
    int lead = 0;
    for (guint i = 0; i < paths->len; i++) {
        const char *name = (char *)paths->pdata[i] + wrapper;
        if (*name != '.' && text_has_match(name, CANVAS_NAME))
            lead++;
        else if (*name != '.' && is_work(name))
            lead--;
    }
    return lead > 0;
}

static bool is_same_file(const char *folder, const char *name, const struct stat *other)
{
    struct stat status;
    return stat(file_join(folder, name), &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* The upload whose id is the longest start of the name, up to a separator. */
static Upload *owner_of(GHashTable *by_id, const char *name)
{
    g_autofree char *id = g_ascii_strdown(name, -1);
    for (char *end = id + strlen(id); end > id; end--) {
        if (!strchr("._- ", *end))
            continue;
        *end = '\0';
        if (g_hash_table_contains(by_id, id))
            return g_hash_table_lookup(by_id, id);
    }
    return NULL;
}

static void hand_out_launch_files(Sorter *sorter, GHashTable *by_id)
{
    const GPtrArray *list = sorter->uploads->list;
    GHashTableIter launches;
    g_hash_table_iter_init(&launches, sorter->launches);
    for (void *name, *path; g_hash_table_iter_next(&launches, &name, &path);) {
        const Upload *owner = list->len == 1 ? list->pdata[0] : owner_of(by_id, name);
        GHashTable *paths = owner && path_is_opencl_or_cuda(owner->entry)
                                ? g_hash_table_lookup(sorter->paths_by_key, owner->entry)
                                : NULL;
        if (paths)
            g_hash_table_insert(paths, g_strdup(name), g_strdup(path));
        else
            g_ptr_array_add(sorter->uploads->ownerless_launches, g_strdup(name));
    }
    g_ptr_array_sort(sorter->uploads->ownerless_launches, file_compare_names);
}

/* "ann (1).cl" may be Ann's second try, or a namesake's work, so it keeps a row of its own. */
static void link_versions(const GPtrArray *list, GHashTable *by_id)
{
    static const char mark[] = "( ?\\(\\d+\\)|[ _-]+(final|fixed|new|copy|v\\d+))+$";
    FOR_EACH (const Upload, upload, list) {
        g_autofree char *id = g_ascii_strdown(upload->id, -1);
        g_autofree char *plain = text_replace(id, mark, "");
        Upload *first = plain && !g_str_equal(plain, id) ? g_hash_table_lookup(by_id, plain) : NULL;
        if (first)
            first->other_version = upload->entry;
    }
}

static void relate_uploads(Sorter *sorter)
{
    const GPtrArray *list = sorter->uploads->list;
    g_autoptr(GHashTable) by_id = text_table_new(NULL);
    FOR_EACH (Upload, upload, list) {
        g_autofree char *key = g_strconcat("/", upload->id, NULL);
        GHashTable *paths = g_hash_table_lookup(sorter->paths_by_key, key);
        if (upload->lms_id && paths)
            canvas_names_restore(sorter->whole, paths);
        if (!upload->name)
            g_hash_table_insert(by_id, g_ascii_strdown(upload->id, -1), upload);
    }
    hand_out_launch_files(sorter, by_id);
    link_versions(list, by_id);
}

static void sort_entries(Sorter *sorter, const GPtrArray *paths, const char *kernel,
                         const struct stat *excluded)
{
    g_autoptr(GHashTable) paths_by_key = sorter->paths_by_key =
        text_table_new((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) shared = sorter->shared = text_table_new(g_free);
    g_autoptr(GHashTable) launches = sorter->launches = text_table_new(g_free);
    const size_t wrapper = wrapper_length(paths, kernel);
    sorter->is_from_canvas = is_canvas_export(paths, wrapper);
    for (guint i = 0; i < paths->len; i++) {
        const char *name = (char *)paths->pdata[i] + wrapper;
        if (*name != '.' && !g_str_equal(name, "__MACOSX") &&
            !(sorter->folder && is_same_file(sorter->folder, name, excluded)))
            sort_entry(sorter, name, paths->pdata[i]);
    }
    relate_uploads(sorter);
}

/* The source itself may be one student's project, which then goes by the source's name. */
static bool add_if_one_project(const Sorter *sorter, const char *source, const char *kernel)
{
    const char *cuda = path_in_cuda(kernel);
    g_autoptr(GBytes) at_its_place = tree_read(sorter->whole, kernel, SOURCE_MAX_BYTES, NULL)
                                         ?: tree_read(sorter->whole, cuda, SOURCE_MAX_BYTES, NULL);
    if (!at_its_place || !strchr(kernel, '/') ||
        !is_one_project(tree_paths(sorter->whole, NULL), 0, kernel))
        return false;
    const char *name = file_base_name(file_absolute(source, NULL));
    Upload *upload = g_new0(Upload, 1);
    upload->id = sorter->folder ? name : without_extension(name);
    upload->tree = tree_ref(sorter->whole);
    g_ptr_array_add(sorter->uploads->list, upload);
    return true;
}

Uploads *uploads_open(const char *path, const char *kernel, const char *excluded, GError **error)
{
    g_autoptr(Uploads) uploads = g_new0(Uploads, 1);
    uploads->list = g_ptr_array_new_with_free_func(upload_free);
    uploads->skipped = g_ptr_array_new_with_free_func(upload_free);
    uploads->ownerless_launches = g_ptr_array_new_with_free_func(g_free);
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(GPtrArray) names =
        is_folder ? file_list(path) : g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Tree) whole = is_folder ? tree_open_folder(path, error)
                                      : archive_open(path, names, &uploads->unsafe_count, error);
    if (!whole)
        return NULL;
    struct stat excluded_status = {0};
    stat(excluded, &excluded_status);
    if (is_folder && is_same_file(path, ".", &excluded_status))
        return error_set_null(error, ERROR_USAGE, "the results need a folder other than %s itself",
                              path);
    Sorter sorter = {uploads, whole, .folder = is_folder ? path : NULL, .takes_any_file = !kernel};
    if (!kernel || !add_if_one_project(&sorter, path, kernel))
        sort_entries(&sorter, names, kernel, &excluded_status);
    FOR_EACH (Upload, upload, uploads->list)
        escape_id(uploads, upload);
    return g_steal_pointer(&uploads);
}

void uploads_free(Uploads *uploads)
{
    g_ptr_array_unref(uploads->list);
    g_ptr_array_unref(uploads->skipped);
    g_ptr_array_unref(uploads->ownerless_launches);
    g_free(uploads);
}
