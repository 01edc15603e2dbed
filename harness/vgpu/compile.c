#include "vgpu/compile.h"

#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/process.h"
#include "vgpu/clang.h"
#include "vgpu/conditionals.h"
#include "vgpu/cuda_module.h"
#include "vgpu/cuda_source.h"
#include "vgpu/flatten.h"
#include "vgpu/shortcuts.h"
#include "vgpu/translate.h"

enum {
    MAX_CUDA_ATTEMPTS = 6,
};

/* Nothing is optimised, since that can remove a fault. Variables declared without a value get a
 * marked store, which says where they become unset. */
static const char clang_options[] =
    "-O0 -disable-O0-optnone -disable-llvm-passes -debug-info-kind=line-tables-only "
    "-ftrivial-auto-var-init=pattern -ferror-limit 20 -fno-caret-diagnostics -Wno-format "
    "-Wno-ignored-pragmas -emit-llvm-bc kernel.cl -o kernel.bc";

static const char opencl_options[] =
    "-cc1 -triple spir64 -x cl -finclude-default-header -fgnu89-inline "
    "-cl-kernel-arg-info -Wno-pedantic-core-features";

/* nvcc only warns of narrowing in braces and of "register". */
static const char cuda_options[] =
    "-cc1 -triple nvptx64-nvidia-cuda -target-cpu sm_80 -fcuda-is-device -x cuda -std=c++20 "
    "-ffp-contract=on -fno-builtin -fno-threadsafe-statics -fgnuc-version=4.2.1 "
    "-Wno-c++11-narrowing -Wno-register -Wno-deprecated -include clgrade.cuh";

static const char cuda_headers[] =
#include "cuda_headers.h"
    ;

/* Without -cl-std, code gets all that OpenCL C 3.0 adds except the generic address space. A pointer
 * that has lost its __global is then an error, as it is in any driver's default version. */
static const char default_version[] =
    "-cl-std=CL3.0 -cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,"
    "-__opencl_c_device_enqueue";

static bool run_clang(bool is_cuda, const char *options, int *status, char *log, GError **error)
{
    g_autofree char *words =
        g_strjoin(" ", is_cuda ? cuda_options : opencl_options, clang_options,
                  is_cuda || strstr(options, "-cl-std=") ? "" : default_version, options, NULL);
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, llvm.clang);
    for (char **word = list; *word; word++)
        if (**word && !g_str_equal(*word, "-cl-denorms-are-zero"))
            g_strv_builder_add(builder, *word);
    g_strv_builder_add_many(builder, "-internal-isystem", llvm.headers, NULL);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return clang_run(command, status, log, error);
}

static bool has_function(const char *name, void *module)
{
    return llvm.GetNamedFunction(module, name);
}

/* For a clang that has named no mistake. Its own crash is an error in the source; other endings are
 * a limit, or the machine's fault. */
static bool explain_ending(int status, const char *log, GString *errors, GError **error)
{
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (strstr(log, "LLVM ERROR: out of memory") || strstr(log, "std::bad_alloc"))
        g_set_error(error, PROCESS_ERROR, PROCESS_OVER_MEMORY, "%d MiB", CLANG_MEMORY_BYTES >> 20);
    else if (signal == SIGXFSZ)
        g_set_error(error, PROCESS_ERROR, PROCESS_OVER_OUTPUT, "%d MiB",
                    PROCESS_MAX_FILE_BYTES >> 20);
    else if (signal == SIGSEGV || signal == SIGABRT || signal == SIGILL || signal == SIGTRAP)
        g_string_append_printf(errors, "The compiler crashed (SIG%s).\n", sigabbrev_np(signal));
    else if (!strstr(log, "<command line>:") && !strstr(log, "error: invalid value") &&
             !strstr(log, "byte order mark detected"))
        error_set(error, ERROR_MACHINE, "clang ended without a result: %.300s", log);
    return !*error;
}

static bool compile_text(GBytes *source, bool is_cuda, const char *options, Compiled *compiled,
                         GError **error)
{
    g_autoptr(Conditionals) conditionals = conditionals_new(source);
    g_autoptr(GString) marked =
        conditionals_marked_source(conditionals, is_cuda ? "extern \"C\" __device__" : "");
    g_autofree char *messages = g_malloc0(MESSAGE_MAX_LOG_BYTES + 1);
    int status = 0;
    if (!file_write("kernel.cl", marked->str, marked->len, error) ||
        !run_clang(is_cuda, options, &status, messages, error))
        return false;
    g_autoptr(GString) errors = g_string_new(NULL);
    const bool names_a_line =
        WIFEXITED(status) &&
        g_regex_match_simple("kernel.cl:|:[0-9]+: (fatal )?error: ", messages, G_REGEX_RAW, 0);
    if (status != 0 && !names_a_line && !explain_ending(status, messages, errors, error))
        return false;
    *compiled = (Compiled){0};
    if (status == 0) {
        Ref bitcode = NULL, module = NULL;
        if (llvm.CreateMemoryBufferWithContentsOfFile("kernel.bc", &bitcode, &(char *){NULL}) ||
            llvm.ParseBitcodeInContext2(llvm.ContextCreate(), bitcode, &module))
            return error_set(error, ERROR_MACHINE, "cannot read what clang wrote");
        compiled->device_source = conditionals_resolve(conditionals, has_function, module);
        compiled->lacked_line = is_cuda ? cuda_module_adapt(module) : 0;
        if (!flatten_module(module, marked, error))
            return false;
        Program *program = translate_module(module, is_cuda, errors);
        for (guint i = 0; i < program->kernels->len; i++)
            shortcuts_find(program->kernels->pdata[i]);
        compiled->program = errors->len ? NULL : program;
    }
    compiled->log = text_shorten(g_string_append(errors, messages)->str, MESSAGE_MAX_LOG_BYTES);
    return true;
}

/* The macros of -D options come last, so that they cannot change the headers' own names. */
static bool write_cuda_headers(const GString *source, const char *options, GError **error)
{
    /* These parts take long to read, so only code that names them gets them. */
    static const char *const parts[] = {"half", "bfloat16", "nvcuda"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_printf(text, "#define __WITH_%s %d\n", parts[i],
                               strstr(source->str, parts[i]) || strstr(options, parts[i]));
    g_string_append(text, cuda_headers);
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    for (char **word = words; *word; word++) {
        const char *macro = g_str_equal(*word, "-D")        ? word[1]
                            : g_str_has_prefix(*word, "-D") ? *word + 2
                                                            : NULL;
        const char *value = macro ? strchr(macro, '=') : NULL;
        if (macro)
            g_string_append_printf(text, "#define %.*s %s\n", (int)strcspn(macro, "="), macro,
                                   value ? value + 1 : "1");
    }
    return file_write("clgrade.cuh", text->str, text->len, error);
}

static void note_what_is_lacked(const GString *text, Compiled *compiled)
{
    if (!compiled->program)
        compiled->lacked = cuda_source_lacked_name(compiled->log, &compiled->lacked_line);
    else if (compiled->lacked_line)
        compiled->lacked = g_strdup("several kernels with one name");
    else if (!compiled->program->kernels->len &&
             (compiled->lacked_line = cuda_source_template_line(text)))
        compiled->lacked = g_strdup("a kernel template that no launch gives constant arguments");
    if (compiled->lacked)
        compiled->program = NULL;
}

static void list_kernels(Compiled *compiled)
{
    g_autoptr(GBytes) source = compiled->device_source;
    GString *text = g_string_new_len(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    g_string_append(text, COMPILE_KERNEL_LIST);
    for (guint k = 0; k < compiled->program->kernels->len; k++) {
        const Kernel *kernel = compiled->program->kernels->pdata[k];
        g_string_append_printf(text, " %s:", kernel->name);
        for (guint i = 0; i < kernel->parameters->len; i++) {
            const Space space = g_array_index(kernel->parameters, Parameter, i).space;
            g_string_append_c(text, space == SPACE_GLOBAL ? 'g' : space == SPACE_LOCAL ? 's' : 'n');
        }
    }
    compiled->device_source = g_string_free_to_bytes(text);
}

/* clang is quick when it declares only the built-ins that are named, but then a helper called max
 * hides them. Drivers read the whole header, beside which such a helper is one more overload. */
static bool compile_opencl(GBytes *source, const char *options, Compiled *compiled, GError **error)
{
    g_autofree char *quick = g_strconcat("-fdeclare-opencl-builtins ", options, NULL);
    if (!compile_text(source, false, quick, compiled, error))
        return false;
    if (compiled->program ||
        !text_has_match(
            compiled->log,
            "error: (too \\w+ arguments to function|passing .* to parameter of incompatible)"))
        return true;
    Compiled whole;
    if (!compile_text(source, false, options, &whole, error))
        return false;
    g_free(whole.program ? compiled->log : whole.log);
    *compiled = whole.program ? whole : *compiled;
    return true;
}

/* Which declarations belong to the host shows only when they do not compile. */
bool compile_unit(GBytes *source, bool is_cuda, const char *options, Compiled *compiled,
                  GError **error)
{
    if (!is_cuda)
        return compile_opencl(source, options, compiled, error);
    g_autoptr(GString) text = cuda_source_for_device(source);
    if (!write_cuda_headers(text, options, error))
        return false;
    for (int attempt = 1;; attempt++) {
        g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
        if (!compile_text(bytes, true, "", compiled, error))
            return false;
        if (compiled->program || attempt == MAX_CUDA_ATTEMPTS ||
            !cuda_source_drop_unknown(text, compiled->log))
            break;
        g_free(compiled->log);
    }
    note_what_is_lacked(text, compiled);
    if (compiled->program)
        list_kernels(compiled);
    return true;
}

/* Loops of a known, small count are unrolled, which puts private arrays into registers. The others
 * stay as they are, and the estimate allows for their being unrolled in part. */
static const char optimisations[] =
    "function(sroa,early-cse,simplifycfg,%1$s,loop-mssa(loop-rotate,licm),simplifycfg,%1$s,"
    "loop(indvars,loop-unroll-full),sroa,early-cse<memssa>,simplifycfg,%1$s,"
    "loop-mssa(licm),adce,loop-simplify)";

Program *compile_optimised(const Program *program)
{
    static bool is_set_up;
    if (!is_set_up)
        llvm.ParseCommandLineOptions(2, (const char *[]){"clgrade", "-unroll-threshold=2500"}, "");
    is_set_up = true;
    Ref module = llvm.CloneModule(program->module);
    /* From LLVM 18 on, a pass that could go further ends the process unless it is told not to. */
    static const char *const combiners[] = {"instcombine<no-verify-fixpoint>", "instcombine"};
    for (size_t i = 0; i < G_N_ELEMENTS(combiners); i++) {
        g_autofree char *passes = g_strdup_printf(optimisations, combiners[i]);
        g_autoptr(GString) errors = g_string_new(NULL);
        if (!llvm.RunPasses(module, passes, NULL, llvm.CreatePassBuilderOptions()))
            return translate_module(module, program->is_cuda, errors);
    }
    return NULL;
}
