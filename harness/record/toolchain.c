#include "record/toolchain.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/list.h"

#define USUAL_TOOLKIT "/usr/local/cuda"

/* Also for a path whose end does not exist yet. Interned. */
static const char *resolve(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(whole, NULL);
    if (real)
        return text_intern_path(real);
    g_autofree char *parent = g_path_get_dirname(whole);
    return file_join(resolve(parent), strrchr(whole, '/') + 1);
}

static bool holds(const char *folder, const char *path)
{
    return g_str_has_prefix(file_join(resolve(path), "/"), file_join(folder, "/"));
}

static bool has_folder(const char *folder, const char *name)
{
    return g_file_test(file_join(folder, name), G_FILE_TEST_IS_DIR);
}

/* Why students must not be given the folder, or NULL. */
static const char *objection(const char *folder, const Task *task, const char *results)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return "is not a folder on this machine";
    if (g_regex_match_simple(
            "^/(usr(/local)?|var|root|home(/[^/]+)?|(etc|proc|sys|dev|run)(/.*)?)?$", folder,
            G_REGEX_RAW, 0) ||
        holds(folder, g_get_home_dir()) || holds(folder, g_get_user_data_dir()))
        return "is a system or home folder, and students could read all of it";
    const struct {
        const char *path, *objection;
    } secrets[] = {
        {results, "holds the results, which students could then read"},
        {install_cache_path(""), "holds clgrade's cache, which students could then read"},
        {g_get_tmp_dir(), "holds the temporary folder, where other students' work is built"},
        {task->folder, "holds the task, which students could then read"},
        {".", "holds the current folder, which students could then read"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        if (secrets[i].path && holds(folder, secrets[i].path))
            return secrets[i].objection;
    if (strpbrk(folder, ":;$"))
        return "has \":\", \";\" or \"$\" in its path";
    return has_folder(folder, "bin") || has_folder(folder, "include") ||
                   has_folder(folder, "lib") || has_folder(folder, "lib64")
               ? NULL
               : "has no bin, include, lib or lib64 folder";
}

static bool has_nvcc(const char *folder)
{
    return g_file_test(file_join(folder, "bin/nvcc"), G_FILE_TEST_IS_EXECUTABLE);
}

GStrv toolchain_open(const Task *task, const char *results, GError **error)
{
    const cJSON *setting = task->host->toolchain;
    const bool is_list = cJSON_IsArray(setting);
    bool lacks_nvcc = task->host->is_cuda;
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (const cJSON *item = is_list ? setting->child : setting; item;
         item = is_list ? item->next : NULL) {
        g_autofree char *base = g_canonicalize_filename(task->folder, NULL);
        g_autofree char *path = g_canonicalize_filename(item->valuestring, base);
        const char *folder = resolve(path), *reason = objection(folder, task, results);
        if (reason)
            return error_set_null(error, ERROR_USAGE, "task %s: the \"toolchain\" %s %s",
                                  task->name, path, reason);
        g_strv_builder_add(folders, folder);
        lacks_nvcc &= !has_nvcc(folder);
    }
    if (lacks_nvcc && has_nvcc(USUAL_TOOLKIT))
        g_strv_builder_add(folders, resolve(USUAL_TOOLKIT));
    return g_strv_builder_end(folders);
}

bool toolchain_check_nvcc(char *const *folders, GError **error)
{
    while (*folders && !has_nvcc(*folders))
        folders++;
    return *folders || has_nvcc("/usr") ||
           error_set(
               error, ERROR_MACHINE,
               "building a CUDA program needs nvcc. Install the CUDA toolkit in " USUAL_TOOLKIT
               ", or add its folder to the task's \"toolchain\"");
}

static void add_file_to_key(const char *path, GChecksum *key)
{
    struct stat status = {0};
    stat(path, &status);
    const gint64 facts[] = {status.st_size, status.st_mtime};
    cache_key_add_text(key, path);
    if (!S_ISDIR(status.st_mode))
        cache_key_add(key, facts, sizeof facts);
}

void toolchain_add_to_key(char *const *folders, GChecksum *key)
{
    static const char *const tools[] = {"cc", "c++", "gcc", "g++", "ld", "cmake", "make"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        add_file_to_key(file_join("/usr/bin", tools[i]), key);
    static const char *const parts[] = {"bin", "include", "lib", "lib64", "conda-meta"};
    for (; *folders; folders++) {
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            const char *part = file_join(*folders, parts[i]);
            g_autoptr(GPtrArray) names = file_list(part);
            FOR_EACH (const char, name, names) {
                g_autofree char *path = g_build_filename(part, name, NULL);
                add_file_to_key(path, key);
            }
        }
    }
}

void toolchain_set_variables(char *const *folders, cJSON *environment)
{
    static const struct {
        const char *name, *first, *parts[5];
    } variables[] = {
        {"PATH", "/usr/bin:/bin", {"bin"}},
        {"CMAKE_PREFIX_PATH", "", {""}},
        {"PKG_CONFIG_PATH", "", {"lib/pkgconfig", "lib64/pkgconfig", "share/pkgconfig"}},
        {"C_INCLUDE_PATH", "", {"include"}},
        {"CPLUS_INCLUDE_PATH", "", {"include"}},
        {"LIBRARY_PATH", "", {"lib", "lib64", "lib/stubs", "lib64/stubs"}},
        {"LD_RUN_PATH", "", {"lib", "lib64"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autoptr(GString) value = g_string_new(variables[i].first);
        for (char *const *folder = folders; *folder; folder++)
            for (const char *const *part = variables[i].parts; *part; part++)
                if (has_folder(*folder, *part))
                    g_string_append_printf(value, "%s%s", value->len ? ":" : "",
                                           file_join(*folder, *part));
        if (value->len)
            json_set_string(environment, variables[i].name, value->str);
    }
    /* CMake would look for a compiler in the prefixes before PATH. */
    if (*folders && g_file_test("/usr/bin/cc", G_FILE_TEST_EXISTS))
        json_set_string(environment, "CC", "/usr/bin/cc");
    if (*folders && g_file_test("/usr/bin/c++", G_FILE_TEST_EXISTS))
        json_set_string(environment, "CXX", "/usr/bin/c++");
}

void toolchain_link_loader(const char *folder)
{
    static const char *const names[] = {"libOpenCL.so", "libOpenCL.so.1"};
    glob_t found = {0};
    if (glob("/usr/{lib/*-linux-gnu,lib64,lib}/libOpenCL.so.1", GLOB_BRACE, NULL, &found) == 0 &&
        mkdir(folder, 0700) == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            g_autofree char *link = g_build_filename(folder, names[i], NULL);
            if (symlink(found.gl_pathv[0], link) != 0)
                break;
        }
    }
    globfree(&found);
}
