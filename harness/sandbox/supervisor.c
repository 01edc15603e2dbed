#include "sandbox/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "sandbox/process.h"
#include "sandbox/syscalls.h"
#include "sandbox/usage.h"

#define TICK_SECONDS 0.04

enum {
    /* Files that are deleted but still open cannot be counted, so the disk is watched as well. */
    UNCOUNTED_DISK_FACTOR = 8,
    MAX_OPEN_FOLDERS = 32,
};

typedef struct {
    const SupervisedCommand *job;
    pid_t leader;
    GHashTable *tasks; /* Every traced thread's id -> the CPU time seen so far, in ms. */
    CommandEnd end;
    bool has_ended;
    GError *error;
    GByteArray *output;
    double started, last_check, charged_seconds;
    double least_free_bytes, last_memory_bytes;
} Supervisor;

static void end_job(Supervisor *supervisor, CommandEnding ending, long detail)
{
    if (!supervisor->has_ended)
        supervisor->end = (CommandEnd){ending, detail};
    supervisor->has_ended = true;
}

static void give_up(Supervisor *supervisor, const char *cause)
{
    if (!supervisor->has_ended)
        error_set(&supervisor->error, ERROR_MACHINE, "%s", cause);
    supervisor->has_ended = true;
}

/* The control socket closes at exec. Before that it carries the cause of a failure to confine, or
 * one NUL when the command is not there. */
static _Noreturn void become_job(const SupervisedCommand *job, int control, int output)
{
    char go;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (read(control, &go, 1) != 1 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0)
        _exit(1);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    GError *error = NULL;
    if (job->confinement &&
        (!confine_self(job->confinement, &error) ||
         (!job->confinement->uses_gpu && !syscalls_refuse_shared_memory(&error))))
        _exit(dprintf(control, "%s", error->message) < 0);
    if (chdir(job->folder) == 0)
        execve(job->command[0], job->command, job->environment);
    _exit(write(control, "", 1) < 0);
}

static void note_death(Supervisor *supervisor, pid_t task, int status)
{
    g_hash_table_remove(supervisor->tasks, GINT_TO_POINTER(task));
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    /* A confined job cannot send these. */
    if (signal == SIGKILL || signal == SIGTERM)
        give_up(supervisor, "a submission's process was killed from outside");
    const Confinement *confinement = supervisor->job->confinement;
    const size_t file_bytes = confinement ? confinement->file_bytes : 0;
    if (signal == SIGXFSZ)
        end_job(supervisor, COMMAND_OVER_FILE_SIZE, (file_bytes ?: PROCESS_MAX_FILE_BYTES) >> 20);
    if (task == supervisor->leader)
        end_job(supervisor, signal ? COMMAND_CRASHED : COMMAND_EXITED,
                signal ?: WEXITSTATUS(status));
}

static void note_stop(Supervisor *supervisor, pid_t task, int status)
{
    const int event = status >> 16;
    unsigned long former = 0;
    /* A thread that calls exec takes its leader's id. */
    if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, task, NULL, &former) == 0)
        g_hash_table_remove(supervisor->tasks, GINT_TO_POINTER(former));
    if (!g_hash_table_contains(supervisor->tasks, GINT_TO_POINTER(task)))
        g_hash_table_insert(supervisor->tasks, GINT_TO_POINTER(task), NULL);
    const guint limit = COMMAND_MAX_TASKS + COMMAND_TASKS_PER_CORE * parallel_cores();
    if (g_hash_table_size(supervisor->tasks) > limit)
        end_job(supervisor, COMMAND_OVER_TASKS, limit);
    if (!supervisor->has_ended)
        ptrace(PTRACE_CONT, task, NULL, GINT_TO_POINTER(event ? 0 : WSTOPSIG(status)));
}

/* Takes a bounded number of events, so that a storm of them cannot put off the other checks. */
static bool follow_tasks(Supervisor *supervisor)
{
    for (int i = 0; i < COMMAND_MAX_TASKS && !supervisor->has_ended; i++) {
        int status;
        const pid_t task = waitpid(-1, &status, __WALL | WNOHANG);
        if (task <= 0)
            return false;
        (WIFSTOPPED(status) ? note_stop : note_death)(supervisor, task, status);
    }
    return true;
}

static void kill_tasks(Supervisor *supervisor)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, supervisor->tasks);
    for (void *task; g_hash_table_iter_next(&iterator, &task, NULL);)
        kill(GPOINTER_TO_INT(task), SIGKILL);
    /* Tasks that are not in the table yet stop before they run. */
    int status;
    for (pid_t task; (task = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;)
        if (WIFSTOPPED(status))
            kill(task, SIGKILL);
}

/* The name, on the first line, is escaped, so a job cannot forge a field. */
static const char *status_field(const char *status, const char *key)
{
    const char *found = strstr(status, key);
    return found ? found + strlen(key) : "";
}

static void check_time_and_memory(Supervisor *supervisor, double elapsed)
{
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    double memory_bytes = 0, cpu_seconds = 0;
    bool asleep = true;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, supervisor->tasks);
    for (void *task, *seen; g_hash_table_iter_next(&iterator, &task, &seen);) {
        const pid_t thread = GPOINTER_TO_INT(task);
        g_autofree char *status = usage_thread_file(thread, thread, "status");
        g_autofree char *schedule = usage_thread_file(thread, thread, "schedstat");
        const double resident = g_ascii_strtod(status_field(status, "\nVmRSS:"), NULL) * 1024;
        const gint64 process = g_ascii_strtoll(status_field(status, "\nTgid:"), NULL, 10);
        if (resident > 0 && g_hash_table_add(processes, GINT_TO_POINTER(process)))
            memory_bytes += resident;
        const char state = *status_field(status, "\nState:\t");
        asleep &= state == 'S' || state == 'Z';
        const size_t used = g_ascii_strtod(schedule, NULL) / 1e6;
        cpu_seconds += MAX(0, (double)used - GPOINTER_TO_SIZE(seen)) / 1e3;
        g_hash_table_iter_replace(&iterator, GSIZE_TO_POINTER(used));
    }
    const SupervisedCommand *job = supervisor->job;
    supervisor->charged_seconds += asleep ? elapsed : MIN(elapsed, cpu_seconds);
    /* Between vfork and exec a child shows its parent's memory again, as when POCL links. */
    if (memory_bytes > job->memory_bytes && supervisor->last_memory_bytes > job->memory_bytes)
        end_job(supervisor, COMMAND_OVER_MEMORY, job->memory_bytes >> 20);
    supervisor->last_memory_bytes = memory_bytes;
    if (supervisor->charged_seconds > job->seconds)
        end_job(supervisor, COMMAND_OVER_TIME, job->seconds);
    if (usage_now() - supervisor->started > job->seconds * USAGE_STARVATION_FACTOR)
        give_up(supervisor, "this machine is too busy to run a submission's program");
}

static size_t counted_bytes, counted_files, allowed_bytes;

static int count_entry(const char *path, const struct stat *status, int type,
                       struct FTW *position G_GNUC_UNUSED)
{
    /* What cannot be looked into could hold anything. Entries also vanish as we go. */
    if (type == FTW_DNR || type == FTW_NS)
        return access(path, R_OK) != 0 && errno != ENOENT;
    counted_bytes += status->st_blocks * 512;
    return counted_bytes > allowed_bytes || ++counted_files > COMMAND_MAX_FILES;
}

static double free_disk_bytes(void)
{
    struct statvfs disk = {0};
    statvfs(".", &disk);
    return (double)disk.f_bavail * disk.f_frsize;
}

static void check_disk(Supervisor *supervisor)
{
    counted_bytes = counted_files = 0;
    allowed_bytes = COMMAND_MAX_DISK_BYTES + supervisor->job->extra_bytes;
    if (nftw(".", count_entry, MAX_OPEN_FOLDERS, FTW_PHYS) > 0)
        end_job(supervisor, COMMAND_OVER_DISK, allowed_bytes >> 20);
    if (free_disk_bytes() < supervisor->least_free_bytes)
        give_up(supervisor, "the disk that holds temporary files is filling up");
}

/* Returns whether there may be more. */
static bool relay_output(Supervisor *supervisor, int pipe)
{
    guint8 block[65536];
    ssize_t got;
    while ((got = read(pipe, block, sizeof block)) > 0) {
        if (supervisor->output->len + got > COMMAND_MAX_OUTPUT_BYTES) {
            end_job(supervisor, COMMAND_OVER_OUTPUT, COMMAND_MAX_OUTPUT_BYTES >> 20);
            return false;
        }
        g_byte_array_append(supervisor->output, block, got);
    }
    return got < 0;
}

static void supervise(Supervisor *supervisor, int signals, int output)
{
    const double free_bytes = free_disk_bytes();
    supervisor->least_free_bytes =
        MAX(free_bytes / 2, free_bytes - (double)UNCOUNTED_DISK_FACTOR * COMMAND_MAX_DISK_BYTES -
                                supervisor->job->extra_bytes);
    supervisor->started = supervisor->last_check = usage_now();
    struct pollfd watched[] = {{signals, POLLIN, 0}, {output, POLLIN, 0}};
    for (bool more_events = true; !supervisor->has_ended;) {
        poll(watched, G_N_ELEMENTS(watched), more_events ? 0 : TICK_SECONDS * 1e3);
        struct signalfd_siginfo signal;
        while (read(signals, &signal, sizeof signal) > 0)
            continue;
        if (!relay_output(supervisor, output))
            watched[1].fd = -1;
        more_events = follow_tasks(supervisor);
        const double elapsed = usage_now() - supervisor->last_check;
        if (elapsed < TICK_SECONDS)
            continue;
        supervisor->last_check += elapsed;
        check_time_and_memory(supervisor, elapsed);
        check_disk(supervisor);
    }
    kill_tasks(supervisor);
    relay_output(supervisor, output);
    /* A job cannot slip past the limit by ending between two checks. */
    supervisor->has_ended = supervisor->error || supervisor->end.ending > COMMAND_CRASHED;
    check_disk(supervisor);
}

static void start(Supervisor *supervisor, int control)
{
    const long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    g_hash_table_insert(supervisor->tasks, GINT_TO_POINTER(supervisor->leader), NULL);
    if (ptrace(PTRACE_SEIZE, supervisor->leader, NULL, options) != 0 || write(control, "", 1) != 1)
        give_up(supervisor, "cannot trace a submission's processes in order to count them. Set "
                            "kernel.yama.ptrace_scope to 0 or 1, and allow ptrace in a container");
}

bool supervisor_run(const SupervisedCommand *job, CommandEnd *end, GByteArray *output,
                    GError **error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    g_auto(Descriptor) signals = signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
    int controls[2] = {-1, -1}, pipe[2] = {-1, -1};
    const bool connected = signals >= 0 && pipe2(pipe, O_CLOEXEC) == 0 &&
                           socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, controls) == 0;
    g_auto(Descriptor) control = controls[0];
    g_auto(Descriptor) printed = pipe[0];
    const pid_t leader = connected ? fork() : -1;
    if (leader == 0)
        become_job(job, controls[1], pipe[1]);
    const bool forked = leader > 0 || error_from_errno(error, "cannot start a command");
    close(controls[1]);
    close(pipe[1]);
    if (!forked)
        return false;

    g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);
    Supervisor supervisor = {.job = job, .leader = leader, .tasks = tasks, .output = output};
    fcntl(printed, F_SETFL, O_NONBLOCK);
    start(&supervisor, control);
    supervise(&supervisor, signals, printed);
    if (supervisor.error)
        return error_pass(error, &supervisor.error);
    char cause[512] = {0};
    const bool never_ran = recv(control, cause, sizeof cause - 1, MSG_DONTWAIT) > 0;
    *end = never_ran ? (CommandEnd){COMMAND_NOT_FOUND, 0} : supervisor.end;
    return !*cause || error_set(error, ERROR_MACHINE, "%s", cause);
}
