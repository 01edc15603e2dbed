/* POCL links each kernel with ld, which spends most of its time reading the C library. A kernel
 * finds those functions anyway once it is loaded, so they are left off the command line. */
#include <dlfcn.h>
#include <glib.h>
#include <stdbool.h>

/* Takes the place of the C library's posix_spawn() for the whole worker. */
int slim_spawn(pid_t *pid, const char *path, const void *actions, const void *attributes,
               char **argv, char **environment) __asm__("posix_spawn");
int slim_spawn(pid_t *pid, const char *path, const void *actions, const void *attributes,
               char **argv, char **environment)
{
    static const char *const loaded[] = {"-lc", "-lm", "-lgcc_s", NULL};
    const bool links = g_str_has_suffix(path, "/ld");
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (; *argv; argv++)
        if (!links || !g_strv_contains(loaded, *argv))
            g_ptr_array_add(kept, *argv);
    g_ptr_array_add(kept, NULL);
    typeof(slim_spawn) *spawn = dlsym(RTLD_NEXT, "posix_spawn");
    return spawn(pid, path, actions, attributes, (char **)kept->pdata, environment);
}
