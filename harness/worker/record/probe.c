/* Makes one call fail in a copy of the program. A fork at the call costs milliseconds, where a new
 * run for each call site would cost seconds. */
#include "layer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PROBE_SECONDS = 5,
    ALL_PROBES_SECONDS = 15,
    SHARED_DESCRIPTORS = 64
};

RecordProbe *probe;
bool probe_failed_build;

void probe_end(ProbeEnding ending)
{
    probe->ending = ending;
    _exit(0);
}

void *probe_handle(void)
{
    return calloc(1, sizeof(void *));
}

/* Runs before the driver's own handlers, which would wait for threads that are not there. */
static void end_at_exit(int status, void *context)
{
    (void)context;
    probe_end(status == 0 ? PROBE_FINISHED : PROBE_STOPPED);
}

/* The sandbox has no timers, and no way to signal another process. */
static void *end_in_time(void *context)
{
    sleep(PROBE_SECONDS);
    probe_end(PROBE_UNKNOWN);
    return context;
}

static void become_probe(RecordProbe *shared, int output)
{
    probe = shared;
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    on_exit(end_at_exit, NULL);
    guard_lift();
    signal(SIGSEGV, SIG_DFL);
    pthread_t watchdog;
    if (pthread_create(&watchdog, NULL, end_in_time, NULL) != 0)
        probe_end(PROBE_UNKNOWN);
}

static void await_probe(pid_t child, RecordProbe *shared)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        shared->ending = PROBE_STOPPED;
}

bool probe_fork(RecordProbe *outcome, char *output, size_t *output_bytes)
{
    char name[] = "clgrade-probe-XXXXXX";
    const int file = mkstemp(name);
    if (file < 0)
        return false;
    unlink(name);
    RecordProbe *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    /* The copy shares the position of every open file. */
    off_t positions[SHARED_DESCRIPTORS];
    for (int fd = 0; fd < SHARED_DESCRIPTORS; fd++)
        positions[fd] = lseek(fd, 0, SEEK_CUR);

    const pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        become_probe(shared, file);
        return true;
    }
    if (child > 0) {
        await_probe(child, shared);
        *outcome = *shared;
        const ssize_t size = output ? pread(file, output, RECORD_MAX_PROBE_OUTPUT, 0) : 0;
        if (size < 0 || size == RECORD_MAX_PROBE_OUTPUT)
            outcome->ending = PROBE_UNKNOWN;
        else if (output)
            *output_bytes = size;
        for (int fd = 0; fd < SHARED_DESCRIPTORS; fd++)
            if (positions[fd] >= 0)
                lseek(fd, positions[fd], SEEK_SET);
    }
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    close(file);
    return false;
}

bool probe_failure(const Record *call)
{
    static int count;
    static time_t spent;
    /* The later kinds are mostly queries and releases, whose codes can be dropped without harm. */
    if (layer_is_plain || call->kind > RECORD_FINISH || count == RECORD_MAX_PROBES ||
        spent > ALL_PROBES_SECONDS)
        return false;
    count++;

    char output[RECORD_MAX_PROBE_OUTPUT];
    size_t output_bytes = 0;
    Record record = {.kind = RECORD_PROBE, .site = call->site};
    const time_t start = time(NULL);
    if (probe_fork(&record.probe, output, &output_bytes)) {
        probe_failed_build = call->kind == RECORD_BUILD;
        return true;
    }
    spent += time(NULL) - start;
    log_record(record, output, output_bytes);
    return false;
}
