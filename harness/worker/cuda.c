#include "worker/cuda.h"

#include <dlfcn.h>
#include <string.h>

#include "vgpu/compile.h"

#define TOOLKIT "/usr/local/cuda"

/* NVRTC has no standard library, and the source has lost its includes. */
static const char prelude[] =
    "typedef unsigned uint, uint32_t; typedef unsigned short ushort, uint16_t;"
    "typedef unsigned char uchar, uint8_t; typedef unsigned long ulong;"
    "typedef unsigned long long uint64_t, uintptr_t;"
    "typedef int int32_t; typedef long long int64_t; namespace std { using ::uint32_t, ::size_t; "
    "}\n"
    "#define INT_MAX 2147483647\n#define INT_MIN (-INT_MAX - 1)\n#define UINT_MAX 0xffffffffU\n"
    "#define UINT32_MAX UINT_MAX\n#define FLT_MAX 3.402823466e38F\n";

static struct {
    int (*CreateProgram)(void **, const char *, const char *, int, void *, void *);
    int (*CompileProgram)(void *, int, const char *const *);
    int (*GetProgramLogSize)(void *, size_t *), (*GetProgramLog)(void *, char *);
    int (*GetPTXSize)(void *, size_t *), (*GetPTX)(void *, char *);
} nvrtc;

static bool load_nvrtc(void)
{
    void *library =
        dlopen(TOOLKIT "/lib64/libnvrtc.so", RTLD_LAZY) ?: dlopen("libnvrtc.so", RTLD_LAZY);
#define LOAD(name) (*(void **)&nvrtc.name = dlsym(library, "nvrtc" #name))
    return library && LOAD(CreateProgram) && LOAD(CompileProgram) && LOAD(GetProgramLogSize) &&
           LOAD(GetProgramLog) && LOAD(GetPTXSize) && LOAD(GetPTX);
}

static char *fetch_text(void *program, int (*get_size)(void *, size_t *),
                        int (*get)(void *, char *))
{
    size_t size = 0;
    get_size(program, &size);
    char *text = g_malloc0(size + 1);
    get(program, text);
    return text;
}

/* OpenCL finds a kernel by its plain name, and wants to be told where its pointers point. */
static void adapt_kernel(GString *ptx, const char *name, const char *kinds)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("\\.entry (_Z(?:L?|N\\w*?)%zu%s\\w*)\\(([^)]*)\\)", strlen(name), escaped);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, ptx->str, G_REGEX_RAW, 0);
    if (g_strv_length(parts) != 4)
        return;
    g_auto(GStrv) parameters = g_strsplit(parts[2], ",", -1);
    g_string_printf(ptx, "%s.entry %s(", parts[0], parts[1]);
    for (guint i = 0; kinds[i]; i++) {
        g_string_append(ptx, i ? ",\n" : "\n");
        if (kinds[i] == 'n')
            g_string_append(ptx, i < g_strv_length(parameters) ? parameters[i] : "");
        else
            g_string_append_printf(ptx, ".param .u64 .ptr .%s .align 16 %s_param_%u",
                                   kinds[i] == 's' ? "shared" : "global", parts[1], i);
    }
    g_string_append_printf(ptx, ")%s", parts[3]);
    g_string_replace(ptx, parts[1], name, 0);
}

char *cuda_to_ptx(const char *source, const char *options, char **log)
{
    const char *kernels = g_strrstr(source, COMPILE_KERNEL_LIST);
    if (!kernels || !load_nvrtc()) {
        *log = g_strdup("NVRTC, a part of the CUDA toolkit, is not in " TOOLKIT);
        return NULL;
    }
    g_autofree char *text = g_strconcat(
        strstr(source, "half") ? "#include <cuda_fp16.h>\n" : "",
        strstr(source, "bfloat16") ? "#include <cuda_bf16.h>\n" : "",
        strstr(source, "nvcuda") ? "#include <mma.h>\n" : "",
        strstr(source, "cooperative_groups")
            ? "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\n"
              "#include <cooperative_groups/scan.h>\n"
            : "",
        prelude, "#line 1\n", source, NULL);
    g_autofree char *words = g_strconcat("-std=c++20 -default-device -arch=compute_80 -I" TOOLKIT
                                         "/include -I" TOOLKIT "/include/cccl",
                                         *options ? " " : "", options, NULL);
    g_auto(GStrv) list = g_regex_split_simple(" +", g_strstrip(words), 0, 0);
    void *program = NULL;
    const bool built = !nvrtc.CreateProgram(&program, text, "kernel.cl", 0, NULL, NULL) &&
                       !nvrtc.CompileProgram(program, g_strv_length(list), (const char **)list);
    *log = fetch_text(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog);
    if (!built)
        return NULL;
    g_autofree char *plain = fetch_text(program, nvrtc.GetPTXSize, nvrtc.GetPTX);
    GString *ptx = g_string_new(plain);
    /* CUDA starts shared memory at an aligned address, which lets its assembler join accesses and
     * load matrices. OpenCL starts it 4 bytes later, unless it is told otherwise. */
    for (int alignment = 1; alignment < 16; alignment *= 2) {
        g_autofree char *weaker = g_strdup_printf(".shared .align %d .b8 ", alignment);
        g_string_replace(ptx, weaker, ".shared .align 16 .b8 ", 0);
    }
    g_auto(GStrv) entries = g_strsplit(kernels + strlen(COMPILE_KERNEL_LIST), " ", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, ":", 2);
        if (g_strv_length(pair) == 2)
            adapt_kernel(ptx, pair[0], pair[1]);
    }
    return g_string_free(ptx, false);
}
