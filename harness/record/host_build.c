/* A class's builds start from a base, which is built once and cached under a hash of all its
 * inputs. It is the course's own files. Where a project's libraries or scripts are not the
 * course's, it is those, with the project's build files and its other sources blank. Each build
 * gets a copy, so none can leave anything there for another. */
#include "record/host_build.h"

#include <string.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "record/host_output.h"
#include "record/kept_builds.h"
#include "record/precompiled.h"
#include "record/rebuild_plan.h"
#include "record/toolchain.h"
#include "submission/project.h"

/* Not clgrade's version, so that an upgrade keeps the bases. Change it when they would differ. */
#define FORMAT "built folder 1"
#define COURSE_EXTRA_BYTES ((size_t)8 << 30)

enum {
    MIN_BUILD_SECONDS = 300,
    COURSE_TIME_FACTOR = 10,
    EXTRA_BYTES_STEP = 64 << 20,
    SHELL_NOT_FOUND = 127,
};

typedef struct {
    const HostSetup *setup;
    const GPtrArray *files; /* SourceFile */
    bool is_course;
    const char *key;
    GPtrArray *snapshot;       /* NULL if it could not be made. */
    const char *library_error; /* Why the course's libraries do not compile, or NULL. */
} Base;

typedef bool (*FileTest)(const HostSettings *settings, const char *path);

static bool is_fixed(const HostSettings *settings, const char *path)
{
    return host_settings_is_library(settings, path) || rebuild_is_script(settings, path);
}

static bool have_same(const HostSettings *settings, const GPtrArray *ours, const GPtrArray *theirs,
                      FileTest counts)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const SourceFile, file, ours)
        if (counts(settings, file->path))
            g_hash_table_insert(wanted, (char *)file->path, file->bytes);
    guint found = 0;
    FOR_EACH (const SourceFile, file, theirs) {
        GBytes *bytes = g_hash_table_lookup(wanted, file->path);
        if (bytes ? bytes != file->bytes && !g_bytes_equal(bytes, file->bytes)
                  : counts(settings, file->path))
            return false;
        found += bytes != NULL;
    }
    return found == g_hash_table_size(wanted);
}

bool host_build_same_libraries(const HostSettings *settings, const GPtrArray *ours,
                               const GPtrArray *theirs)
{
    return have_same(settings, ours, theirs, host_settings_is_library);
}

static GPtrArray *blank_sources(const HostSettings *settings, const GPtrArray *files)
{
    GPtrArray *blanked = g_ptr_array_new_with_free_func(source_file_free);
    FOR_EACH (const SourceFile, file, files) {
        if (is_fixed(settings, file->path) || rebuild_is_cmake_file(file->path))
            g_ptr_array_add(blanked, source_file_new(file->path, g_bytes_ref(file->bytes)));
        else if (project_is_source(file->path))
            g_ptr_array_add(blanked, source_file_new(file->path, g_bytes_new_static("", 0)));
    }
    return blanked;
}

static const char *first_command(const HostSettings *settings)
{
    return settings->prepare ?: settings->build;
}

/* A class shares its libraries' bytes, so each is hashed once. */
static const char *hash_once(GBytes *bytes)
{
    static GMutex lock;
    static GHashTable *hashes;
    if (g_bytes_get_size(bytes) == 0)
        return "";
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    hashes = hashes ?: g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(hashes, bytes))
        g_hash_table_insert(hashes, g_bytes_ref(bytes), (char *)text_hash_bytes(bytes));
    return g_hash_table_lookup(hashes, bytes);
}

/* Of the files that pass the test, or of all. Interned. */
static const char *make_key(const Base *base, const char *command, FileTest counts)
{
    const HostSetup *setup = base->setup;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const size_t circumstances[] = {host_project_path_length(), setup->no_sandbox, base->is_course,
                                    counts != NULL};
    cache_key_add_text(key, FORMAT);
    cache_key_add(key, circumstances, sizeof circumstances);
    cache_key_add_text(key, command);
    toolchain_add_to_key(setup->toolchain, key);
    FOR_EACH (const SourceFile, file, base->files) {
        if (!counts || counts(setup->task->host, file->path)) {
            cache_key_add_text(key, file->path);
            cache_key_add_text(key, hash_once(file->bytes));
        }
    }
    return text_intern(g_checksum_get_string(key));
}

static double build_seconds(const HostSettings *settings)
{
    return MAX(settings->seconds, MIN_BUILD_SECONDS);
}

static bool has_exited(const HostOutcome *outcome)
{
    return outcome->end.ending == COMMAND_EXITED && outcome->end.detail != SHELL_NOT_FOUND;
}

/* The project is NULL only after an error. */
static HostProject *prepare_base(const Base *base, const GPtrArray *earlier, HostOutcome *outcome)
{
    const HostSettings *settings = base->setup->task->host;
    bool is_clean = true;
    g_autoptr(GPtrArray) plan = rebuild_plan(earlier, base->files, settings, &is_clean);
    const HostFolder folder = {base->files, plan,
                               .extra_bytes = base->is_course ? COURSE_EXTRA_BYTES : 0};
    g_autoptr(HostProject) project = host_project_new(base->setup, &folder, NULL);
    const HostCommand command = {.text = first_command(settings),
                                 .seconds = build_seconds(settings) *
                                            (base->is_course ? COURSE_TIME_FACTOR : 1),
                                 .keeps_going = true};
    return project && host_project_shell(project, &command, outcome, NULL)
               ? g_steal_pointer(&project)
               : NULL;
}

/* Branches of a course that differ only in their own files and targets have the same one. */
static const char *libraries_key(const Base *base)
{
    g_auto(GStrv) parts = g_strsplit(first_command(base->setup->task->host), "--target", 2);
    return make_key(base, parts[0], is_fixed);
}

/* An error in a header may be the starter's doing, but not one in a library's own source. */
static bool has_broken_libraries(const Base *base, const HostOutcome *outcome)
{
    if (!base->is_course || !has_exited(outcome) || !outcome->end.detail)
        return false;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const SourceFile, file, base->files)
        if (host_settings_is_library(base->setup->task->host, file->path) &&
            g_regex_match_simple("\\.(c|cc|cpp|cxx)$", file->path, G_REGEX_RAW, 0))
            g_hash_table_add(sources, (char *)file->path);
    return host_output_has_compile_error(outcome->output, sources);
}

static GPtrArray *make_base(const Base *base, HostOutcome *outcome)
{
    const char *shared_key = base->is_course ? libraries_key(base) : NULL;
    g_autoptr(GPtrArray) sibling = shared_key ? snapshot_load(shared_key) : NULL;
    g_autoptr(HostProject) project = sibling ? prepare_base(base, sibling, outcome) : NULL;
    if (!project || !host_outcome_succeeded(outcome)) {
        g_clear_pointer(&project, host_project_free);
        project = prepare_base(base, NULL, outcome);
    }
    if (project && has_broken_libraries(base, outcome))
        return NULL;
    GPtrArray *snapshot = project && has_exited(outcome) ? host_project_snapshot(project) : NULL;
    /* A starter need not compile, but what the machine lacks today it may have tomorrow. */
    if (!snapshot ||
        (!host_outcome_succeeded(outcome) && (host_output_lacks_tool(outcome->output) ||
                                              strstr(outcome->output, "No space left on device"))))
        return snapshot;
    const bool is_shared =
        shared_key && !sibling && rebuild_is_portable(snapshot, base->setup->task->host);
    snapshot_save(snapshot, (const char *[]){base->key, is_shared ? shared_key : NULL, NULL});
    return snapshot;
}

/* The outcome is that of making it, if it was made now. */
static void find_base(Base *base, HostOutcome *outcome)
{
    base->key = make_key(base, first_command(base->setup->task->host), NULL);
    static GMutex makers[64];
    static GData *failures, *library_errors;
    const GQuark name = g_quark_from_static_string(base->key);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED =
        g_mutex_locker_new(&makers[g_str_hash(base->key) % G_N_ELEMENTS(makers)]);
    if ((base->snapshot = kept_builds_find(base->key)))
        return;
    /* A base that cannot be made is not tried again for every student. */
    if ((base->library_error = g_datalist_id_get_data(&library_errors, name)) ||
        g_datalist_id_get_data(&failures, name))
        return;
    if ((base->snapshot = snapshot_load(base->key) ?: make_base(base, outcome))) {
        kept_builds_add(base->key, base->snapshot, NULL);
    } else if (has_broken_libraries(base, outcome)) {
        base->library_error = host_output_first_error(outcome->output);
        g_datalist_id_set_data(&library_errors, name, (char *)base->library_error);
    } else if (outcome->end.ending > COMMAND_NOT_FOUND) {
        g_datalist_id_set_data(&failures, name, &failures);
    }
}

/* `prepare` may fail on a program that this task does not grade, so only `build` decides. */
static bool run_commands(HostProject *project, const HostSettings *settings, bool is_clean,
                         HostOutcome *outcome, GError **error)
{
    const HostCommand prepare = {settings->prepare, build_seconds(settings), .keeps_going = true};
    const HostCommand build = {.text = settings->build, .seconds = build_seconds(settings)};
    if (!is_clean || !settings->prepare)
        return host_project_shell(project, &build, outcome, error);
    if (!host_project_shell(project, &prepare, outcome, error))
        return false;
    if (!has_exited(outcome))
        return true;
    g_autofree char *earlier = host_outcome_succeeded(outcome) ? NULL : g_strdup(outcome->output);
    if (!host_project_shell(project, &build, outcome, error))
        return false;
    if (earlier && !host_outcome_succeeded(outcome) &&
        !host_output_has_compile_error(outcome->output, NULL)) {
        g_autofree char *later = outcome->output;
        outcome->output = g_strconcat(earlier, later, NULL);
    }
    return true;
}

static HostProject *build_on(const Base *base, const GPtrArray *earlier, const GPtrArray *files,
                             bool *is_clean, HostOutcome *outcome, GError **error)
{
    const HostSettings *settings = base->setup->task->host;
    g_autoptr(GPtrArray) plan = rebuild_plan(earlier, files, settings, is_clean);
    /* The course's libraries, and a program linked with them, do not count against the student. */
    const size_t extra_bytes = base->setup->course ? 2 * snapshot_bytes(base->snapshot) /
                                                         EXTRA_BYTES_STEP * EXTRA_BYTES_STEP
                                                   : 0;
    HostFolder folder = {files, plan, .extra_bytes = extra_bytes};
    if (base->is_course && !*is_clean)
        precompiled_offer(base->setup, base->snapshot, &folder);
    g_autoptr(GPtrArray) headers G_GNUC_UNUSED = folder.headers;
    g_autoptr(HostProject) project = host_project_new(base->setup, &folder, error);
    return project && run_commands(project, settings, *is_clean, outcome, error)
               ? g_steal_pointer(&project)
               : NULL;
}

/* A failure may be the earlier build's doing. One with more to do would only run out of time. */
static bool is_final(const HostOutcome *outcome)
{
    return host_outcome_succeeded(outcome) || outcome->end.ending == COMMAND_OVER_TIME;
}

/* Whether the course's own files pass a clean build, which clears the base of any failure. */
static bool is_sound(const Base *base)
{
    static GMutex lock;
    static GHashTable *known;
    if (!base->is_course)
        return false;
    const char *key = text_intern_printf("%s %s", base->key, base->setup->task->host->build);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    known = known ?: g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(known, key)) {
        g_auto(HostOutcome) outcome = {0};
        g_autoptr(HostProject) project =
            build_on(base, base->snapshot, base->files, &(bool){true}, &outcome, NULL);
        g_hash_table_insert(known, (char *)key,
                            GINT_TO_POINTER(project && host_outcome_succeeded(&outcome)));
    }
    return g_hash_table_lookup(known, key);
}

/* NULL when only a build from nothing can tell. */
static HostProject *build_on_base(const Base *base, const GPtrArray *own, const GPtrArray *files,
                                  bool is_clean, HostOutcome *outcome)
{
    g_autoptr(HostProject) project =
        build_on(base, own && !is_clean ? own : base->snapshot, files, &is_clean, outcome, NULL);
    if (project && is_final(outcome))
        return g_steal_pointer(&project);
    if (!is_clean) {
        g_clear_pointer(&project, host_project_free);
        return build_on_base(base, NULL, files, true, outcome);
    }
    return project && (host_output_has_compile_error(outcome->output, NULL) || is_sound(base))
               ? g_steal_pointer(&project)
               : NULL;
}

/* Before the program has run, and without it, since it is linked again anyway. */
static void keep_own_build(const Base *base, const char *key, const HostProject *project)
{
    g_autoptr(GPtrArray) snapshot = host_project_snapshot(project);
    for (guint i = 0; snapshot && i < snapshot->len; i++)
        if (rebuild_is_program(base->setup->task->host, snapshot->pdata[i]))
            g_ptr_array_remove_index(snapshot, i);
    if (snapshot)
        kept_builds_add(key, snapshot, base->snapshot);
}

HostProject *host_project_build(const HostSetup *setup, const GPtrArray *files, const char *sha256,
                                bool is_clean, HostOutcome *outcome, GError **error)
{
    const HostSettings *settings = setup->task->host;
    const bool is_course = host_build_has_host_code(settings, setup->course) &&
                           have_same(settings, setup->course, files, is_fixed);
    g_autoptr(GPtrArray) blanked = is_course ? NULL : blank_sources(settings, files);
    Base base = {.setup = setup, .files = blanked ?: setup->course, .is_course = is_course};
    host_outcome_clear(outcome);
    find_base(&base, outcome);
    if (base.library_error)
        return error_set_null(error, ERROR_MACHINE,
                              "the course's own libraries do not compile here: %s",
                              base.library_error);
    g_autoptr(GPtrArray) snapshot = base.snapshot;
    if (!snapshot && !is_course && outcome->end.ending == COMMAND_OVER_TIME) {
        g_autoptr(GPtrArray) nothing = snapshot_new();
        return host_project_new(setup, &(HostFolder){files, .snapshot = nothing}, error);
    }
    g_autofree char *own_key = sha256 ? g_strconcat(base.key, sha256, NULL) : NULL;
    g_autoptr(GPtrArray) own = own_key ? kept_builds_find(own_key) : NULL;
    HostProject *project = snapshot ? build_on_base(&base, own, files, is_clean, outcome) : NULL;
    if (!project)
        return build_on(&base, NULL, files, &is_clean, outcome, error);
    if (own_key && host_outcome_succeeded(outcome))
        keep_own_build(&base, own_key, project);
    return project;
}

HostProject *host_build_from_nothing(const HostSetup *setup, const GPtrArray *files,
                                     HostOutcome *outcome, GError **error)
{
    return build_on(&(Base){.setup = setup}, NULL, files, &(bool){true}, outcome, error);
}

bool host_build_has_host_code(const HostSettings *settings, const GPtrArray *files)
{
    FOR_EACH (const SourceFile, file, files)
        if (project_is_source(file->path) && !g_str_has_suffix(file->path, ".cl") &&
            !host_settings_is_library(settings, file->path))
            return true;
    return false;
}

const char *host_build_find_changed(const HostSettings *settings, const GPtrArray *starter,
                                    const GPtrArray *files, const char *pattern)
{
    g_autoptr(GHashTable) originals = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const SourceFile, file, starter)
        g_hash_table_insert(originals, file->path, file->bytes);
    FOR_EACH (const SourceFile, file, files) {
        const GBytes *original = g_hash_table_lookup(originals, file->path);
        if (!(original && g_bytes_equal(original, file->bytes)) &&
            !host_settings_is_library(settings, file->path) && text_has_match(file->path, pattern))
            return file->path;
    }
    return NULL;
}
