/* clgrade-worker: the only program that calls OpenCL. It holds no secret and decides nothing. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/shortage.h"
#include "sandbox/cleaner.h"
#include "sandbox/confine.h"
#include "sandbox/process.h"
#include "sandbox/spawn.h"
#include "sandbox/syscalls.h"
#include "worker/worker.h"

/* Set in a fresh fork, whose parent has answered the request. */
static bool is_new_fork;

static bool operation_fork(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                           GError **error)
{
    /* The copy becomes clgrade's child, so that clgrade can pause it and see how it ends. */
    const pid_t pid = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        is_new_fork = true;
        if (setsid() < 0 || chdir(json_string(request->json, "folder", "")) != 0 ||
            dup2(request->descriptors[0], SPAWN_SOCKET) < 0 ||
            dup2(request->descriptors[1], STDOUT_FILENO) < 0 ||
            dup2(request->descriptors[1], STDERR_FILENO) < 0)
            _exit(1);
        closefrom(SPAWN_SOCKET + 1);
        return true;
    }
    json_set_number(reply->json, "pid", pid);
    const bool forked = pid > 0 || error_from_errno(error, "cannot fork a worker");
    close(request->descriptors[0]);
    close(request->descriptors[1]);
    return forked;
}

static bool operation_confine(Worker *worker G_GNUC_UNUSED, const Message *request,
                              Message *reply G_GNUC_UNUSED, GError **error)
{
    const Confinement confinement = {
        .runs_tools = json_flag(request->json, "runs_tools"),
        .uses_gpu = json_flag(request->json, "uses_gpu"),
        .driver_folder = json_string(request->json, "driver_folder", NULL),
        .memory_bytes = json_number(request->json, "memory_bytes", 0),
    };
    return confine_self(&confinement, error);
}

static bool operation_seal(Worker *worker G_GNUC_UNUSED, const Message *request G_GNUC_UNUSED,
                           Message *reply G_GNUC_UNUSED, GError **error)
{
    return syscalls_seal(error);
}

static const struct {
    const char *name;
    Operation *run;
} operations[] = {
    {"fork", operation_fork},
    {"confine", operation_confine},
    {"seal", operation_seal},
    {"preload", operation_preload},
    {"describe", operation_describe},
    {"open", operation_open},
    {"warm", operation_warm},
    {"usual_library", operation_usual_library},
    {"slim", operation_slim},
    {"build", operation_build},
    {"load", operation_load},
    {"prepare", operation_prepare},
    {"run", operation_run},
    {"transfer", operation_transfer},
    {"disassemble", operation_disassemble},
    {"load_compiler", operation_load_compiler},
    {"compile", operation_compile},
    {"simulate", operation_simulate},
    {"estimate", operation_estimate},
    {"summarise", operation_summarise},
    {"build_launch", operation_build_launch},
    {"plan", operation_plan},
    {"supervise", operation_supervise},
    {"collect", operation_collect},
};

static bool dispatch(Worker *worker, const Message *request, Message *reply, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (json_string_is(request->json, "operation", operations[i].name))
            return operations[i].run(worker, request, reply, error);
    return error_set(error, ERROR_MACHINE, "clgrade-worker is from another version of clgrade");
}

static bool serve_one(Worker *worker)
{
    g_autoptr(Message) request = message_receive(SPAWN_SOCKET);
    if (!request)
        return false;
    g_autoptr(Message) reply = message_new(NULL);
    g_autoptr(GError) error = NULL;
    is_new_fork = false;
    if (!dispatch(worker, request, reply, &error)) {
        json_set_string(reply->json, "error", error->message);
        if (error->domain == PROCESS_ERROR)
            json_set_number(reply->json, "code", error->code);
    }
    fflush(stdout);
    return is_new_fork || message_send(SPAWN_SOCKET, reply);
}

/* Kernels run on the driver's threads, which get only 2 MiB when `ulimit -s` is unlimited. */
static void fix_thread_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SHORTAGE_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], "cleaner")) {
        cleaner_serve(argv[2]);
        return 0;
    }
    if (argc != 3 || chdir(argv[2]) != 0) {
        fputs("clgrade-worker is started by clgrade.\n", stderr);
        return 2;
    }
    fix_thread_stacks();
    Worker worker = {.programs = g_ptr_array_new()};
    while (serve_one(&worker))
        continue;
    /* Drivers' exit handlers would wait for threads that a fork does not have. */
    _exit(0);
}
