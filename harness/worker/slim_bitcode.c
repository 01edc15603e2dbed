#include "base/text.h"
#include "vgpu/llvm.h"
#include "worker/slim.h"

gboolean slim_bitcode(const char *library, const char *copy, gboolean (*keep)(const char *symbol))
{
    Ref context = llvm_load_pocls() ? llvm.ContextCreate() : NULL, buffer = NULL, whole = NULL;
    char *message = NULL;
    if (!context || llvm.CreateMemoryBufferWithContentsOfFile(library, &buffer, &message) ||
        llvm.GetBitcodeModuleInContext2(context, buffer, &whole))
        return false;

    /* The module is lazy, and the linker reads a link-once function only if something uses it. */
    g_autoptr(GHashTable) weakened = text_table_new(NULL);
    FOR_LLVM_FUNCTIONS (function, whole) {
        if (llvm.IsDeclaration(function) || llvm.GetLinkage(function) != IR_EXTERNAL_LINKAGE ||
            keep(llvm_name(function)))
            continue;
        llvm.SetLinkage(function, IR_LINK_ONCE_ODR_LINKAGE);
        g_hash_table_add(weakened, g_strdup(llvm_name(function)));
    }
    Ref part = llvm.ModuleCreateWithNameInContext("slim", context);
    if (llvm.LinkModules2(part, whole))
        return false;
    FOR_LLVM_FUNCTIONS (function, part)
        if (g_hash_table_contains(weakened, llvm_name(function)))
            llvm.SetLinkage(function, IR_EXTERNAL_LINKAGE);
    return llvm.WriteBitcodeToFile(part, copy) == 0;
}
