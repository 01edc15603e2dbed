#include "vgpu/clang.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/message.h"
#include "sandbox/spawn.h"
#include "sandbox/usage.h"
#include "vgpu/llvm.h"

enum {
    CLANG_LIBRARY_BYTES = 400 << 20,
    MAX_PROGRAM_BYTES = 1 << 20, /* A larger clang has its own copy of the libraries. */
};

static int (*preloaded_main)(int count, char **arguments);
static size_t loaded_bytes = CLANG_LIBRARY_BYTES;

/* dlopen refuses a program that says that it is one. One that has variables for each thread, or
 * copies of its libraries' variables, does need to be the main program. The file is the system's.
 */
static bool make_into_library(char *file)
{
    const Elf64_Ehdr *header = (Elf64_Ehdr *)file;
    if (memcmp(file, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_X86_64)
        return false;
    const Elf64_Shdr *sections = (Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        char *const first = file + section->sh_offset, *const end = first + section->sh_size;
        if (section->sh_flags & SHF_TLS)
            return false;
        for (char *at = first; section->sh_type == SHT_RELA && at < end; at += sizeof(Elf64_Rela))
            if (ELF64_R_TYPE(((Elf64_Rela *)at)->r_info) == R_X86_64_COPY)
                return false;
        for (char *at = first; section->sh_type == SHT_DYNAMIC && at < end; at += sizeof(Elf64_Dyn))
            if (((Elf64_Dyn *)at)->d_tag == DT_FLAGS_1)
                ((Elf64_Dyn *)at)->d_un.d_val &= ~DF_1_PIE;
    }
    return true;
}

void clang_preload(void)
{
#ifdef __SANITIZE_ADDRESS__ /* Its allocator hides clang's own message about memory. */
    return;
#endif
    g_autoptr(GBytes) program =
        llvm.is_pocls ? file_read(llvm.clang, MAX_PROGRAM_BYTES, NULL) : NULL;
    const size_t size = program ? g_bytes_get_size(program) : 0;
    if (size < sizeof(Elf64_Ehdr))
        return;
    g_autofree char *copy = g_memdup2(g_bytes_get_data(program, NULL), size);
    g_auto(Descriptor) file = memfd_create("clang", MFD_CLOEXEC);
    if (file < 0 || !make_into_library(copy) || write(file, copy, size) != (ssize_t)size)
        return;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    void *library = dlopen(path, RTLD_NOW);
    if (library && (preloaded_main = dlsym(library, "main")))
        loaded_bytes = MAX(loaded_bytes, usage_mapped_bytes(getpid()));
}

/* clgrade watches this process's memory but not its child's, so the child gets a limit. GLib's way
 * to set one would copy this process, and needs /proc. */
bool clang_run(char **command, int *status, char *log, GError **error)
{
    const struct rlimit limit = {CLANG_MEMORY_BYTES + loaded_bytes,
                                 CLANG_MEMORY_BYTES + loaded_bytes};
    g_auto(Descriptor) messages = open("kernel.log", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    // NOLINTBEGIN(clang-analyzer-*): the child of vfork makes only system calls.
    const pid_t child = messages < 0 ? -1 : preloaded_main ? _Fork() : vfork();
    if (child == 0) {
        setrlimit(RLIMIT_AS, &limit);
        dup2(messages, STDERR_FILENO);
        close(SPAWN_SOCKET);
        if (preloaded_main)
            _exit(preloaded_main(g_strv_length(command), command));
        execv(command[0], command);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-*)
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
        return error_from_errno(error, "cannot run clang");
    return pread(messages, log, MESSAGE_MAX_LOG_BYTES, 0) >= 0 ||
           error_from_errno(error, "cannot read clang's messages");
}
