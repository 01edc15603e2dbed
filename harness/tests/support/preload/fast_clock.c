/* Preloaded by tests that involve rate limits: sleeping moves the clocks on instead of waiting.
 * The nanoseconds skipped are in the file $FAST_CLOCK, which the GitHub stand-in reads too. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum {
    NANOSECONDS = 1000000000
};

static int64_t *skipped(void)
{
    static int64_t *shared;
    if (!shared) {
        const char *path = getenv("FAST_CLOCK");
        const int fd = path ? open(path, O_RDWR) : -1;
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (shared == MAP_FAILED)
            abort();
        close(fd);
    }
    return shared;
}

int nanosleep(const struct timespec *duration, struct timespec *left __attribute__((unused)))
{
    *skipped() += duration->tv_sec * NANOSECONDS + duration->tv_nsec;
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (syscall(SYS_clock_gettime, clock, now) != 0)
        return -1;
    const int64_t total = now->tv_sec * NANOSECONDS + now->tv_nsec + *skipped();
    *now = (struct timespec){total / NANOSECONDS, total % NANOSECONDS};
    return 0;
}

int gettimeofday(struct timeval *now, void *zone __attribute__((unused)))
{
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}
