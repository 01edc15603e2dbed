/* Writes records, and names each call by its stack. */
#include "layer.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SITE_SLOTS = 1 << 14,
    MAX_STACK = 64
};

bool layer_is_plain;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int log_file = -1;
static uintptr_t program_base, program_start = UINTPTR_MAX, program_end;
static _Thread_local int depth;
static _Thread_local bool uses_opencl;

static int find_program(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size, (void)context;
    program_base = info->dlpi_addr;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t start = program_base + info->dlpi_phdr[i].p_vaddr;
        const uintptr_t end = start + info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            program_start = start < program_start ? start : program_start;
            program_end = end > program_end ? end : program_end;
        }
    }
    return 1; /* The program is listed first. */
}

__attribute__((constructor)) static void start_log(void)
{
    const char *path = getenv(RECORD_FILE_VARIABLE);
    if (path)
        log_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    layer_is_plain = getenv(RECORD_PLAIN_VARIABLE) != NULL;
    dl_iterate_phdr(find_program, NULL);
}

void log_record(Record record, const void *payload, size_t payload_bytes)
{
    static size_t written;
    static uint32_t last_kind;
    if (probe)
        return;
    pthread_mutex_lock(&lock);
    const bool adds_nothing = record.kind == RECORD_CLOCK && last_kind == RECORD_CLOCK;
    if (last_kind != RECORD_FULL && !adds_nothing) {
        if (written + 2 * sizeof record + payload_bytes > RECORD_MAX_BYTES) {
            record = (Record){.kind = RECORD_FULL};
            payload_bytes = 0;
        }
        record.payload_bytes = payload_bytes;
        const struct iovec parts[] = {{&record, sizeof record}, {(void *)payload, payload_bytes}};
        if (writev(log_file, parts, 2) > 0)
            written += sizeof record + payload_bytes;
        last_kind = record.kind;
    }
    pthread_mutex_unlock(&lock);
}

void log_undescribed(const char *function)
{
    if (probe)
        probe_end(PROBE_UNKNOWN);
    guard_lift();
    layer_is_plain = true;
    bool is_new;
    log_record((Record){.kind = RECORD_OTHER, .site = log_site(NULL, &is_new)}, function,
               strlen(function));
}

bool log_is_in_program(const void *address)
{
    return (uintptr_t)address >= program_start && (uintptr_t)address < program_end;
}

static bool remember_site(uint32_t site)
{
    static uint32_t sites[SITE_SLOTS], count;
    pthread_mutex_lock(&lock);
    uint32_t slot = site % SITE_SLOTS;
    while (sites[slot] && sites[slot] != site)
        slot = (slot + 1) % SITE_SLOTS;
    const bool is_new = !sites[slot] && count < SITE_SLOTS / 2;
    if (is_new) {
        sites[slot] = site;
        count++;
    }
    pthread_mutex_unlock(&lock);
    return is_new;
}

uint32_t log_site(const void *exact_frame, bool *is_new)
{
    void *stack[MAX_STACK];
    uint64_t frames[RECORD_MAX_FRAMES], hash = 0;
    size_t count = 0;
    const int height = backtrace(stack, MAX_STACK);
    for (int i = 0; i < height && count < RECORD_MAX_FRAMES; i++) {
        if (!log_is_in_program(stack[i]))
            continue;
        /* A return address belongs to the line after the call. */
        frames[count] = (uintptr_t)stack[i] - program_base - (stack[i] != exact_frame);
        hash = record_fold(hash, frames[count++]);
    }
    const uint32_t site = (uint32_t)hash | 1U << 31;
    *is_new = remember_site(site);
    if (*is_new)
        log_record((Record){.kind = RECORD_SITE, .site = site}, frames, count * sizeof *frames);
    return site;
}

void layer_enter(void)
{
    uses_opencl = true;
    depth++;
}

void layer_leave(void)
{
    depth--;
}

bool layer_in_program_code(void)
{
    return uses_opencl && depth == 0;
}

Call call_begin(RecordKind kind, const void *object)
{
    layer_enter();
    bool is_new;
    Call call = {.record = {.kind = kind, .object = (uintptr_t)object}};
    call.record.site = log_site(NULL, &is_new);
    if (probe) {
        probe->calls++;
        probe->path = record_fold(probe->path, call.record.site);
    } else if (is_new && probe_failure(&call.record)) {
        call.record.status = kind == RECORD_BUILD ? CL_BUILD_PROGRAM_FAILURE : CL_OUT_OF_RESOURCES;
    }
    call.is_real = !probe;
    return call;
}

cl_int call_end(Call *call, const void *payload, size_t payload_bytes)
{
    log_record(call->record, payload, payload_bytes);
    layer_leave();
    return call->record.status;
}

void *call_end_creation(Call *call, void *handle, cl_int *status, const char *text, size_t size)
{
    if (!call->is_real && call->record.status == CL_SUCCESS)
        handle = probe_handle();
    call->record.object = (uintptr_t)handle;
    if (status)
        *status = call->record.status;
    commands_forget();
    call_end(call, text, size);
    return handle;
}
