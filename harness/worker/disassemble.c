/* Prints the IR inside one of POCL's binaries, with the LLVM that POCL has loaded. */
#include <string.h>

#include "base/error.h"
#include "vgpu/llvm.h"
#include "worker/worker.h"

#define BITCODE_MAGIC "BC\xC0\xDE"

/* POCL stores each file after its length. */
static const char *find_bitcode(GBytes *binary, guint32 *length)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(binary, &size);
    const char *start = memmem(data, size, BITCODE_MAGIC, strlen(BITCODE_MAGIC));
    if (!start || (size_t)(start - data) < sizeof *length)
        return NULL;
    memcpy(length, start - sizeof *length, sizeof *length);
    return *length <= size - (start - data) ? start : NULL;
}

bool operation_disassemble(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                           GError **error)
{
    guint32 length = 0;
    const char *bitcode = find_bitcode(request->blob, &length);
    Ref module = NULL;
    if (!bitcode || !llvm_load_pocls() ||
        llvm.ParseBitcodeInContext2(llvm.ContextCreate(),
                                    llvm.CreateMemoryBufferWithMemoryRangeCopy(bitcode, length, ""),
                                    &module))
        return error_set(error, ERROR_MACHINE, "cannot read the IR in this driver's binaries");
    char *text = llvm.PrintModuleToString(module);
    reply->blob = g_bytes_new_take(text, strlen(text));
    return true;
}
