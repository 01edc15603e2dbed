#include "vgpu/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "task/region.h"

enum {
    HUGE_PAGE = 2 << 20,
    SLACK_BYTES = 8, /* So that whole words can be read at the end. */
};

void *memory_reserve(size_t bytes, bool is_dense)
{
    void *zeros = mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        g_error("cannot reserve %zu bytes: %s", bytes, g_strerror(errno));
    if (bytes >= HUGE_PAGE)
        madvise(zeros, bytes, is_dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return zeros;
}

void memory_init(Memory *memory, guint64 bytes, Content content, bool is_dense)
{
    *memory = (Memory){.bytes = bytes, .content = content, .mapping_bytes = bytes + SLACK_BYTES};
    memory->data = memory->mapping = memory_reserve(memory->mapping_bytes, is_dense);
}

bool memory_init_from(Memory *memory, guint64 bytes, Content content, int descriptor, size_t offset,
                      bool is_shared, GError **error)
{
    const size_t mapping_bytes = offset + bytes + SLACK_BYTES;
    char *mapping = mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE,
                         is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (mapping == MAP_FAILED)
        return error_from_errno(error, "cannot map a buffer");
    *memory = (Memory){.data = mapping + offset,
                       .bytes = bytes,
                       .content = content,
                       .mapping = mapping,
                       .mapping_bytes = mapping_bytes};
    return true;
}

static size_t cell_count(const Memory *memory)
{
    return (memory->bytes >> memory->shift) / 4 * 4 + 4;
}

void memory_add_records(Memory *memory, guint smallest_access, bool is_dense)
{
    memory->shift = __builtin_ctz(smallest_access);
    const size_t cells = cell_count(memory);
    memory->records_bytes = cells * (4 * sizeof(Access) + sizeof *memory->states);
    if (is_dense && memory->records_bytes >= HUGE_PAGE)
        memory->records_bytes = (memory->records_bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    Access *records = memory_reserve(memory->records_bytes, is_dense);
    /* What every written cell uses comes first, so that few pages are touched. */
    memory->writes[0] = records;
    memory->states = (guint16 *)(records + cells);
    memory->reads[0] = records + cells + cells / 4;
    memory->reads[1] = memory->reads[0] + cells;
    memory->writes[1] = memory->reads[1] + cells;
}

void memory_forget(Memory *memory, Content content)
{
    if (memory->states)
        madvise(memory->writes[0], memory->records_bytes, MADV_DONTNEED);
    memory->content = content;
}

static void set_states(Memory *memory, guint64 offset, guint64 bytes, guint16 state)
{
    for (guint64 cell = offset >> memory->shift;
         memory->states && cell <= (offset + bytes - 1) >> memory->shift; cell++)
        memory->states[cell] = state;
}

void memory_fill(Memory *memory, guint64 offset, guint64 bytes, guint32 pattern)
{
    for (guint64 at = offset; at < offset + bytes; at += sizeof pattern)
        memcpy(memory->data + at, &pattern, sizeof pattern);
    set_states(memory, offset, bytes, STATE_SET);
}

void memory_copy(Memory *to, guint64 to_offset, const Memory *from, guint64 from_offset,
                 guint64 bytes)
{
    for (guint64 done = 0; to->states && done < bytes; done += 1U << to->shift)
        to->states[(to_offset + done) >> to->shift] = memory_state(from, from_offset + done);
    memmove(to->data + to_offset, from->data + from_offset, bytes);
}

/* One word may equal the poison by chance, and two in a row hardly can. */
static bool is_poisoned(const Memory *memory, guint64 offset)
{
    const guint32 *word = (const guint32 *)memory->data + offset / sizeof *word;
    return *word == REGION_POISON && (word[1] == REGION_POISON || word[-1] == REGION_POISON);
}

guint16 memory_state(const Memory *memory, guint64 offset)
{
    const guint16 state = memory->states ? memory->states[offset >> memory->shift] : 0;
    if (state != STATE_UNTOUCHED)
        return state;
    const guint64 first = offset >> memory->shift << memory->shift;
    switch (memory->content) {
    case CONTENT_UNSET:
        return STATE_UNTOUCHED;
    case CONTENT_UNKNOWN:
        return ORIGIN_UNKNOWN;
    case CONTENT_DATA_OR_POISON:
        return is_poisoned(memory, offset) ? STATE_UNTOUCHED : STATE_SET;
    case CONTENT_PATTERN:
        memcpy(memory->data + first, (const char *)&memory->pattern + first % 4,
               1U << memory->shift);
        return STATE_SET;
    default:
        return STATE_SET;
    }
}

void memory_clear(Memory *memory)
{
    if (memory->mapping)
        munmap(memory->mapping, memory->mapping_bytes);
    if (memory->states)
        munmap(memory->writes[0], memory->records_bytes);
    *memory = (Memory){0};
}
