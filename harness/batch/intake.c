#include "batch/intake.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "course/roster.h"
#include "submission/archive.h"
#include "submission/repo.h"
#include "submission/url.h"

enum {
    MAX_ID_BYTES = 200,
    MAX_NAMES_IN_NOTICE = 20
};

static void handin_free(void *data)
{
    Handin *handin = data;
    submission_free(handin->submission);
    cJSON_Delete(handin->person);
    cJSON_Delete(handin->facts);
    g_free(handin->alias);
    g_free(handin->pushed_to);
    g_free(handin);
}

Intake *intake_new(const BatchOptions *options)
{
    Intake *intake = g_new0(Intake, 1);
    intake->options = options;
    intake->tasks = g_ptr_array_new();
    intake->handins = g_ptr_array_new_with_free_func(handin_free);
    intake->starters = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)submission_free);
    intake->misfits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    intake->has_answers = cJSON_CreateObject();
    intake->unapplied_overrides = cJSON_CreateArray();
    intake->notices = g_ptr_array_new_with_free_func(g_free);
    intake->pulls_read = g_array_new(false, false, sizeof(int));
    intake->staff = g_ptr_array_new_with_free_func(g_free);
    return intake;
}

void intake_free(Intake *intake)
{
    g_ptr_array_unref(intake->tasks);
    g_ptr_array_unref(intake->handins);
    g_hash_table_unref(intake->starters);
    g_hash_table_unref(intake->misfits);
    g_ptr_array_unref(intake->notices);
    cJSON_Delete(intake->unapplied_overrides);
    g_array_unref(intake->pulls_read);
    g_clear_pointer(&intake->github, github_free);
    cJSON_Delete(intake->has_answers);
    cJSON_Delete(intake->roster);
    g_ptr_array_unref(intake->staff);
    g_free(intake->title);
    g_free(intake);
}

bool intake_load_roster(Intake *intake, const char *path, GError **error)
{
    cJSON_Delete(intake->roster);
    intake->roster = roster_load(path, intake->staff, error);
    return intake->roster != NULL;
}

void intake_notice(Intake *intake, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(intake->notices, text_printable(text));
}

void intake_notice_list(Intake *intake, const char *what, const GPtrArray *names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MAX_NAMES_IN_NOTICE); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MAX_NAMES_IN_NOTICE)
        g_string_append_printf(list, " and %u more", names->len - MAX_NAMES_IN_NOTICE);
    if (names->len)
        intake_notice(intake, "%s: %s.", what, list->str);
}

GitHub *intake_github(Intake *intake, GError **error)
{
    return intake->github ? intake->github : (intake->github = github_new(error));
}

Handin *intake_add(Intake *intake, const CourseTask *task, Submission *submission)
{
    Handin *handin = g_new(Handin, 1);
    *handin =
        (Handin){task, submission, .person = cJSON_CreateObject(), .facts = cJSON_CreateObject()};
    if (g_hash_table_contains(intake->misfits, task))
        submission_doubt(submission, "%s", (char *)g_hash_table_lookup(intake->misfits, task));
    g_ptr_array_add(intake->handins, handin);
    return handin;
}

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
static void settle_ids(Intake *intake)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < intake->handins->len; i++) {
        const Handin *handin = intake->handins->pdata[i];
        char *id = as_file_name(handin->submission->id);
        for (int earlier = 1; earlier;) {
            char *key = g_strconcat(handin->task->task->name, "/", id, NULL);
            earlier = GPOINTER_TO_INT(g_hash_table_lookup(uses, key));
            g_hash_table_replace(uses, key, GINT_TO_POINTER(earlier + 1));
            if (earlier) {
                g_autofree char *taken = id;
                id = g_strdup_printf("%s-%d", taken, earlier + 1);
            }
        }
        g_free(handin->submission->id);
        handin->submission->id = id;
    }
}

bool intake_is_roster(const char *source)
{
    return source && g_file_test(source, G_FILE_TEST_EXISTS) &&
           !g_file_test(source, G_FILE_TEST_IS_DIR) &&
           g_regex_match_simple("\\.(csv|tsv|txt)$", source, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool gather_from_kind(Intake *intake, GError **error)
{
    const BatchOptions *options = intake->options;
    const char *source = options->source;
    if (!url_is_url(source) && !g_file_test(source, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_USAGE, "%s does not exist", source);
    bool is_course_repository = repo_is_at(source);
    if (is_course_repository && !intake_pulls(intake, &is_course_repository, error))
        return false;
    if (is_course_repository)
        return true;
    if (options->pull_requests)
        return error_set(error, ERROR_USAGE, "--pr needs a course repository as the source");
    if (g_file_test(source, G_FILE_TEST_IS_DIR) || archive_has_suffix(source))
        return intake_uploads(intake, error);
    if (intake_is_roster(source))
        return intake_roster(intake, error);
    return error_set(error, ERROR_USAGE,
                     "%s is not a repository, a folder, a .zip or a roster saved as .csv (clgrade "
                     "check grades one file)",
                     source);
}

/* A folder called "repo" or ".git" says less than the one that holds it. */
static char *title_of_path(const char *source)
{
    static const char *const generic[] = {"repo", "repo.git", "repository", ".git", NULL};
    g_autofree char *absolute = g_canonicalize_filename(source, NULL);
    g_autofree char *name = g_path_get_basename(absolute), *parent = g_path_get_dirname(absolute);
    return g_strv_contains(generic, name) ? title_of_path(parent) : g_steal_pointer(&name);
}

bool intake_gather(Intake *intake, GError **error)
{
    const char *source = intake->options->source;
    intake->title = url_is_url(source) ? url_without_credentials(source) : title_of_path(source);
    if (!gather_from_kind(intake, error))
        return false;
    settle_ids(intake);
    for (guint i = 0; i < intake->tasks->len; i++)
        intake_question_fit(intake, intake->tasks->pdata[i]);
    return true;
}
