/* Notices the program's first use of memory that a read has filled, by protecting its pages. */
#include "layer.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* An allocator's header, in front of a block that has its pages to itself. */
enum {
    MAX_HEADER_BYTES = 64
};

static char *guarded, *target;
static size_t guarded_bytes, target_bytes;
static struct sigaction program_handler;

void guard_lift(void)
{
    if (!guarded)
        return;
    /* The program may have freed the pages, and something else may be mapped there by now. */
    const int saved = errno;
    if (access(guarded, F_OK) < 0 && errno == EFAULT)
        mprotect(guarded, guarded_bytes, PROT_READ | PROT_WRITE);
    errno = saved;
    sigaction(SIGSEGV, &program_handler, NULL);
    guarded = NULL;
}

static void on_fault(int signal_number, siginfo_t *fault, void *context)
{
    (void)signal_number, (void)context;
    const bool is_guarded = (size_t)((char *)fault->si_addr - guarded) < guarded_bytes;
    if (is_guarded)
        mprotect(guarded, guarded_bytes, PROT_READ | PROT_WRITE);
    /* Any other fault happens again, and goes to the program's handler. */
    guard_lift();

    enum {
        HANDLER,
        TRAMPOLINE,
        FAULTING,
        FRAMES
    };
    void *stack[FRAMES] = {0};
    backtrace(stack, FRAMES);
    /* The allocator touches freed memory too, so only the program's own code counts. */
    const bool is_target = (size_t)((char *)fault->si_addr - target) < target_bytes;
    if (!is_guarded || !is_target || !log_is_in_program(stack[FAULTING]))
        return;
    if (probe)
        probe_end(PROBE_USED_RESULTS);
    bool is_new;
    log_record((Record){.kind = RECORD_TOUCH, .site = log_site(stack[FAULTING], &is_new)}, NULL, 0);
}

void guard_protect(void *start, size_t bytes)
{
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    /* A page shared with other data would upset system calls, which only a probe can afford. */
    const bool takes_first = probe || (uintptr_t)start % page <= MAX_HEADER_BYTES;
    const uintptr_t first = ((uintptr_t)start / page + !takes_first) * page;
    const uintptr_t end = ((uintptr_t)start + bytes) / page * page;
    if (first >= end || (guarded == (char *)first && guarded_bytes == end - first))
        return;
    guard_lift();
    target = start;
    target_bytes = bytes;
    guarded = (char *)first;
    guarded_bytes = end - first;
    const struct sigaction handler = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &handler, &program_handler);
    mprotect(guarded, guarded_bytes, PROT_NONE);
}
