/* The folder in which a student's project is built and run. A confined worker fills and reads it,
 * since the project's own commands can put anything there. */
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "base/bundle.h"
#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "sandbox/supervisor.h"
#include "worker/worker.h"

typedef struct {
    const char *from, *to; /* The folder that the files were made in, and this one; or NULL. */
    bool fills_blanks;
    GError **error;
} Unpacker;

static bool unpack_file(const char *path, guint32 mode, GBytes *bytes, void *context)
{
    const Unpacker *unpacker = context;
    g_autofree char *folder = S_ISDIR(mode) ? g_strdup(path) : g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    struct stat status;
    /* A blank that the build has filled is a generated file, which it will generate again. */
    if (S_ISDIR(mode) || (unpacker->fills_blanks && stat(path, &status) == 0 && status.st_size))
        return true;

    const size_t size = g_bytes_get_size(bytes);
    g_autofree char *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    const size_t length = unpacker->from ? strlen(unpacker->from) : 0;
    for (char *at = data;
         at && length && (at = memmem(at, data + size - at, unpacker->from, length)); at += length)
        memcpy(at, unpacker->to, length);

    g_auto(Descriptor) file = open(path, O_WRONLY | O_CREAT | O_TRUNC, (mode & 0700) | 0600);
    return (file >= 0 && write(file, data, size) == (ssize_t)size) ||
           error_from_errno(unpacker->error, "cannot write %s", path);
}

static gint64 modified_at(const struct stat *status)
{
    return status->st_mtim.tv_sec * (gint64)1e9 + status->st_mtim.tv_nsec;
}

static gint64 file_clock(void)
{
    struct stat status = {0};
    g_auto(Descriptor) file = open("stamp", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    fstat(file, &status);
    return modified_at(&status);
}

bool operation_unpack(Worker *worker G_GNUC_UNUSED, const Message *request,
                      Message *reply G_GNUC_UNUSED, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    Unpacker unpacker = {json_string(request->json, "from", NULL), here,
                         json_flag(request->json, "fills_blanks"), error};
    if (unpacker.from && strlen(unpacker.from) != strlen(here))
        return error_set(error, ERROR_MACHINE, "the files were made in a folder of another length");
    /* make must find these files newer than the last, however coarse the file system's clock. */
    for (const gint64 last = file_clock(); unpacker.fills_blanks && last && file_clock() == last;)
        g_usleep(G_USEC_PER_SEC / 500);
    return bundle_visit(request->blob, unpack_file, &unpacker);
}

typedef struct {
    char *path;
    struct stat status;
} Entry;

static GArray *entries;

static int list_entry(const char *path, const struct stat *status, int type G_GNUC_UNUSED,
                      struct FTW *position G_GNUC_UNUSED)
{
    g_array_append_vals(entries, &(Entry){g_strdup(path), *status}, 1);
    return 0;
}

static int compare_ages(gconstpointer a, gconstpointer b)
{
    const gint64 difference =
        modified_at(&((const Entry *)a)->status) - modified_at(&((const Entry *)b)->status);
    return (difference > 0) - (difference < 0);
}

/* Oldest first: written again in that order, the files are as up to date as they were. */
bool operation_pack(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                    GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) found = entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    bool fits = nftw(json_string(request->json, "folder", ""), list_entry, 32, FTW_PHYS) == 0;
    g_array_sort(found, compare_ages);
    size_t room = MESSAGE_MAX_BLOB_BYTES;
    FOR_VALUES (const Entry, entry, found) {
        g_autofree char *path = entry->path;
        g_autoptr(GBytes) bytes =
            S_ISDIR(entry->status.st_mode) ? g_bytes_new(NULL, 0) : file_read(path, room, NULL);
        fits = fits && bytes;
        if (fits) {
            bundle_add(bundle, path, entry->status.st_mode, bytes);
            room -= g_bytes_get_size(bytes);
        }
    }
    g_autoptr(GBytes) packed = bundle_end(bundle);
    if (fits && g_bytes_get_size(packed) <= MESSAGE_MAX_BLOB_BYTES)
        reply->blob = g_steal_pointer(&packed);
    return true;
}

bool operation_supervise(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                         GError **error)
{
    const cJSON *json = request->json;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    JSON_FOREACH (word, json_get(json, "command"))
        g_strv_builder_add(words, cJSON_GetStringValue(word));
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) environment = g_get_environ();
    JSON_FOREACH (variable, json_get(json, "environment"))
        environment = g_environ_setenv(environment, variable->string, variable->valuestring, TRUE);

    const Confinement confinement = {.runs_tools = true,
                                     .runs_projects = true,
                                     .uses_gpu = json_flag(json, "uses_gpu"),
                                     .driver_folder = json_string(json, "driver_folder", NULL)};
    const SupervisedCommand job = {.command = command,
                                   .environment = environment,
                                   .folder = json_string(json, "start_in", "."),
                                   .confinement =
                                       json_flag(json, "unconfined") ? NULL : &confinement,
                                   .seconds = json_number(json, "seconds", 0),
                                   .memory_bytes = json_number(json, "memory_bytes", 0)};
    if (chdir(json_string(json, "folder", "")) != 0)
        return error_from_errno(error, "cannot enter a submission's folder");
    CommandEnd end = {0};
    GByteArray *output = g_byte_array_new();
    const bool ran = supervisor_run(&job, &end, output, error);
    reply->blob = g_byte_array_free_to_bytes(output);
    json_set_number(reply->json, "ending", end.ending);
    json_set_number(reply->json, "detail", end.detail);
    return ran;
}
