/* Uses LLVM's stable C interface, from whichever version POCL has loaded. */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "worker/slim.h"

enum {
    EXTERNAL_LINKAGE = 0,
    LINK_ONCE_ODR_LINKAGE = 3,
};

#define LLVM_FUNCTIONS(X)                                                                          \
    X(void *, ContextCreate, (void))                                                               \
    X(int, CreateMemoryBufferWithContentsOfFile, (const char *, void **, char **))                 \
    X(int, GetBitcodeModuleInContext, (void *, void *, void **, char **))                          \
    X(void *, ModuleCreateWithNameInContext, (const char *, void *))                               \
    X(void *, GetFirstFunction, (void *))                                                          \
    X(void *, GetNextFunction, (void *))                                                           \
    X(const char *, GetValueName2, (void *, size_t *))                                             \
    X(int, IsDeclaration, (void *))                                                                \
    X(int, GetLinkage, (void *))                                                                   \
    X(void, SetLinkage, (void *, int))                                                             \
    X(int, LinkModules2, (void *, void *))                                                         \
    X(int, WriteBitcodeToFile, (void *, const char *))

#define DECLARE(type, name, parameters)                                                            \
    type(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    LLVM_FUNCTIONS(DECLARE)
} llvm;

static int find_pocl(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *path)
{
    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "/libpocl.so") != NULL;
}

void *slim_pocl_library(void)
{
    const char *path = NULL;
    return dl_iterate_phdr(find_pocl, &path) ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
}

static bool find_functions(void)
{
    void *pocl = slim_pocl_library();
    bool found = pocl;
#define FIND(type, name, parameters) found = found && (llvm.name = dlsym(pocl, "LLVM" #name));
    LLVM_FUNCTIONS(FIND)
    return found;
}

#define FOR_FUNCTIONS(function, module)                                                            \
    for (void *(function) = llvm.GetFirstFunction(module); (function);                             \
         (function) = llvm.GetNextFunction(function))

gboolean slim_bitcode(const char *library, const char *copy, gboolean (*keep)(const char *symbol))
{
    void *context = find_functions() ? llvm.ContextCreate() : NULL, *buffer = NULL, *whole = NULL;
    char *message = NULL;
    if (!context || llvm.CreateMemoryBufferWithContentsOfFile(library, &buffer, &message) ||
        llvm.GetBitcodeModuleInContext(context, buffer, &whole, &message))
        return false;

    /* The module is lazy, and the linker reads a link-once function only if something uses it. */
    g_autoptr(GHashTable) weakened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t length = 0;
    FOR_FUNCTIONS (function, whole) {
        const char *name = llvm.GetValueName2(function, &length);
        if (llvm.IsDeclaration(function) || llvm.GetLinkage(function) != EXTERNAL_LINKAGE ||
            keep(name))
            continue;
        llvm.SetLinkage(function, LINK_ONCE_ODR_LINKAGE);
        g_hash_table_add(weakened, g_strdup(name));
    }
    void *part = llvm.ModuleCreateWithNameInContext("slim", context);
    if (llvm.LinkModules2(part, whole))
        return false;
    FOR_FUNCTIONS (function, part)
        if (g_hash_table_contains(weakened, llvm.GetValueName2(function, &length)))
            llvm.SetLinkage(function, EXTERNAL_LINKAGE);
    return llvm.WriteBitcodeToFile(part, copy) == 0;
}
