#include "cluster/packed_submission.h"

#include "base/codec.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/project.h"

static const Codec submission_codec =
    CODEC(Submission, FIELD(Submission, id), FIELD(Submission, commit),
          ENUM_FIELD(Submission, state, SUBMISSION_UNUSABLE), FIELD(Submission, problem),
          FIELD(Submission, doubt), FIELD(Submission, sha256));

FileStore file_store_new(const char *folder)
{
    return (FileStore){folder,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref), 0};
}

void file_store_clear(FileStore *store)
{
    g_hash_table_unref(store->files);
}

/* An object of path -> hash. A path need not be UTF-8, so it is escaped. */
static bool pack_files(cJSON *json, const char *key, const GPtrArray *files, FileStore *store,
                       GError **error)
{
    cJSON *hashes = json_set(json, key, files ? cJSON_CreateObject() : NULL);
    FOR_EACH (const SourceFile, file, files) {
        const char *hash = text_hash_bytes(file->bytes);
        g_autofree char *escaped = g_uri_escape_string(file->path, "/", false);
        cJSON_AddStringToObject(hashes, escaped, hash);
        if (g_hash_table_contains(store->files, hash))
            continue;
        g_hash_table_insert(store->files, (char *)hash, g_bytes_ref(file->bytes));
        store->size += g_bytes_get_size(file->bytes);
        if (!file_update(file_join(store->folder, hash), g_bytes_get_data(file->bytes, NULL),
                         g_bytes_get_size(file->bytes), error))
            return false;
    }
    return true;
}

static cJSON *pack_unit(const Submission *submission, const Unit *unit)
{
    guint place = 0;
    return unit && g_ptr_array_find(submission->files, unit->file, &place)
               ? cJSON_CreateNumber(place)
               : NULL;
}

cJSON *submission_pack(const Submission *submission, FileStore *store, GError **error)
{
    g_autoptr(cJSON) json = codec_write(&submission_codec, submission);
    json_set(json, "launch", pack_unit(submission, submission->launch));
    cJSON *units = json_set(json, "units", cJSON_CreateArray());
    FOR_EACH (const Unit, unit, submission->units)
        cJSON_AddItemToArray(units, pack_unit(submission, unit));
    return pack_files(json, "files", submission->files, store, error) &&
                   pack_files(json, "project", submission->project, store, error)
               ? g_steal_pointer(&json)
               : NULL;
}

static GBytes *read_stored(FileStore *store, const char *hash)
{
    if (!g_hash_table_contains(store->files, hash)) {
        g_autoptr(GBytes) bytes =
            file_read(file_join(store->folder, hash), PROJECT_MAX_BYTES, NULL);
        /* A damaged file lands under another hash. */
        if (bytes)
            g_hash_table_insert(store->files, (char *)text_hash_bytes(bytes), g_bytes_ref(bytes));
    }
    return g_hash_table_lookup(store->files, hash);
}

static bool unpack_files(const cJSON *hashes, FileStore *store, GPtrArray *files)
{
    JSON_FOREACH (item, hashes) {
        GBytes *bytes = read_stored(store, text_intern(cJSON_GetStringValue(item) ?: ""));
        g_autofree char *path = g_uri_unescape_string(item->string, NULL);
        if (!bytes || !path)
            return false;
        g_ptr_array_add(files, source_file_new(path, g_bytes_ref(bytes)));
    }
    return true;
}

static Unit *unpack_unit(Submission *submission, const cJSON *place)
{
    return cJSON_IsNumber(place) && (guint)place->valueint < submission->files->len
               ? submission_paste(submission, submission->files->pdata[place->valueint])
               : NULL;
}

Submission *submission_unpack(const cJSON *json, FileStore *store)
{
    g_autoptr(Submission) submission = submission_new(NULL);
    codec_read(&submission_codec, json, submission);
    if (json_get(json, "project"))
        submission->project = g_ptr_array_new_with_free_func(source_file_free);
    if (!submission->id || !unpack_files(json_get(json, "files"), store, submission->files) ||
        !unpack_files(json_get(json, "project"), store, submission->project))
        return NULL;
    JSON_FOREACH (place, json_get(json, "units")) {
        Unit *unit = unpack_unit(submission, place);
        if (!unit)
            return NULL;
        g_ptr_array_add(submission->units, unit);
    }
    submission->launch = unpack_unit(submission, json_get(json, "launch"));
    return submission->launch || !json_get(json, "launch") ? g_steal_pointer(&submission) : NULL;
}
