#include "sandbox/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/cleaner.h"
#include "sandbox/spawn.h"
#include "sandbox/usage.h"

enum {
    TICK_MS = 25,
    KEPT_OUTPUT_BYTES = 16 << 10,
};

struct Process {
    pid_t pid;
    int socket, output;
    char *folder;
    GString *kept_output;
    size_t output_bytes;
    bool paused, distrusted;
    const gboolean *gives_up;
};

/* One request on its way. */
typedef struct {
    const Message *request;
    GBytes *encoded;
    size_t sent;
    GByteArray *received;
    const Limits *limits;
    Usage start;
    double next_check;
    bool hung_up;
} Call;

G_DEFINE_QUARK(clgrade_process_error, process_error)

G_GNUC_PRINTF(3, 4)
static bool blame(GError **error, ProcessErrorCode code, const char *format, ...)
{
    g_autofree char *text = TEXT_FROM_ARGUMENTS(format);
    g_set_error_literal(error, PROCESS_ERROR, code, text);
    return false;
}

static bool blame_size(GError **error, ProcessErrorCode code, size_t limit)
{
    return limit >> 20 ? blame(error, code, "%zu MiB", limit >> 20)
                       : blame(error, code, "%zu KiB", limit >> 10);
}

static Process *process_new(int *their_socket, int *their_output, GError **error)
{
    g_autoptr(Process) process = g_new(Process, 1);
    *process = (Process){.socket = -1, .output = -1, .kept_output = g_string_new(NULL)};
    process->folder = cleaner_new_folder(error);
    if (!process->folder)
        return NULL;
    int sockets[2] = {-1, -1}, pipe[2] = {-1, -1};
    const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                           pipe2(pipe, O_CLOEXEC) == 0;
    process->socket = sockets[0];
    process->output = pipe[0];
    *their_socket = sockets[1];
    *their_output = pipe[1];
    if (!connected)
        return error_from_errno_null(error, "cannot connect to a worker");
    fcntl(process->socket, F_SETFL, O_NONBLOCK);
    fcntl(process->output, F_SETFL, O_NONBLOCK);
    return g_steal_pointer(&process);
}

Process *process_spawn(char *const *environment, GError **error)
{
    g_auto(Descriptor) socket = -1;
    g_auto(Descriptor) output = -1;
    g_autoptr(Process) process = process_new(&socket, &output, error);
    if (!process)
        return NULL;
    process->pid = spawn_worker("serve", process->folder, environment, socket, output, error);
    if (process->pid < 0)
        return NULL;
    cleaner_watch(process->pid);
    return g_steal_pointer(&process);
}

Process *process_fork(Process *original, GError **error)
{
    g_auto(Descriptor) socket = -1;
    g_auto(Descriptor) output = -1;
    g_autoptr(Process) process = process_new(&socket, &output, error);
    if (!process)
        return NULL;
    g_autoptr(Message) request = message_new("fork");
    json_set_string(request->json, "folder", process->folder);
    request->descriptors[request->descriptor_count++] = socket;
    request->descriptors[request->descriptor_count++] = output;
    g_autoptr(Message) reply = process_call(original, request, LIMITS_TRUSTED, error);
    if (!reply)
        return NULL;
    process->pid = json_number(reply->json, "pid", 0);
    cleaner_watch(process->pid);
    return g_steal_pointer(&process);
}

const char *process_folder(const Process *process)
{
    return process->folder;
}

void process_distrust(Process *process)
{
    process->distrusted = true;
}

void process_give_up_when(Process *process, const gboolean *flag)
{
    process->gives_up = flag;
}

char *process_output(const Process *process)
{
    return g_utf8_make_valid(process->kept_output->str, process->kept_output->len);
}

static bool drain_output(Process *process, GError **error)
{
    char block[65536];
    ssize_t got = -1;
    while (process->output >= 0 && (got = read(process->output, block, sizeof block)) > 0) {
        const size_t room = KEPT_OUTPUT_BYTES - process->kept_output->len;
        g_string_append_len(process->kept_output, block, MIN((size_t)got, room));
        process->output_bytes += got;
        if (process->output_bytes > PROCESS_MAX_OUTPUT_BYTES)
            return blame_size(error, PROCESS_OVER_OUTPUT, PROCESS_MAX_OUTPUT_BYTES);
    }
    if (got == 0)
        close(g_steal_fd(&process->output));
    return true;
}

static bool explain_end(const siginfo_t *end, GError **error)
{
    const int code = end->si_status;
    if (end->si_code == CLD_EXITED)
        return blame(error, PROCESS_CRASH, "exit status %d", code);
    /* A confined worker cannot send these, even to itself. */
    if (code == SIGKILL || code == SIGTERM || code == SIGINT || code == SIGHUP || code == SIGQUIT)
        return error_set(error, ERROR_MACHINE, "a worker was killed from outside (SIG%s)",
                         sigabbrev_np(code));
    if (code == SIGXCPU)
        return error_set(error, ERROR_MACHINE, "a worker ran out of CPU time: raise `ulimit -t`");
    if (code == SIGXFSZ)
        return blame_size(error, PROCESS_OVER_OUTPUT, PROCESS_MAX_FILE_BYTES);
    return blame(error, PROCESS_CRASH, "SIG%s", sigabbrev_np(code) ?: "RT");
}

/* Leaves the worker unreaped, so that its id stays ours. */
static bool check_state(Process *process, int options, GError **error)
{
    siginfo_t state = {0};
    if (TEMP_FAILURE_RETRY(waitid(P_PID, process->pid, &state, options | WEXITED | WNOWAIT)) != 0)
        return error_from_errno(error, "cannot wait for a worker");
    if (state.si_pid == 0 || state.si_code == CLD_STOPPED)
        return true;
    return drain_output(process, error) && explain_end(&state, error);
}

static bool check_limits(Process *process, const Call *call, GError **error)
{
    const Limits *limits = call->limits;
    if (process->gives_up && g_atomic_int_get(process->gives_up))
        return error_set(error, ERROR_MACHINE, "the worker's answer is no longer wanted");
    if (usage_private_bytes(process->pid) > limits->memory_bytes)
        return blame_size(error, PROCESS_OVER_MEMORY, limits->memory_bytes);
    const double wall = usage_now() - call->start.wall_seconds;
    if (wall < limits->seconds)
        return true;
    const Usage now = usage_read(process->pid);
    const bool computed = now.cpu_seconds - call->start.cpu_seconds >= limits->seconds / 2;
    const bool had_its_time =
        usage_undisturbed_seconds(&call->start, &now, limits->cores) >= limits->seconds &&
        (computed || usage_is_asleep(process->pid));
    if (had_its_time)
        return blame(error, computed ? PROCESS_TIMEOUT : PROCESS_STALLED, "%.0f", limits->seconds);
    return wall < limits->seconds * USAGE_STARVATION_FACTOR ||
           error_set(error, ERROR_MACHINE, "this machine is too busy to run a worker");
}

static void exchange(Process *process, Call *call)
{
    if (call->sent < g_bytes_get_size(call->encoded)) {
        const ssize_t sent =
            message_send_part(process->socket, call->request, call->encoded, call->sent);
        call->sent += MAX(sent, 0);
    }
    const short sending = call->sent < g_bytes_get_size(call->encoded) ? POLLOUT : 0;
    struct pollfd watched[] = {{call->hung_up ? -1 : process->socket, POLLIN | sending, 0},
                               {process->output, POLLIN, 0}};
    poll(watched, G_N_ELEMENTS(watched), call->hung_up ? 1 : TICK_MS);

    guint8 block[65536];
    const ssize_t got = recv(process->socket, block, sizeof block, 0);
    if (got > 0)
        g_byte_array_append(call->received, block, got);
    call->hung_up = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

static bool check_reply(const Process *process, const Message *reply, GError **error)
{
    const char *refusal = json_string(reply->json, "error", NULL);
    if (!refusal)
        return true;
    g_autofree char *text = text_shorten(refusal, 500);
    const int code = CLAMP(json_number(reply->json, "code", -1), -1, PROCESS_CRASH);
    const bool is_limit =
        code == PROCESS_OVER_MEMORY || code == PROCESS_OVER_OUTPUT || code == PROCESS_OVER_DEVICE;
    if (code >= 0 || process->distrusted)
        return blame(error, is_limit ? code : PROCESS_CRASH, "%s", text);
    return error_set(error, ERROR_MACHINE, "%s", text);
}

static Message *await_reply(Process *process, Call *call, GError **error)
{
    for (;;) {
        exchange(process, call);
        if (!drain_output(process, error))
            return NULL;
        bool garbled = false;
        g_autoptr(Message) reply = message_decode(call->received, &garbled);
        if (garbled && message_is_too_large(call->received)) {
            blame_size(error, PROCESS_OVER_OUTPUT, MESSAGE_MAX_BLOB_BYTES);
            return NULL;
        }
        if (garbled || (reply && call->received->len)) {
            blame(error, PROCESS_CRASH, "stray writes to clgrade's descriptors");
            return NULL;
        }
        if (reply)
            return check_reply(process, reply, error) ? g_steal_pointer(&reply) : NULL;
        if (call->hung_up || usage_now() >= call->next_check) {
            if (!check_state(process, WNOHANG, error) || !check_limits(process, call, error))
                return NULL;
            call->next_check = usage_now() + TICK_MS / 1e3;
        }
    }
}

static Message *call_from(Process *process, const Message *request, const Limits *limits,
                          Usage *start, GError **error)
{
    g_autoptr(GBytes) encoded = message_encode(request);
    g_autoptr(GByteArray) received = g_byte_array_new();
    *start = usage_read(process->pid);
    Call call = {.request = request,
                 .encoded = encoded,
                 .received = received,
                 .limits = limits,
                 .start = *start,
                 .next_check = start->wall_seconds + TICK_MS / 1e3};
    if (process->paused)
        kill(process->pid, SIGCONT);
    process->paused = false;
    return await_reply(process, &call, error);
}

Message *process_call(Process *process, const Message *request, const Limits *limits,
                      GError **error)
{
    Usage start;
    return call_from(process, request, limits, &start, error);
}

void process_spread(Process *process)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    g_autoptr(GArray) threads = usage_threads(process->pid);
    for (guint i = 0, core = -1; i < threads->len; i++) {
        const pid_t thread = g_array_index(threads, pid_t, i);
        if (thread == process->pid)
            continue;
        do
            core = (core + 1) % CPU_SETSIZE;
        while (!CPU_ISSET(core, &allowed));
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        sched_setaffinity(thread, sizeof one, &one);
    }
}

bool process_pause(Process *process, GError **error)
{
    if (process->paused)
        return true;
    kill(process->pid, SIGSTOP);
    process->paused = true;
    return check_state(process, WSTOPPED, error);
}

Message *process_call_timed(Process *process, const Message *request, const Limits *limits,
                            double *seconds, double *disturbance, GError **error)
{
    if (!process->paused)
        return error_set_null(error, ERROR_MACHINE, "a worker has failed before");
    Usage start;
    g_autoptr(Message) reply = call_from(process, request, limits, &start, error);
    if (!reply || !process_pause(process, error))
        return NULL;
    const double stopped = usage_now();
    Usage end = usage_read(process->pid);
    end.wall_seconds = stopped;
    *seconds = usage_lap_seconds(&start, &end, limits->cores);
    *disturbance = 1 - *seconds / (stopped - start.wall_seconds);
    return g_steal_pointer(&reply);
}

void process_free(Process *process)
{
    if (process->pid > 0) {
        /* A fresh fork may not lead its group yet. */
        kill(process->pid, SIGKILL);
        kill(-process->pid, SIGKILL);
        cleaner_forget(process->pid);
        TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
    }
    if (process->folder)
        file_remove_tree(process->folder);
    g_auto(Descriptor) socket G_GNUC_UNUSED = process->socket;
    g_auto(Descriptor) output G_GNUC_UNUSED = process->output;
    g_string_free(process->kept_output, true);
    g_free(process->folder);
    g_free(process);
}
