/* host_project.h: a student's project in the sandbox: commands, and runs under the recording layer.
 * Functions fail only for a fault of the machine's or ours. They may be called from many threads.
 */
#pragma once

#include "base/json.h"
#include "record/recording.h"
#include "sandbox/supervisor.h"
#include "task/host_settings.h"
#include "task/reference.h"

/* In the folder that commands may write, which is their HOME. */
#define HOST_PROJECT_FOLDER "project"

typedef struct Precompiled Precompiled;

typedef struct {
    const Task *task;
    const Reference *reference;
    clg_shape timed_shape;
    GStrv environment; /* For workers. */
    char *driver_folder;
    bool uses_gpu, no_sandbox;
    const char *secret;       /* From which seeds follow. */
    const GPtrArray *course;  /* SourceFile; NULL if the task names none. */
    GStrv toolchain;          /* See toolchain_open. */
    Precompiled *precompiled; /* May be NULL. */
} HostSetup;

/* An empty recording means nothing unless the OpenCL loader takes layers. */
bool host_setup_can_record(const HostSetup *setup, GError **error);

/* How a command went. */
typedef struct {
    CommandEnd end;
    char *output;         /* Valid UTF-8, with paths relative to the project. */
    Recording *recording; /* Of the program; NULL for the build. */
    cJSON *places;        /* See HostRun. */
} HostOutcome;

typedef struct HostProject HostProject;

/* What a project starts as. */
typedef struct {
    const GPtrArray *files; /* SourceFile; they must outlive the project. */
    GPtrArray *snapshot;
    size_t extra_bytes; /* Added to its limit of disk space. */
    /* See precompiled.c. A snapshot of the script and its files, or NULL; and the project that
     * holds the headers, or NULL if this one makes them. */
    GPtrArray *headers;
    const HostProject *maker;
} HostFolder;

/* See host_build.h for one that is built. */
HostProject *host_project_new(const HostSetup *setup, const HostFolder *folder, GError **error);

/* Snapshots can be moved between the projects of processes for which this is the same. */
size_t host_project_path_length(void);

/* The folder as it is now, or NULL if it cannot be kept. */
GPtrArray *host_project_snapshot(const HostProject *project);
GPtrArray *host_project_headers(const HostProject *project);

typedef struct {
    const char *text;
    double seconds;
    bool keeps_going; /* make builds all that it can after an error. */
} HostCommand;

/* Runs a step of the build at the top of the project. */
bool host_project_shell(HostProject *project, const HostCommand *command, HostOutcome *outcome,
                        GError **error);

/* See record/record.h. */
typedef enum {
    HOST_QUICKLY,
    HOST_PLAINLY,
    HOST_PLAINLY_AS_GPU,
} HostMode;

/* Later runs start in that folder of the project, which is "" for its top. */
void host_project_start_in(HostProject *project, const char *folder);

/* Whether later runs have the virtual GPU as their only device. See RECORD_UNSUPPORTED_LINE. */
void host_project_use_virtual_gpu(HostProject *project, bool uses);

bool host_project_run(HostProject *project, HostMode mode, HostOutcome *outcome, GError **error);

/* A plain run in which uploads are replaced: see RECORD_REPLACE_VARIABLE. */
bool host_project_run_replacing(HostProject *project, GBytes *replacements, HostOutcome *outcome,
                                GError **error);

bool host_outcome_succeeded(const HostOutcome *outcome);

/* The part of its output that says why it failed: a build's first error, or a program's end. */
const char *host_outcome_cause(const HostOutcome *outcome);

void host_outcome_clear(HostOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostOutcome, host_outcome_clear)

void host_project_free(HostProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostProject, host_project_free)
