/* Prints the IR inside one of POCL's binaries, with the LLVM that POCL has loaded. */
#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "worker/slim.h"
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
    void *pocl = slim_pocl_library();
    void *(*create_context)(void) = dlsym(pocl, "LLVMContextCreate");
    void *(*create_buffer)(const char *, size_t, const char *) =
        dlsym(pocl, "LLVMCreateMemoryBufferWithMemoryRangeCopy");
    int (*parse)(void *, void *, void **, char **) = dlsym(pocl, "LLVMParseBitcodeInContext");
    char *(*print)(void *) = dlsym(pocl, "LLVMPrintModuleToString");
    guint32 length = 0;
    const char *bitcode = find_bitcode(request->blob, &length);
    void *module = NULL;
    char *message = NULL;
    if (!create_context || !create_buffer || !parse || !print || !bitcode ||
        parse(create_context(), create_buffer(bitcode, length, ""), &module, &message))
        return error_set(error, ERROR_MACHINE, "cannot read the IR in this driver's binaries");
    char *text = print(module);
    reply->blob = g_bytes_new_take(text, strlen(text));
    return true;
}
