#include "task/answer_survey.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/archive.h"
#include "submission/copy_name.h"
#include "submission/tokens.h"
#include "task/interface.h"
#include "task/starter.h"

enum {
    MAX_FILES_READ = 100, /* Of kernel files, and again of others. */
    MAX_ADDRESS_BYTES = 2048,
};

typedef struct {
    const AnswerSearch *search;
    const Submission *named;
    bool named_is_work, takes_cuda;
    Survey survey;
    GArray *wanted;       /* KernelHead: the task's, and those of named. */
    GHashTable *codes;    /* Of named and of the answers so far. */
    GHashTable *included; /* The paths that other kernel files include. */
    GHashTable *left_out; /* Folders. */
    int kernels_read, others_read;
} Surveyor;

static bool text_matches(GBytes *bytes, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_bytes_get_size(bytes) && g_regex_match_full(regex, g_bytes_get_data(bytes, NULL),
                                                         g_bytes_get_size(bytes), 0, 0, NULL, NULL);
}

bool survey_is_only_an_address(GBytes *bytes)
{
    return g_bytes_get_size(bytes) <= MAX_ADDRESS_BYTES &&
           text_matches(
               bytes, "^version https://git-lfs|^\\s*(https?://\\S+|(?!//)[\\w./-]+\\.c[lu])\\s*$");
}

bool survey_is_for_other_task(const AnswerSearch *search, const char *path)
{
    for (char **other = search->other_paths; other && *other; other++)
        if (copy_name_is_kernels(path, *other))
            return true;
    return false;
}

bool survey_is_unchanged(const AnswerSearch *search, const char *path, GBytes *bytes)
{
    g_autoptr(GBytes) before =
        search->start ? tree_read(search->start, path, g_bytes_get_size(bytes), NULL) : NULL;
    return before && g_bytes_equal(before, bytes);
}

static bool is_left_out(const Surveyor *surveyor, const char *path)
{
    if (path[0] == '.' || strstr(path, "/."))
        return true;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(path, slash - path);
        if (g_str_equal(path_file_name(folder), "build") ||
            g_hash_table_contains(surveyor->left_out, folder))
            return true;
    }
    return false;
}

/* A task's folder holds the instructor's answers. */
static void find_folders_to_leave_out(Surveyor *surveyor, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i], *name = path_file_name(path);
        if (g_str_equal(name, "CMakeCache.txt") || g_str_equal(name, "task.json") ||
            g_str_equal(name, "reference.c"))
            g_hash_table_add(surveyor->left_out, g_path_get_dirname(path));
        if (g_str_equal(path, "task.json"))
            g_hash_table_add(surveyor->left_out, g_strdup("examples"));
    }
}

static char *code_of_unit(const Unit *unit)
{
    return tokens_code(unit->text->str, unit->text->len, true);
}

static void sort_kernel_file(Surveyor *surveyor, char *path)
{
    const AnswerSearch *search = surveyor->search;
    Survey *survey = &surveyor->survey;
    g_autoptr(Submission) file =
        submission_from_tree("", search->tree, (const char *const[]){path, NULL});
    if (file->units->len == 0) {
        g_ptr_array_add(survey->unreadable, path);
        return;
    }
    for (guint i = 1; i < file->files->len; i++)
        g_hash_table_add(surveyor->included, g_strdup(((SourceFile *)file->files->pdata[i])->path));
    if (starter_is_untouched(search->task, file)) {
        survey->starter = strchr(path, '/') ? survey->starter : path;
        return;
    }
    g_autoptr(GArray) kernels = kernels_of_units(file->units);
    const bool is_wanted = kernels_share_a_name(kernels, surveyor->wanted);
    if (survey_is_for_other_task(search, path) ||
        (!is_wanted && interface_is_another_tasks(search->task, file))) {
        survey->has_other_kernels = true;
    } else if (is_wanted || (kernels->len && file->launch && !surveyor->named_is_work)) {
        if (g_hash_table_add(surveyor->codes, code_of_unit(file->units->pdata[0])))
            g_ptr_array_add(survey->answers, path);
    } else if (kernels->len || !strchr(path, '/')) {
        survey->has_other_kernels |= kernels->len > 0;
        g_ptr_array_add(survey->unknown, path);
    }
}

static bool is_named(const char *path, const char *pattern)
{
    return g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

HostProgram survey_host_program(const AnswerSearch *search)
{
    if (search->task->host)
        return HOST_PROGRAM_GRADED;
    g_autoptr(GRegex) source = g_regex_new("^(?!(.*/)?(\\.|build/)).*\\.(cpp|cc|cxx)$",
                                           G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    HostProgram found = HOST_PROGRAM_NONE;
    const GPtrArray *paths = tree_paths(search->tree, NULL);
    FOR_EACH (const char, path, paths) {
        if (g_strcmp0(path, search->task->host_program) == 0)
            return HOST_PROGRAM_GRADED;
        if (!found && g_regex_match(source, path, 0, NULL))
            found = HOST_PROGRAM_UNREAD;
    }
    return found;
}

static bool can_be_graded(const Surveyor *surveyor, const char *path)
{
    return path_is_opencl(path) || (surveyor->takes_cuda && path_is_cuda(path));
}

/* Files with no kernel among them, which are not a repository with its notes and libraries. */
static bool is_loose_upload(const Surveyor *surveyor)
{
    return surveyor->named->files->len == 0 && !tree_commit(surveyor->search->tree);
}

/* Such as a kernel saved as .cpp or pasted into the assignment's text box. Beside a kernel file, a
 * statement or an editor's backup is more likely than an answer. */
static bool is_misnamed_kernel(const Surveyor *surveyor, const char *path, GBytes *bytes)
{
    const char *text = g_bytes_get_data(bytes, NULL);
    const size_t size = g_bytes_get_size(bytes);
    if (!size || (!memmem(text, size, "get_", strlen("get_")) &&
                  !(surveyor->takes_cuda && memmem(text, size, "threadIdx", strlen("threadIdx")))))
        return false;
    if (is_loose_upload(surveyor))
        return text_matches(bytes, "get_(global|local)_id|threadIdx");
    g_autoptr(GArray) kernels = kernels_new();
    kernels_scan(kernels, text, size);
    return kernels_share_a_name(kernels, surveyor->wanted) && kernels_have_statements(kernels) &&
           !is_named(path, "(\\.(md|bak|orig)|~|#)$");
}

static void sort_other_file(Surveyor *surveyor, char *path, GBytes *bytes)
{
    if (is_misnamed_kernel(surveyor, path, bytes))
        g_ptr_array_add(surveyor->survey.misnamed, path);
    else if (!surveyor->named_is_work &&
             (is_named(path, "\\.(url|webloc|lnk|desktop|gdoc)$|(^|_)link\\.html$") ||
              (is_loose_upload(surveyor) && is_named(path, "\\.(html?|txt|md)$") &&
               text_matches(bytes, "https?://"))))
        g_ptr_array_add(surveyor->survey.addresses, path);
}

static void sort_gradable_file(Surveyor *surveyor, char *path, GBytes *bytes, const GError *error)
{
    if (bytes && !survey_is_only_an_address(bytes))
        sort_kernel_file(surveyor, path);
    else
        g_ptr_array_add(error_is(error, ERROR_LIMIT) ? surveyor->survey.unknown
                                                     : surveyor->survey.unreadable,
                        path);
}

static bool is_near_the_kernel(const Submission *named, const char *path)
{
    return named->files->len == 0 || !strchr(path, '/') ||
           path_same_folder(path, ((const SourceFile *)named->files->pdata[0])->path);
}

static void sort_file(Surveyor *surveyor, char *path)
{
    Survey *survey = &surveyor->survey;
    const bool is_archive = archive_has_suffix(path) || path_is_foreign_archive(path);
    const bool is_work = is_archive || path_is_kernel(path);
    /* A program chooses its own kernel files, so only a whole other project can replace it. */
    if (surveyor->named_is_work && surveyor->named->project && (!is_archive || strchr(path, '/')))
        return;
    if ((!is_work && !is_near_the_kernel(surveyor->named, path)) ||
        (surveyor->named_is_work && path_is_kernel(path) && !can_be_graded(surveyor, path)) ||
        is_left_out(surveyor, path) || submission_file(surveyor->named, path) ||
        ++*(is_work ? &surveyor->kernels_read : &surveyor->others_read) > MAX_FILES_READ)
        return;
    const AnswerSearch *search = surveyor->search;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes =
        is_archive && !search->start
            ? NULL
            : tree_read(search->tree, path, is_archive ? ARCHIVE_MAX_INNER_BYTES : SOURCE_MAX_BYTES,
                        &error);
    if (bytes && survey_is_unchanged(search, path, bytes))
        return;
    if (is_archive)
        g_ptr_array_add(archive_has_suffix(path) ? survey->archives : survey->unreadable, path);
    else if (can_be_graded(surveyor, path))
        sort_gradable_file(surveyor, path, bytes, error);
    else if (is_work)
        g_ptr_array_add(survey->other_apis, path);
    else if (bytes)
        sort_other_file(surveyor, path, bytes);
    else if (error_is(error, ERROR_UNUSABLE) && surveyor->named->files->len == 0)
        g_ptr_array_add(survey->unreadable, path);
}

/* A link with another name matters only where there is no kernel file at all. */
static void sort_links(Surveyor *surveyor, const GPtrArray *links)
{
    const AnswerSearch *search = surveyor->search;
    for (guint i = 0; i < MIN(links->len, MAX_FILES_READ); i++) {
        char *path = links->pdata[i];
        if (is_left_out(surveyor, path) || survey_is_for_other_task(search, path) ||
            (surveyor->named->files->len && !can_be_graded(surveyor, path) &&
             !archive_has_suffix(path)))
            continue;
        g_autoptr(GError) before = NULL;
        g_autoptr(GBytes) given = search->start ? tree_read(search->start, path, 0, &before) : NULL;
        if (!error_is(before, ERROR_UNUSABLE))
            g_ptr_array_add(surveyor->survey.unreadable, path);
    }
}

static void drop_included(GPtrArray *paths, GHashTable *included)
{
    for (guint i = paths->len; i-- > 0;)
        if (g_hash_table_contains(included, paths->pdata[i]))
            g_ptr_array_remove_index(paths, i);
}

/* Of answers in both languages, the one in OpenCL is graded. */
static void prefer_opencl(GPtrArray *answers)
{
    bool has_opencl = false;
    FOR_EACH (const char, path, answers)
        has_opencl |= path_is_opencl(path);
    for (guint i = answers->len; has_opencl && i-- > 0;)
        if (path_is_cuda(answers->pdata[i]))
            g_ptr_array_remove_index(answers, i);
}

static bool takes_cuda(const AnswerSearch *search, const Submission *named, bool named_is_work)
{
    if (named_is_work)
        return named->files->len &&
               path_is_cuda(((const SourceFile *)named->files->pdata[0])->path);
    return survey_host_program(search) == HOST_PROGRAM_NONE;
}

static GPtrArray *path_list(void)
{
    return g_ptr_array_new_null_terminated(1, NULL, true);
}

Survey survey_take(const AnswerSearch *search, const Submission *named, bool named_is_work)
{
    g_autoptr(GArray) wanted = interface_kernels(search->task);
    g_autoptr(GHashTable) codes = text_table_new(NULL);
    g_autoptr(GHashTable) included = text_table_new(NULL);
    g_autoptr(GHashTable) left_out = text_table_new(NULL);
    Surveyor surveyor = {
        .search = search,
        .named = named,
        .named_is_work = named_is_work,
        .takes_cuda = takes_cuda(search, named, named_is_work),
        .survey = {path_list(), path_list(), path_list(), path_list(), path_list(), path_list(),
                   path_list(), NULL, false},
        .wanted = wanted,
        .codes = codes,
        .included = included,
        .left_out = left_out,
    };
    const GPtrArray *paths = tree_paths(search->tree, NULL);
    if (!paths)
        return surveyor.survey;
    FOR_EACH (const Unit, unit, named->units) {
        kernels_scan(wanted, unit->text->str, unit->text->len);
        g_hash_table_add(codes, code_of_unit(unit));
    }
    find_folders_to_leave_out(&surveyor, paths);
    for (guint i = 0; i < paths->len; i++)
        sort_file(&surveyor, paths->pdata[i]);
    if (!named->project)
        sort_links(&surveyor, tree_links(search->tree));
    drop_included(surveyor.survey.unknown, included);
    drop_included(surveyor.survey.misnamed, included);
    if (surveyor.survey.answers->len > 1)
        drop_included(surveyor.survey.answers, included);
    prefer_opencl(surveyor.survey.answers);
    return surveyor.survey;
}

void survey_clear(Survey *survey)
{
    GPtrArray *const lists[] = {survey->answers,    survey->unknown,  survey->archives,
                                survey->unreadable, survey->misnamed, survey->addresses,
                                survey->other_apis};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
}
