/* The libraries are built once for a class. The first project with given libraries and build files
 * is built with all its other sources blank, and the folder that results is kept under a hash of
 * exactly those inputs. Every project with that hash starts from a copy, so none can leave
 * anything there for another. The copy has the first folder's path replaced, in object files too,
 * so that neither CMake nor the compiler runs again: a real project then builds ten times as fast.
 */
#include "record/host_project.h"

#include <stdlib.h>
#include <string.h>

#include "base/bundle.h"
#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/parallel.h"
#include "base/text.h"
#include "sandbox/process.h"
#include "submission/project.h"

#define PROJECT_FOLDER "project"
#define LAYER_FILE "libclgrade-record.so"
#define DRIVER_FILE "libclgrade-opencl.so"
#define RECORDING_FILE "recording"
#define SHELF "libraries"

enum {
    MIN_BUILD_SECONDS = 300
};

#define FILE_WORKER_LIMITS (&(const Limits){30, 2UL << 30, 1})
/* The supervisor applies the limits itself. */
#define SUPERVISOR_LIMITS (&(const Limits){1e7, G_MAXSIZE, 1})

struct HostProject {
    const HostSetup *setup;
    const GPtrArray *files;
    Process *file_worker; /* Confined; its folder holds the project. */
    Process *supervisor;  /* Runs the commands there. */
    char *folder;         /* With links resolved, as tools will spell it. */
    char *start_in;       /* For the program; NULL for the top of the project. */
    bool uses_virtual_gpu;
};

static Message *ask(Process *process, const Message *request, const Limits *limits, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Message *reply = process_call(process, request, limits, &cause);
    if (!reply)
        error_set(error, ERROR_MACHINE, "cannot %s: %s",
                  json_string(request->json, "operation", ""), cause->message);
    return reply;
}

static bool tell_file_worker(HostProject *project, const Message *request, GError **error)
{
    g_autoptr(Message) reply = ask(project->file_worker, request, FILE_WORKER_LIMITS, error);
    return reply != NULL;
}

static bool unpack_helper(HostProject *project, const char *name, GError **error)
{
    const char *path = install_helper_path(name);
    g_autoptr(GBytes) layer = file_read(path, MESSAGE_MAX_BLOB_BYTES, error);
    if (!layer)
        return false;
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    bundle_add(bundle, name, 0700, layer);
    g_autoptr(Message) request = message_new("unpack");
    request->blob = bundle_end(bundle);
    return tell_file_worker(project, request, error);
}

static HostProject *project_new(const HostSetup *setup, const GPtrArray *files, GError **error)
{
    g_autoptr(HostProject) project = g_new(HostProject, 1);
    *project = (HostProject){.setup = setup, .files = files};
    g_autoptr(Message) confine = message_new("confine");
    if (!(project->file_worker = process_spawn(setup->environment, error)) ||
        !(project->supervisor = process_spawn(setup->environment, error)) ||
        (!setup->no_sandbox && !tell_file_worker(project, confine, error)) ||
        !unpack_helper(project, LAYER_FILE, error) || !unpack_helper(project, DRIVER_FILE, error))
        return NULL;
    project->folder = realpath(process_folder(project->file_worker), NULL);
    if (!project->folder || strpbrk(project->folder, ":;$")) {
        error_set(
            error, ERROR_MACHINE,
            "cannot build in %s: set TMPDIR to a folder with no \":\", \";\" or \"$\" in its path",
            process_folder(project->file_worker));
        return NULL;
    }
    return g_steal_pointer(&project);
}

static char *project_root(const HostProject *project)
{
    return g_strconcat(project->folder, "/" PROJECT_FOLDER "/", NULL);
}

static Message *command_new(const HostProject *project, double seconds)
{
    const HostSetup *setup = project->setup;
    Message *request = message_new("supervise");
    json_set_string(request->json, "folder", project->folder);
    json_set_string(request->json, "start_in", PROJECT_FOLDER);
    json_set_string(request->json, "driver_folder", setup->driver_folder);
    json_set_flag(request->json, "unconfined", setup->no_sandbox);
    json_set_number(request->json, "seconds", seconds);
    json_set_number(request->json, "memory_bytes", setup->task->host->memory_bytes);
    cJSON *environment = json_set(request->json, "environment", cJSON_CreateObject());
    /* LD_PRELOAD cannot hold a path with a space in it. */
    const char *libraries = g_environ_getenv(setup->environment, "LD_LIBRARY_PATH");
    json_set_string(environment, "LD_PRELOAD", LAYER_FILE);
    json_set_printf(environment, "LD_LIBRARY_PATH", "%s%s%s", project->folder, libraries ? ":" : "",
                    libraries ?: "");
    json_set_string(environment, "HOME", project->folder);
    json_set_string(environment, "TMPDIR", project->folder);
    json_set_printf(environment, "POCL_CACHE_DIR", "%s/pocl", project->folder);
    return request;
}

static bool run_command(HostProject *project, const Message *request, HostOutcome *outcome,
                        GError **error)
{
    host_outcome_clear(outcome);
    g_autoptr(Message) reply = ask(project->supervisor, request, SUPERVISOR_LIMITS, error);
    if (!reply)
        return false;
    outcome->end =
        (CommandEnd){json_number(reply->json, "ending", 0), json_number(reply->json, "detail", 0)};
    g_autofree char *printed = reply->blob ? text_from_bytes(reply->blob) : g_strdup("");
    g_autofree char *root = project_root(project);
    g_auto(GStrv) parts = g_strsplit(printed, root, -1);
    g_autofree char *relative = g_strjoinv("", parts);
    root[strlen(root) - 1] = '\0';
    g_auto(GStrv) rest = g_strsplit(relative, root, -1);
    outcome->output = g_strjoinv(".", rest);
    return true;
}

static bool run_build(HostProject *project, HostOutcome *outcome, GError **error)
{
    const HostSettings *settings = project->setup->task->host;
    g_autoptr(Message) request = command_new(project, MAX(settings->seconds, MIN_BUILD_SECONDS));
    const char *command[] = {"/bin/sh", "-c", settings->build};
    json_set(request->json, "command", cJSON_CreateStringArray(command, G_N_ELEMENTS(command)));
    json_set_printf(json_get(request->json, "environment"), "CMAKE_BUILD_PARALLEL_LEVEL", "%d",
                    MIN(parallel_cores(), 4));
    return run_command(project, request, outcome, error);
}

static bool is_shared(const HostProject *project, const char *path)
{
    return host_settings_is_library(project->setup->task->host, path) ||
           g_regex_match_simple("(^|/)CMakeLists\\.txt$|\\.cmake$", path, G_REGEX_RAW, 0);
}

typedef enum {
    ALL_FILES,
    SHARED_FILES, /* And the other sources, blank. */
    OWN_FILES,
} Selection;

static GBytes *bundle_files(const HostProject *project, Selection selection)
{
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    g_autoptr(GBytes) blank = g_bytes_new(NULL, 0);
    for (guint i = 0; i < project->files->len; i++) {
        const SourceFile *file = project->files->pdata[i];
        g_autofree char *path = g_build_filename(PROJECT_FOLDER, file->path, NULL);
        /* Trees keep no modes, and any file could be a script. */
        if (selection == ALL_FILES || is_shared(project, file->path) == (selection == SHARED_FILES))
            bundle_add(bundle, path, 0700, file->bytes);
        else if (selection == SHARED_FILES && project_is_source(path))
            bundle_add(bundle, path, 0700, blank);
    }
    return bundle_end(bundle);
}

static bool unpack_files(HostProject *project, Selection selection, GError **error)
{
    g_autoptr(Message) request = message_new("unpack");
    request->blob = bundle_files(project, selection);
    json_set_flag(request->json, "fills_blanks", selection == OWN_FILES);
    return tell_file_worker(project, request, error);
}

/* A snapshot is the folder's path, a NUL and a bundle. It is empty when there is nothing to keep.
 */
static GBytes *make_snapshot(const HostProject *model, HostOutcome *outcome, GError **error)
{
    g_autoptr(HostProject) project = project_new(model->setup, model->files, error);
    if (!project || !unpack_files(project, SHARED_FILES, error) ||
        !run_build(project, outcome, error))
        return NULL;
    g_autoptr(Message) request = message_new("pack");
    json_set_string(request->json, "folder", PROJECT_FOLDER);
    g_autoptr(Message) reply =
        outcome->end.ending == COMMAND_EXITED
            ? process_call(project->file_worker, request, FILE_WORKER_LIMITS, NULL)
            : NULL;
    GByteArray *snapshot = g_byte_array_new();
    if (reply && reply->blob) {
        g_byte_array_append(snapshot, (guint8 *)project->folder, strlen(project->folder) + 1);
        g_byte_array_append(snapshot, g_bytes_get_data(reply->blob, NULL),
                            g_bytes_get_size(reply->blob));
    }
    return g_byte_array_free_to_bytes(snapshot);
}

static GBytes *find_snapshot(const HostProject *project, HostOutcome *outcome, GError **error)
{
    g_autoptr(GBytes) inputs = bundle_files(project, SHARED_FILES);
    g_autoptr(GChecksum) checksum = cache_key_new();
    const size_t circumstances[] = {strlen(project->folder), project->setup->no_sandbox};
    cache_key_add(checksum, circumstances, sizeof circumstances);
    cache_key_add_text(checksum, project->setup->task->host->build);
    cache_key_add(checksum, g_bytes_get_data(inputs, NULL), g_bytes_get_size(inputs));
    const char *key = g_checksum_get_string(checksum);

    static GMutex makers[64];
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED =
        g_mutex_locker_new(&makers[g_str_hash(key) % G_N_ELEMENTS(makers)]);
    GBytes *snapshot = cache_get(SHELF, key);
    if (!snapshot && (snapshot = make_snapshot(project, outcome, error)) &&
        g_bytes_get_size(snapshot))
        cache_put(SHELF, key, g_bytes_get_data(snapshot, NULL), g_bytes_get_size(snapshot));
    return snapshot;
}

/* Returns whether the outcome stands. A failure may be the snapshot's doing, but a build from
 * nothing has more to do, so it would only run out of time again. */
static bool build_on_snapshot(HostProject *project, HostOutcome *outcome)
{
    host_outcome_clear(outcome);
    g_autoptr(GBytes) snapshot = find_snapshot(project, outcome, NULL);
    const size_t header = strlen(project->folder) + 1;
    if (!snapshot || g_bytes_get_size(snapshot) <= header)
        return outcome->end.ending == COMMAND_OVER_TIME;
    g_autofree char *from = g_strndup(g_bytes_get_data(snapshot, NULL), header);
    g_autoptr(Message) request = message_new("unpack");
    json_set_string(request->json, "from", from);
    request->blob = g_bytes_new_from_bytes(snapshot, header, g_bytes_get_size(snapshot) - header);
    return tell_file_worker(project, request, NULL) && unpack_files(project, OWN_FILES, NULL) &&
           run_build(project, outcome, NULL) &&
           (host_outcome_succeeded(outcome) || outcome->end.ending == COMMAND_OVER_TIME);
}

HostProject *host_project_build(const HostSetup *setup, const GPtrArray *files, bool from_nothing,
                                HostOutcome *outcome, GError **error)
{
    g_autoptr(HostProject) project = project_new(setup, files, error);
    if (!project)
        return NULL;
    if (from_nothing)
        return unpack_files(project, ALL_FILES, error) && run_build(project, outcome, error)
                   ? g_steal_pointer(&project)
                   : NULL;
    if (build_on_snapshot(project, outcome))
        return g_steal_pointer(&project);
    g_clear_pointer(&project, host_project_free);
    return host_project_build(setup, files, true, outcome, error);
}

static bool collect(HostProject *project, HostOutcome *outcome, GError **error)
{
    const HostSettings *settings = project->setup->task->host;
    g_autofree char *root = project_root(project);
    g_autoptr(Message) request = message_new("collect");
    json_set_string(request->json, "recording", RECORDING_FILE);
    json_set_string(request->json, "root", root);
    json_set_printf(request->json, "program", "%s%s", root, settings->run->child->valuestring);
    cJSON *own = json_set(request->json, "own_files", cJSON_CreateObject());
    for (guint i = 0; i < project->files->len; i++) {
        const SourceFile *file = project->files->pdata[i];
        if (!host_settings_is_library(settings, file->path))
            cJSON_AddTrueToObject(own, file->path);
    }
    g_autoptr(Message) reply = ask(project->file_worker, request, FILE_WORKER_LIMITS, error);
    if (!reply)
        return false;
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    outcome->recording = recording_parse(reply->blob ?: nothing);
    outcome->places = cJSON_DetachItemFromObjectCaseSensitive(reply->json, "places");
    return true;
}

void host_project_start_in(HostProject *project, const char *folder)
{
    g_free(project->start_in);
    project->start_in = g_build_filename(PROJECT_FOLDER, folder, NULL);
}

void host_project_use_virtual_gpu(HostProject *project, bool uses)
{
    project->uses_virtual_gpu = uses;
}

bool host_project_run(HostProject *project, HostMode mode, HostOutcome *outcome, GError **error)
{
    const HostSettings *settings = project->setup->task->host;
    g_autoptr(Message) request = command_new(project, settings->seconds);
    json_set_copy(request->json, "command", settings->run);
    if (project->start_in) {
        g_autofree char *root = project_root(project);
        g_autofree char *program = g_strconcat(root, settings->run->child->valuestring, NULL);
        cJSON_ReplaceItemInArray(json_get(request->json, "command"), 0,
                                 cJSON_CreateString(program));
        json_set_string(request->json, "start_in", project->start_in);
    }
    json_set_flag(request->json, "uses_gpu",
                  project->setup->uses_gpu && !project->uses_virtual_gpu);
    cJSON *environment = json_get(request->json, "environment");
    json_set_string(environment, "OPENCL_LAYERS", LAYER_FILE);
    if (project->uses_virtual_gpu)
        json_set_string(environment, "OCL_ICD_VENDORS", DRIVER_FILE);
    json_set_printf(environment, RECORD_FILE_VARIABLE, "%s/" RECORDING_FILE, project->folder);
    if (mode == HOST_PLAINLY_AS_GPU)
        json_set_string(environment, RECORD_POSE_VARIABLE, "1");
    if (mode != HOST_QUICKLY)
        json_set_string(environment, RECORD_PLAIN_VARIABLE, "1");
    /* Huge pages make gigabytes of vectors quick to touch, and to fork for a probe. */
    json_set_string(environment, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    return run_command(project, request, outcome, error) && collect(project, outcome, error);
}

bool host_setup_can_record(const HostSetup *setup, GError **error)
{
    const char *layer = install_helper_path(LAYER_FILE);
    g_auto(GStrv) environment = g_strdupv(setup->environment);
    environment = g_environ_setenv(environment, "OPENCL_LAYERS", layer, TRUE);
    environment = g_environ_setenv(environment, RECORD_FILE_VARIABLE, RECORDING_FILE, TRUE);
    environment = g_environ_setenv(environment, RECORD_PLAIN_VARIABLE, "1", TRUE);
    g_autoptr(Process) worker = process_spawn(environment, error);
    g_autoptr(Message) request = message_new("describe");
    g_autoptr(Message) reply = worker ? ask(worker, request, LIMITS_TRUSTED, error) : NULL;
    if (!reply)
        return false;
    g_autofree char *recording = g_build_filename(process_folder(worker), RECORDING_FILE, NULL);
    return g_file_test(recording, G_FILE_TEST_EXISTS) ||
           error_set(
               error, ERROR_MACHINE,
               "this machine's libOpenCL.so ignores OPENCL_LAYERS, so calls cannot be "
               "recorded. Install ocl-icd-libopencl1 2.3 or later, ahead of any other loader");
}

bool host_outcome_succeeded(const HostOutcome *outcome)
{
    return outcome->end.ending == COMMAND_EXITED && outcome->end.detail == 0;
}

void host_outcome_clear(HostOutcome *outcome)
{
    g_free(outcome->output);
    recording_free(outcome->recording);
    cJSON_Delete(outcome->places);
    *outcome = (HostOutcome){0};
}

void host_project_free(HostProject *project)
{
    g_clear_pointer(&project->supervisor, process_free);
    g_clear_pointer(&project->file_worker, process_free);
    g_free(project->start_in);
    free(project->folder);
    g_free(project);
}
