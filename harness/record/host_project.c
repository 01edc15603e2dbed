#include "record/host_project.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utime.h>

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/parallel.h"
#include "base/text.h"
#include "record/host_output.h"
#include "record/snapshot.h"
#include "record/toolchain.h"
#include "sandbox/process.h"
#include "submission/project.h"

#define LAYER_FILE "libclgrade-record.so"
#define DRIVER_FILE "libclgrade-opencl.so"
#define CUDA_FILE "libcuda.so" /* The name that programs ask dlopen for. */
#define NVCC_FILE "nvcc"
#define NVCC_NOTE_FILE "nvcc_note.cuh"
#define RECORDING_FILE "recording"
#define REPLACEMENTS_FILE "replacements"
#define LOADER_FOLDER "loader"
#define SCRIPT_FOLDER "compiler"
#define HEADERS_FOLDER "headers"

#define FILE_WORKER_LIMITS (&(const Limits){30, 2UL << 30, 1})
/* The supervisor applies the limits itself. */
#define SUPERVISOR_LIMITS (&(const Limits){1e7, G_MAXSIZE, 1})

struct HostProject {
    const HostSetup *setup;
    const GPtrArray *files;
    GPtrArray *written; /* The snapshot that it started as. */
    size_t extra_bytes;
    const HostProject *maker; /* Of its precompiled headers; NULL if it has none. */
    Process *file_worker;     /* Confined; its folder holds the project. */
    Process *supervisor;      /* Runs the commands there. */
    char *folder;             /* With links resolved, as tools will spell it. */
    char *start_in;           /* For the program; NULL for the top of the project. */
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

static char *project_root(const HostProject *project)
{
    return g_strconcat(project->folder, "/" HOST_PROJECT_FOLDER "/", NULL);
}

static bool copy_helper(const HostProject *project, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(install_helper_path(name), PROCESS_MAX_FILE_BYTES, error);
    if (!bytes)
        return false;
    g_autoptr(GPtrArray) files = snapshot_new();
    snapshot_add_source(files, name, bytes, SNAPSHOT_NEWEST);
    return snapshot_write(files, project->folder, project->folder, error);
}

/* Every CUDA file depends on the note, so it must be older than anything that was built before. */
static bool copy_cuda_helpers(const HostProject *project, GError **error)
{
    g_autofree char *note = g_build_filename(project->folder, NVCC_NOTE_FILE, NULL);
    return toolchain_check_nvcc(project->setup->toolchain, error) &&
           copy_helper(project, CUDA_FILE, error) && copy_helper(project, NVCC_FILE, error) &&
           copy_helper(project, NVCC_NOTE_FILE, error) &&
           (utime(note, &(struct utimbuf){1, 1}) == 0 || error_from_errno(error, "%s", note));
}

static bool is_cuda(const HostProject *project)
{
    return project->setup->task->host->is_cuda;
}

static bool fill_folder(HostProject *project, GPtrArray *headers, GError **error)
{
    project->folder = realpath(process_folder(project->file_worker), NULL);
    if (!project->folder || strpbrk(project->folder, ":;$"))
        return error_set(
            error, ERROR_MACHINE,
            "cannot build in %s: set TMPDIR to a folder with no \":\", \";\" or \"$\" in its path",
            process_folder(project->file_worker));
    g_autofree char *loader = g_build_filename(project->folder, LOADER_FOLDER, NULL);
    if (*project->setup->toolchain)
        toolchain_link_loader(loader);
    g_autofree char *root = project_root(project);
    g_autofree char *script = g_build_filename(project->folder, SCRIPT_FOLDER, NULL);
    /* The script comes last, since it leaves alone any source that is newer than its files. */
    return copy_helper(project, LAYER_FILE, error) && copy_helper(project, DRIVER_FILE, error) &&
           (!is_cuda(project) || copy_cuda_helpers(project, error)) &&
           snapshot_write(project->written, project->folder, root, error) &&
           (!headers || snapshot_write(headers, project->folder, script, error));
}

HostProject *host_project_new(const HostSetup *setup, const HostFolder *folder, GError **error)
{
    g_autoptr(HostProject) project = g_new(HostProject, 1);
    *project = (HostProject){.setup = setup,
                             .files = folder->files,
                             .written = g_ptr_array_ref(folder->snapshot),
                             .extra_bytes = folder->extra_bytes,
                             .maker = folder->headers ? folder->maker ?: project : NULL};
    if (!(project->file_worker = process_spawn(setup->environment, error)) ||
        !(project->supervisor = process_spawn(setup->environment, error)) ||
        !fill_folder(project, folder->headers, error))
        return NULL;
    /* This comes last, since it also gives the files to the sandbox's user. */
    g_autoptr(Message) confine = message_new("confine");
    g_autoptr(Message) reply =
        setup->no_sandbox ? NULL : ask(project->file_worker, confine, FILE_WORKER_LIMITS, error);
    return setup->no_sandbox || reply ? g_steal_pointer(&project) : NULL;
}

size_t host_project_path_length(void)
{
    g_autofree char *folder = realpath(g_get_tmp_dir(), NULL);
    return folder ? strlen(folder) : 0;
}

GPtrArray *host_project_snapshot(const HostProject *project)
{
    g_autofree char *root = g_build_filename(project->folder, HOST_PROJECT_FOLDER, NULL);
    return snapshot_read(project->written, project->folder, root,
                         COMMAND_MAX_DISK_BYTES + project->extra_bytes);
}

GPtrArray *host_project_headers(const HostProject *project)
{
    g_autofree char *root = g_build_filename(project->folder, SCRIPT_FOLDER, NULL);
    return snapshot_read(NULL, project->folder, root, COMMAND_MAX_DISK_BYTES);
}

static Message *command_new(const HostProject *project, double seconds)
{
    const HostSetup *setup = project->setup;
    Message *request = message_new("supervise");
    json_set_string(request->json, "folder", project->folder);
    json_set_string(request->json, "start_in", HOST_PROJECT_FOLDER);
    json_set_string(request->json, "driver_folder", setup->driver_folder);
    json_set_flag(request->json, "unconfined", setup->no_sandbox);
    json_set_number(request->json, "seconds", seconds);
    json_set_number(request->json, "memory_bytes", setup->task->host->memory_bytes);
    json_set_number(request->json, "extra_bytes", project->extra_bytes);
    cJSON *readable = json_set(request->json, "toolchain", cJSON_CreateArray());
    for (char **folder = setup->toolchain; *folder; folder++)
        cJSON_AddItemToArray(readable, cJSON_CreateString(*folder));
    cJSON *environment = json_set(request->json, "environment", cJSON_CreateObject());
    /* LD_PRELOAD cannot hold a path with a space in it. */
    const char *libraries = g_environ_getenv(setup->environment, "LD_LIBRARY_PATH");
    json_set_string(environment, "LD_PRELOAD", LAYER_FILE);
    json_set_printf(environment, "LD_LIBRARY_PATH", "%s%s%s:%s/" LOADER_FOLDER, project->folder,
                    libraries ? ":" : "", libraries ?: "", project->folder);
    json_set_printf(environment, RECORD_ROOT_VARIABLE, "%s/" HOST_PROJECT_FOLDER "/",
                    project->folder);
    json_set_string(environment, "HOME", project->folder);
    /* Some libraries read only TMP, and otherwise use /tmp, which the sandbox hides. */
    json_set_string(environment, "TMP", project->folder);
    json_set_string(environment, "TMPDIR", project->folder);
    json_set_printf(environment, "POCL_CACHE_DIR", "%s/pocl", project->folder);
    return request;
}

static void drop_root(GString *output, const HostProject *project)
{
    g_autofree char *root = project_root(project);
    g_auto(GStrv) parts = g_strsplit(output->str, root, -1);
    g_autofree char *relative = g_strjoinv("", parts);
    root[strlen(root) - 1] = '\0';
    g_auto(GStrv) rest = g_strsplit(relative, root, -1);
    g_autofree char *dotted = g_strjoinv(".", rest);
    g_string_assign(output, dotted);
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
    GString *output = g_string_new(printed);
    drop_root(output, project);
    /* A precompiled header names its files as they were where it was made. */
    if (project->maker)
        drop_root(output, project->maker);
    outcome->output = g_string_free(output, false);
    return true;
}

bool host_project_shell(HostProject *project, const HostCommand *command, HostOutcome *outcome,
                        GError **error)
{
    g_autoptr(Message) request = command_new(project, command->seconds);
    const char *words[] = {"/bin/sh", "-c", command->text};
    json_set(request->json, "command", cJSON_CreateStringArray(words, G_N_ELEMENTS(words)));
    json_set_number(request->json, "file_bytes", COMMAND_MAX_DISK_BYTES + project->extra_bytes);
    cJSON *environment = json_get(request->json, "environment");
    json_set_printf(environment, "CMAKE_BUILD_PARALLEL_LEVEL", "%d", MIN(parallel_cores(), 4));
    if (command->keeps_going)
        json_set_string(environment, "MAKEFLAGS", "k");
    toolchain_set_variables(project->setup->toolchain, environment);
    if (project->maker) {
        g_autofree char *headers = g_build_filename(project->maker->folder, HEADERS_FOLDER, NULL);
        cJSON_AddItemToArray(json_get(request->json, "toolchain"), cJSON_CreateString(headers));
        json_set_string(environment, "CLGRADE_HEADERS", headers);
        json_set_printf(environment, "COMPILER_PATH", "%s/" SCRIPT_FOLDER, project->folder);
    }
    if (is_cuda(project)) {
        json_set_printf(environment, "PATH", "%s:%s", project->folder,
                        json_string(environment, "PATH", ""));
        json_set_printf(environment, "CUDACXX", "%s/" NVCC_FILE, project->folder);
    }
    if (!run_command(project, request, outcome, error))
        return false;
    g_autofree char *printed = outcome->output;
    outcome->output = host_output_in_usual_form(printed);
    return true;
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
    project->start_in = *folder ? g_build_filename(HOST_PROJECT_FOLDER, folder, NULL) : NULL;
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
    const bool uses_virtual_gpu = project->uses_virtual_gpu || is_cuda(project);
    json_set_flag(request->json, "uses_gpu", project->setup->uses_gpu && !uses_virtual_gpu);
    cJSON *environment = json_get(request->json, "environment");
    const char *layer = is_cuda(project) ? CUDA_FILE : LAYER_FILE;
    json_set_string(environment, "LD_PRELOAD", layer);
    json_set_string(environment, "OPENCL_LAYERS", layer);
    if (uses_virtual_gpu)
        json_set_string(environment, "OCL_ICD_VENDORS", DRIVER_FILE);
    json_set_printf(environment, RECORD_FILE_VARIABLE, "%s/" RECORDING_FILE, project->folder);
    json_set_printf(environment, RECORD_REPLACE_VARIABLE, "%s/" REPLACEMENTS_FILE, project->folder);
    if (mode == HOST_PLAINLY_AS_GPU)
        json_set_string(environment, RECORD_POSE_VARIABLE, "1");
    if (mode != HOST_QUICKLY)
        json_set_string(environment, RECORD_PLAIN_VARIABLE, "1");
    /* Huge pages make gigabytes of vectors quick to touch, and to fork for a probe. */
    json_set_string(environment, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    return run_command(project, request, outcome, error) && collect(project, outcome, error);
}

bool host_project_run_replacing(HostProject *project, GBytes *replacements, HostOutcome *outcome,
                                GError **error)
{
    g_autofree char *path = g_build_filename(project->folder, REPLACEMENTS_FILE, NULL);
    const bool ran = g_file_set_contents_full(path, g_bytes_get_data(replacements, NULL),
                                              (gssize)g_bytes_get_size(replacements),
                                              G_FILE_SET_CONTENTS_CONSISTENT, 0644, error) &&
                     chmod(path, 0644) == 0 &&
                     host_project_run(project, HOST_PLAINLY, outcome, error);
    unlink(path);
    return ran;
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

const char *host_outcome_cause(const HostOutcome *outcome)
{
    return (outcome->recording ? host_output_last_words : host_output_first_error)(outcome->output);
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
    g_ptr_array_unref(project->written);
    g_free(project->start_in);
    free(project->folder);
    g_free(project);
}
