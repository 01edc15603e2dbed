#include "submission/submission.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/copy_name.h"
#include "submission/launch_file.h"

enum {
    MAX_TOTAL_BYTES = 4 * SOURCE_MAX_BYTES,
    MAX_NAMESAKES = 5,
    MAX_SEARCHES = 64, /* For renamed includes. Each reads the whole listing. */
};

typedef struct {
    Submission *submission;
    Tree *tree; /* NULL when there is nothing to include. */
    size_t total_bytes;
    const GPtrArray *neighbours; /* Of a single file, whose folder may be too large to list. */
    int searches;
} Gatherer;

SourceFile *source_file_new(const char *path, GBytes *taken_bytes)
{
    SourceFile *file = g_new(SourceFile, 1);
    *file = (SourceFile){g_strdup(path), taken_bytes};
    return file;
}

void source_file_free(void *data)
{
    SourceFile *file = data;
    g_free(file->path);
    g_bytes_unref(file->bytes);
    g_free(file);
}

Submission *submission_new(const char *id)
{
    Submission *submission = g_new0(Submission, 1);
    submission->id = text_intern_path(id);
    submission->files = g_ptr_array_new_with_free_func(source_file_free);
    submission->units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    return submission;
}

void submission_set_problem(Submission *submission, const GError *cause)
{
    const bool needs_a_person = error_is(cause, ERROR_UNUSABLE) || error_is(cause, ERROR_USAGE);
    const SubmissionState state = error_is(cause, ERROR_MISSING) ? SUBMISSION_MISSING
                                  : error_is(cause, ERROR_LIMIT) ? SUBMISSION_OVER_LIMIT
                                  : needs_a_person               ? SUBMISSION_UNUSABLE
                                                                 : SUBMISSION_UNREADABLE;
    submission_restate(submission, state, "%s", cause->message);
}

Submission *submission_from_error(const char *id, const GError *cause)
{
    Submission *submission = submission_new(id);
    submission_set_problem(submission, cause);
    return submission;
}

void submission_restate(Submission *submission, SubmissionState state, const char *format, ...)
{
    submission->state = state;
    submission->problem = text_keep(TEXT_FROM_ARGUMENTS(format));
}

void submission_doubt(Submission *submission, const char *format, ...)
{
    submission->doubt = submission->doubt ?: text_keep(TEXT_FROM_ARGUMENTS(format));
}

const SourceFile *submission_file(const Submission *submission, const char *path)
{
    FOR_EACH (const SourceFile, file, submission->files)
        if (g_strcmp0(file->path, path) == 0)
            return file;
    return NULL;
}

static const SourceFile *add_file(Gatherer *gatherer, const char *path, GBytes *bytes,
                                  GError **error)
{
    gatherer->total_bytes += g_bytes_get_size(bytes);
    if (gatherer->total_bytes > MAX_TOTAL_BYTES)
        return error_set_null(error, ERROR_LIMIT,
                              _("the kernels and their includes are larger than %d MiB"),
                              MAX_TOTAL_BYTES >> 20);
    SourceFile *file = source_file_new(path, g_bytes_ref(bytes));
    g_ptr_array_add(gatherer->submission->files, file);
    return file;
}

/* A checkout's .git/config may hold a token, and compilers quote what they cannot parse. */
static bool is_in_git_folder(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_prefix(lower, ".git/") || strstr(lower, "/.git/");
}

static const SourceFile *read_file(const char *path, Gatherer *gatherer, GError **error)
{
    const SourceFile *known = submission_file(gatherer->submission, path);
    if (known)
        return known;
    if (!gatherer->tree || is_in_git_folder(path))
        return tree_refuse_missing(path, error);
    g_autoptr(GBytes) bytes = tree_read(gatherer->tree, path, SOURCE_MAX_BYTES, error);
    return bytes ? add_file(gatherer, path, bytes, error) : NULL;
}

/* NULL when there is no tree, or it cannot be listed. */
static const GPtrArray *listing_of(const Gatherer *gatherer)
{
    return gatherer->neighbours ?: gatherer->tree ? tree_paths(gatherer->tree, NULL) : NULL;
}

static bool has_copys_name(const char *path, const char *wanted)
{
    return copy_name_matches(path_file_name(path), path_file_name(wanted));
}

/* The first few, borrowed. */
static GPtrArray *paths_like(const GPtrArray *paths, const char *wanted,
                             bool (*matches)(const char *path, const char *wanted))
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; paths && i < paths->len && found->len < MAX_NAMESAKES; i++)
        if (matches(paths->pdata[i], wanted))
            g_ptr_array_add(found, paths->pdata[i]);
    return found;
}

static const SourceFile *read_renamed(Gatherer *gatherer, const char *path, GError **error)
{
    const bool may_search = gatherer->searches++ < MAX_SEARCHES;
    g_autoptr(GPtrArray) copies =
        paths_like(may_search ? listing_of(gatherer) : NULL, path, copy_name_matches);
    if (copies->len > 1)
        submission_doubt(gatherer->submission,
                         _("Any of %s may be meant by `%s`. Keep one, under that name."),
                         text_list_join(copies, MAX_NAMESAKES), path);
    if (copies->len != 1)
        return tree_refuse_missing(path, error);
    g_autoptr(GBytes) bytes = tree_read(gatherer->tree, copies->pdata[0], SOURCE_MAX_BYTES, error);
    return bytes ? add_file(gatherer, path, bytes, error) : NULL;
}

/* An include may sit in a dead #if, so one that cannot be used only raises a doubt. */
static const SourceFile *read_include(const char *path, void *context, GError **error)
{
    Gatherer *gatherer = context;
    GError *cause = NULL;
    const SourceFile *file = read_file(path, gatherer, &cause);
    if (error_is(cause, ERROR_MISSING) && !is_in_git_folder(path)) {
        g_clear_error(&cause);
        file = read_renamed(gatherer, path, &cause);
    }
    if (cause && error_is(cause, ERROR_UNUSABLE)) {
        submission_doubt(gatherer->submission, _("%s. Hand in the file itself."), cause->message);
        cause->code = ERROR_MISSING;
    }
    return error_pass(error, &cause) ? file : NULL;
}

static bool add_unit(Gatherer *gatherer, const SourceFile *file, GError **error)
{
    Unit *unit = file ? unit_new(file, read_include, gatherer, error) : NULL;
    if (unit)
        g_ptr_array_add(gatherer->submission->units, unit);
    return unit;
}

static bool add_launch(Gatherer *gatherer, GError **error)
{
    Submission *submission = gatherer->submission;
    if (!gatherer->tree)
        return true;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    const LaunchChoice choice = launch_file_choose(gatherer->tree, listing_of(gatherer) ?: none,
                                                   submission->units, gatherer->neighbours != NULL);
    if (!choice.path)
        return true;
    if (choice.unsure)
        submission_doubt(submission,
                         _("The launch was taken from `%s`, but it is not clear what was meant "
                           "(%s). Keep one launch file, as `launch.c` beside the kernel."),
                         choice.path, choice.unsure);
    const SourceFile *file = read_file(choice.path, gatherer, error);
    return file && (submission->launch = unit_new(file, read_include, gatherer, error));
}

const char *source_files_hash(const GPtrArray *files)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const SourceFile, file, files) {
        const size_t size = g_bytes_get_size(file->bytes);
        g_autofree char *label = g_strdup_printf("%s %zu\n", file->path, size);
        if (files->len > 1)
            g_checksum_update(checksum, (const guchar *)label, -1);
        g_checksum_update(checksum, g_bytes_get_data(file->bytes, NULL), size);
    }
    return text_intern(g_checksum_get_string(checksum));
}

/* Takes the error that gathering the kernels ended with, if any. */
static Submission *finish(Gatherer *gatherer, GError *error)
{
    Submission *submission = gatherer->submission;
    if (submission->state == SUBMISSION_READY && (error || !add_launch(gatherer, &error)))
        submission_set_problem(submission, error);
    g_clear_error(&error);
    if (submission->files->len)
        submission->sha256 = source_files_hash(submission->files);
    return submission;
}

/* The file at that path, or else the only one of its name, or else the only copy of that. */
static const SourceFile *find_kernel(Gatherer *gatherer, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const SourceFile *file = read_file(path, gatherer, &cause);
    if (file)
        return file;
    const GPtrArray *all = NULL;
    if (error_is(cause, ERROR_MISSING) && !(all = tree_paths(gatherer->tree, error)))
        return NULL;
    g_autoptr(GPtrArray) namesakes = paths_like(all, path, path_same_name);
    g_autoptr(GPtrArray) found =
        namesakes->len ? g_ptr_array_ref(namesakes) : paths_like(all, path, has_copys_name);
    if (found->len == 1)
        return read_file(found->pdata[0], gatherer, error);
    if (found->len > 1 && !gatherer->submission->problem)
        submission_restate(gatherer->submission, SUBMISSION_AMBIGUOUS, "%s",
                           text_list_join(found, MAX_NAMESAKES));
    return error_pass_null(error, &cause);
}

Submission *submission_from_tree(const char *id, Tree *tree, const char *const *paths)
{
    Gatherer gatherer = {.submission = submission_new(id), .tree = tree};
    gatherer.submission->has_tree = true;
    gatherer.submission->commit = tree_commit(tree);
    g_autoptr(GError) missing = NULL;
    for (; *paths; paths++) {
        GError *error = NULL;
        if (add_unit(&gatherer, find_kernel(&gatherer, *paths, &error), &error))
            continue;
        if (!error_is(error, ERROR_MISSING))
            return finish(&gatherer, error);
        /* One file may hold all the kernels. */
        g_propagate_error(missing ? NULL : &missing, error);
    }
    return finish(&gatherer, gatherer.submission->units->len ? NULL : g_steal_pointer(&missing));
}

static Submission *gather_one(const char *id, Tree *tree, const GPtrArray *neighbours,
                              const char *path, GBytes *bytes)
{
    Gatherer gatherer = {.submission = submission_new(id), .tree = tree, .neighbours = neighbours};
    GError *error = NULL;
    add_unit(&gatherer, add_file(&gatherer, path, bytes, &error), &error);
    return finish(&gatherer, error);
}

Submission *submission_from_bytes(const char *id, const char *name, GBytes *bytes)
{
    return gather_one(id, NULL, NULL, name, bytes);
}

const char *submission_repository_of(const char *file, const char *const *paths)
{
    const char *full = file_absolute(file, NULL);
    for (; *paths; paths++)
        if (g_str_has_suffix(full, text_keep(g_strconcat("/", *paths, NULL))))
            return text_keep(g_strndup(full, strlen(full) - strlen(*paths)));
    return NULL;
}

Submission *submission_from_file(const char *id, const char *file, const char *const *paths)
{
    const char *full = file_absolute(file, NULL);
    g_autofree char *folder = g_strndup(full, path_file_name(full) - full);
    const char *root = submission_repository_of(file, paths) ?: folder;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = file_read(file, SOURCE_MAX_BYTES, &error);
    if (!bytes)
        return submission_from_error(id, error);
    g_autoptr(Tree) tree = tree_open_folder(root, NULL);
    g_autoptr(GPtrArray) neighbours = file_list(folder);
    for (guint i = 0; i < neighbours->len; i++) {
        g_autofree char *name = neighbours->pdata[i];
        neighbours->pdata[i] = g_strconcat(folder + strlen(root), name, NULL);
    }
    return gather_one(id, tree, neighbours, full + strlen(root), bytes);
}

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

Unit *submission_paste(Submission *submission, const SourceFile *file)
{
    return file ? unit_new(file, read_own_file, submission, NULL) : NULL;
}

Submission *submission_edited(const Submission *submission, const char *path, GBytes *bytes)
{
    g_autoptr(Submission) edited = submission_new(submission->id);
    edited->has_tree = submission->has_tree;
    edited->doubt = submission->doubt;
    copy_files(edited->files, submission->files, path, bytes);
    if (submission->project) {
        edited->project = g_ptr_array_new_with_free_func(source_file_free);
        copy_files(edited->project, submission->project, path, bytes);
    }
    edited->sha256 = source_files_hash(edited->project ?: edited->files);
    FOR_EACH (const Unit, unit, submission->units) {
        Unit *pasted = submission_paste(edited, submission_file(edited, unit->file->path));
        if (!pasted)
            return NULL;
        g_ptr_array_add(edited->units, pasted);
    }
    const Unit *launch = submission->launch;
    edited->launch =
        launch ? submission_paste(edited, submission_file(edited, launch->file->path)) : NULL;
    return edited->launch || !launch ? g_steal_pointer(&edited) : NULL;
}

void submission_free(Submission *submission)
{
    g_clear_pointer(&submission->launch, unit_free);
    g_clear_pointer(&submission->project, g_ptr_array_unref);
    g_clear_pointer(&submission->links, g_ptr_array_unref);
    g_ptr_array_unref(submission->units);
    g_ptr_array_unref(submission->files);
    g_free(submission->options);
    g_free(submission);
}
