/* The kernels that nvcc's code registers before main starts. Their machine code is never read. */
#include "worker/standin/cuda/runtime.h"

typedef struct {
    const Note *note; /* NULL for a file that our nvcc did not build. */
} Module;

typedef struct {
    Function function;
    const Module *module;
    const char *symbol;
} Registered;

static GHashTable *registered; /* Host function -> Registered */
static const Note *any_note;

/* NOLINTBEGIN(bugprone-reserved-identifier): nvcc's code calls these. */
EXPORTED Module *__cudaRegisterFatBinary(const void *code G_GNUC_UNUSED)
{
    return g_new0(Module, 1);
}

/* Only nvcc_note.cuh passes the last two. */
EXPORTED void __cudaRegisterFatBinaryEnd(Module *module, unsigned long mark, const Note *note)
{
    if (mark == NOTE_MARK)
        module->note = any_note = note;
}

EXPORTED void __cudaRegisterFunction(const Module *module, const void *host_function,
                                     const void *device_function G_GNUC_UNUSED, const char *symbol)
{
    BACKEND_LOCKED;
    registered = registered ?: g_hash_table_new(NULL, NULL);
    g_hash_table_insert(
        registered, (void *)host_function,
        g_memdup2(&(Registered){.module = module, .symbol = symbol}, sizeof(Registered)));
}

EXPORTED char __cudaInitModule(const Module *module G_GNUC_UNUSED)
{
    backend_give_up("__managed__ variables");
}

EXPORTED void __cudaUnregisterFatBinary(void)
{
}
ALSO_NAMED(__cudaRegisterVar, __cudaUnregisterFatBinary);
ALSO_NAMED(__cudaRegisterManagedVar, __cudaUnregisterFatBinary);
/* NOLINTEND(bugprone-reserved-identifier) */

const Note *modules_note(void)
{
    return any_note;
}

static void record_kernel(const Call *cause, const KernelSource *source, const Function *function)
{
    static GSList *programs;
    if (!g_slist_find(programs, source->program)) {
        programs = g_slist_prepend(programs, (void *)source->program);
        const Call creation = cuda_implied(cause, RECORD_CREATE_PROGRAM, source->program);
        const Call build = cuda_implied(cause, RECORD_BUILD, source->program);
        cuda_record(&creation, source->recorded);
        cuda_record(&build, NULL);
    }
    Call creation = cuda_implied(cause, RECORD_CREATE_KERNEL, function);
    creation.record.program = (uintptr_t)source->program;
    cuda_record(&creation, source->name);
}

Function *modules_find(const Call *cause, const void *host_function)
{
    Registered *entry = registered ? g_hash_table_lookup(registered, host_function) : NULL;
    if (!entry || entry->function.code)
        return entry ? &entry->function : NULL;
    if (!entry->module->note)
        backend_give_up("kernels from a library, or from an nvcc that was called by its path");
    const KernelSource source = source_compile(entry->module->note, entry->symbol);
    const GPtrArray *kernels = source.program->kernels;
    for (guint i = 0; i < kernels->len; i++)
        if (g_str_equal(((const Kernel *)kernels->pdata[i])->name, source.name))
            entry->function.code = kernels->pdata[i];
    if (!entry->function.code)
        backend_give_up("the kernel %s, whose source it cannot find", source.name);
    backend_check_parameters(entry->function.code);
    record_kernel(cause, &source, &entry->function);
    g_free(source.name);
    g_free(source.recorded);
    return &entry->function;
}
