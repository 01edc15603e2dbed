#include "task/region.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "base/error.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    HUGE_PAGE = 2 << 20,
    MARGIN = 2 * HUGE_PAGE,
    STAGGER_BYTES = 9 * 128,
    GUARD_LENGTH = REGION_GUARD_BYTES / sizeof(guint32),
};

static size_t round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

static Region *region_layout(int descriptor, size_t length, int slot)
{
    Region *region = g_new0(Region, 1);
    region->descriptor = descriptor;
    region->length = length;
    region->offset = REGION_GUARD_BYTES + slot * STAGGER_BYTES;
    const size_t used = region->offset + length * sizeof(guint32) + REGION_GUARD_BYTES;
    region->size = round_up(used, used >= HUGE_PAGE ? HUGE_PAGE : sysconf(_SC_PAGESIZE));
    return region;
}

static bool region_map(Region *region, GError **error)
{
    const size_t span = region->size + 2 * MARGIN;
    char *reserved = mmap(NULL, span + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return error_from_errno(error, "cannot map a buffer");
    char *aligned = (char *)round_up((size_t)reserved, HUGE_PAGE);
    munmap(reserved, aligned - reserved);
    munmap(aligned + span, reserved + HUGE_PAGE - aligned);
    region->base = aligned + MARGIN;
    region->data = (guint32 *)(region->base + region->offset);
    return mmap(region->base, region->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                region->descriptor, 0) != MAP_FAILED ||
           error_from_errno(error, "cannot map a buffer");
}

/* Huge pages make the buffer five times quicker to create and free to map in each worker. Asking
 * this way works whatever the system's setting for shared memory; older kernels just decline. */
static void use_huge_pages(Region *region)
{
    g_assert(region->base);
    for (size_t offset = 0; offset < region->size; offset += HUGE_PAGE)
        region->base[offset] = 0;
    madvise(region->base, region->size, MADV_COLLAPSE);
}

void region_poison(guint32 *words, size_t count)
{
    wmemset((wchar_t *)words, (wchar_t)REGION_POISON, count);
}

void region_poison_guards(Region *region)
{
    region_poison(region->data - GUARD_LENGTH, GUARD_LENGTH);
    region_poison(region->data + region->length, GUARD_LENGTH);
}

Region *region_new(size_t length, int slot, GError **error)
{
    g_autoptr(Region) region =
        region_layout(memfd_create("buffer", MFD_CLOEXEC | MFD_ALLOW_SEALING), length, slot);
    /* Sealed, or a worker could shrink it under us. */
    if (region->descriptor < 0 || ftruncate(region->descriptor, region->size) != 0 ||
        fcntl(region->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return error_from_errno_null(error, "cannot create a buffer");
    if (!region_map(region, error))
        return NULL;
    if (region->size >= HUGE_PAGE)
        use_huge_pages(region);
    else /* One call costs less than a fault for each page. */
        madvise(region->base, region->size, MADV_POPULATE_WRITE);
    region_poison_guards(region);
    return g_steal_pointer(&region);
}

Region *region_open(int descriptor, size_t length, int slot, GError **error)
{
    g_autoptr(Region) region = region_layout(descriptor, length, slot);
    if (!region_map(region, error))
        return NULL;
    /* Page faults would otherwise land in the first timed lap. */
    if (region->size >= HUGE_PAGE)
        madvise(region->base, region->size, MADV_POPULATE_READ);
    close(g_steal_fd(&region->descriptor));
    return g_steal_pointer(&region);
}

bool region_find_overrun(Region *region, gint64 *index)
{
    for (gint64 distance = 0; distance < GUARD_LENGTH; distance++) {
        const gint64 after = region->length + distance, before = -1 - distance;
        if (region->data[after] != REGION_POISON || region->data[before] != REGION_POISON) {
            *index = region->data[after] != REGION_POISON ? after : before;
            region_poison_guards(region);
            return true;
        }
    }
    return false;
}

void *region_private_memory(size_t bytes)
{
    char *memory = g_malloc0(bytes);
    char *first_huge_page = (char *)round_up((size_t)memory, HUGE_PAGE);
    if (bytes >= 2 * (size_t)HUGE_PAGE)
        madvise(first_huge_page, memory + bytes - first_huge_page, MADV_HUGEPAGE);
    return memory;
}

void region_free(Region *region)
{
    if (region->base)
        munmap(region->base - MARGIN, region->size + 2 * MARGIN);
    if (region->descriptor >= 0)
        close(region->descriptor);
    g_free(region);
}
