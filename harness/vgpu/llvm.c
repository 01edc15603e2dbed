#include "vgpu/llvm.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
    OLDEST_VERSION = 15,     /* The first whose pointers have no type. */
    VERSION_WITH_BYTES = 23, /* It numbers a new kind of constant after the integers. */
    NEWEST_VERSION = 40,
};

Llvm llvm;

static char *first_match(const char *folder, const char *pattern_format, int version)
{
    g_autofree char *pattern = g_strdup_printf(pattern_format, version);
    g_autofree char *whole = g_build_filename(folder, pattern, NULL);
    glob_t found = {0};
    glob(whole, GLOB_BRACE, NULL, &found);
    char *path = found.gl_pathc ? realpath(found.gl_pathv[0], NULL) : NULL;
    globfree(&found);
    return path;
}

/* Opens the LLVM that belongs to the clang of that version under a prefix. */
static void *open_toolchain(const char *prefix, int version, int flags)
{
    g_autofree char *link = g_strdup_printf("%s/bin/clang-%d", prefix, version);
    g_autofree char *clang = realpath(link, NULL);
    if (!clang)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename("../../lib", clang);
    g_autofree char *headers = first_match(folder, "clang/%d*/include", version);
    g_autofree char *library =
        first_match(folder, "{.,../lib64,../../*-linux-gnu}/libLLVM{-%1$d.so,.so.%1$d}*", version);
    void *handle = headers && library ? dlopen(library, RTLD_LAZY | flags) : NULL;
    if (handle) {
        llvm.is_pocls = flags == RTLD_NOLOAD;
        llvm.version = version;
        llvm.clang = g_steal_pointer(&clang);
        llvm.folder = g_steal_pointer(&folder);
        llvm.headers = g_steal_pointer(&headers);
    }
    return handle;
}

static int find_pocl(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *path)
{
    *(const char **)path = object->dlpi_name;
    return strstr(object->dlpi_name, "/libpocl.so") != NULL;
}

static const char *pocl_path(void)
{
    const char *path = NULL;
    return dl_iterate_phdr(find_pocl, &path) ? path : NULL;
}

static void *open_pocl(void)
{
    return pocl_path() ? dlopen(pocl_path(), RTLD_NOW | RTLD_NOLOAD) : NULL;
}

/* Two of conda-forge's versions share some variables in one process, and then neither works. So
 * beside a POCL that has an LLVM, only that one is taken. */
static void *open_best_toolchain(void)
{
    const bool pocl_has_llvm = open_pocl() && dlsym(open_pocl(), "LLVMContextCreate");
    g_autofree char *beside_pocl =
        pocl_path() ? g_canonicalize_filename("../..", pocl_path()) : NULL;
    const char *const prefixes[] = {beside_pocl ?: "/usr", "/usr"};
    static const int attempts[] = {RTLD_NOLOAD, 0};
    void *handle = NULL;
    for (size_t attempt = 0; attempt < G_N_ELEMENTS(attempts); attempt++)
        for (size_t i = attempt > 0 && pocl_has_llvm; i < G_N_ELEMENTS(prefixes); i++)
            for (int version = NEWEST_VERSION; !handle && version >= OLDEST_VERSION; version--)
                handle = open_toolchain(prefixes[i], version, attempts[attempt]);
    return handle;
}

/* Gives the name of a function that is missing, or NULL. */
static const char *find_functions(void *library)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define LLVM_LIST(type, name, parameters) {"LLVM" #name, offsetof(Llvm, name)},
        LLVM_FUNCTIONS(LLVM_LIST)};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (!(G_STRUCT_MEMBER(void *, &llvm, functions[i].offset) =
                  dlsym(library, functions[i].name)))
            return functions[i].name;
    llvm.GetSwitchCaseValue = dlsym(library, "LLVMGetSwitchCaseValue");
    llvm.demangle = dlsym(library, "__cxa_demangle");
    return llvm.demangle ? NULL : "a C++ library";
}

bool llvm_load(GError **error)
{
    void *library = open_best_toolchain();
    if (!library)
        return error_set(error, ERROR_MACHINE,
                         "clang %d or later, which the virtual GPU needs, cannot be loaded. It "
                         "comes with POCL: sudo apt-get install pocl-opencl-icd",
                         OLDEST_VERSION);
    const char *missing = find_functions(library);
    return !missing ||
           error_set(error, ERROR_MACHINE, "the LLVM in %s lacks %s", llvm.folder, missing);
}

bool llvm_load_pocls(void)
{
    void *pocl = open_pocl();
    return pocl && !find_functions(pocl);
}

unsigned llvm_attribute(const char *name)
{
    return llvm.GetEnumAttributeKindForName(name, strlen(name));
}

const char *llvm_name(Ref value)
{
    return llvm.GetValueName2(value, &(size_t){0}) ?: "";
}

int llvm_value_kind(Ref value)
{
    const int kind = llvm.GetValueKind(value);
    return kind - (llvm.version >= VERSION_WITH_BYTES && kind > IR_CONSTANT_INTEGER);
}

int llvm_opcode(Ref value)
{
    const int kind = llvm_value_kind(value);
    const int opcode = kind == IR_INSTRUCTION           ? llvm.GetInstructionOpcode(value)
                       : kind == IR_CONSTANT_EXPRESSION ? llvm.GetConstOpcode(value)
                                                        : 0;
    return opcode == IR_PLAIN_BR || opcode == IR_CONDITIONAL_BR ? IR_BR : opcode;
}

static unsigned metadata_kind(Ref context, const char *name)
{
    return llvm.GetMDKindIDInContext(context, name, strlen(name));
}

bool llvm_marks_unset(Ref context, Ref instruction)
{
    return llvm.GetMetadata(instruction, metadata_kind(context, "annotation"));
}

Ref llvm_function_metadata(Ref context, Ref function, const char *kind)
{
    size_t count = 0;
    g_autofree void *entries = llvm.GlobalCopyAllMetadata(function, &count);
    for (size_t i = 0; i < count; i++)
        if (llvm.ValueMetadataEntriesGetKind(entries, i) == metadata_kind(context, kind))
            return llvm.MetadataAsValue(context, llvm.ValueMetadataEntriesGetMetadata(entries, i));
    return NULL;
}
