/* Compiles in a folder of its own, just below the program's, where no file of the student's is. */
#include <fcntl.h>

#include "base/file.h"
#include "worker/standin/backend.h"

/* The compiler's options cannot hold a space, which the way to the program's folder may have. */
static char *seen_from_below(const char *folder)
{
    g_autofree char *base = g_get_current_dir();
    g_autofree char *whole = g_canonicalize_filename(folder, base);
    GString *path = g_string_new("..");
    size_t length = strlen(base);
    while (length && (strncmp(whole, base, length) != 0 || !strchr("/", whole[length]))) {
        length = (char *)memrchr(base, '/', length) - base;
        g_string_append(path, "/..");
    }
    return g_string_free(g_string_append(path, whole + length), false);
}

static char *join_options(const char *const *options)
{
    GString *joined = g_string_new("-I..");
    for (; *options; options++) {
        g_autofree char *folder =
            g_str_has_prefix(*options, "-I") ? seen_from_below(*options + 2) : NULL;
        if (strchr(folder ?: *options, ' '))
            backend_give_up("a space in the build option %s", *options);
        g_string_append_printf(joined, folder ? " -I%s" : " %s", folder ?: *options);
    }
    return g_string_free(joined, false);
}

void backend_load_compiler(void)
{
    g_autoptr(GError) error = NULL;
    if (!llvm.clang && !llvm_load(&error))
        backend_give_up("kernels: %s", error->message);
}

static Compiled *compile_below(GBytes *source, bool is_cuda, const char *options)
{
    g_autoptr(GError) error = NULL;
    backend_load_compiler();
    char folder[] = "clgrade-build-XXXXXX";
    g_auto(Descriptor) start = open(".", O_PATH | O_CLOEXEC);
    if (!g_mkdtemp(folder) || chdir(folder) != 0)
        backend_give_up("kernels in a folder that cannot be written");
    Compiled *compiled = g_new0(Compiled, 1);
    if (!compile_unit(source, is_cuda, options, compiled, &error) || fchdir(start) != 0)
        backend_give_up("this program: %s", error ? error->message : "its folder is gone");
    file_remove_tree(folder);
    return compiled;
}

const Compiled *backend_build(GBytes *source, bool is_cuda, const char *const *options)
{
    static GHashTable *builds;
    builds = builds ?: g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *joined = join_options(options);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, source);
    g_autofree char *key = g_strdup_printf("%s %d %s", digest, is_cuda, joined);
    Compiled *compiled = g_hash_table_lookup(builds, key);
    if (!compiled)
        g_hash_table_insert(builds, g_steal_pointer(&key),
                            compiled = compile_below(source, is_cuda, joined));
    return compiled;
}
