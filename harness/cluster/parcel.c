#include "cluster/parcel.h"

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "submission/project.h"

typedef struct {
    GPtrArray *contents; /* GBytes: each distinct file. */
    GHashTable *numbers; /* GBytes -> its place in contents. */
} Packer;

static cJSON *pack_files(Packer *packer, const GPtrArray *files)
{
    cJSON *list = files ? cJSON_CreateArray() : NULL;
    for (guint i = 0; files && i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        void *number;
        if (!g_hash_table_lookup_extended(packer->numbers, file->bytes, NULL, &number)) {
            number = GUINT_TO_POINTER(packer->contents->len);
            g_hash_table_insert(packer->numbers, file->bytes, number);
            g_ptr_array_add(packer->contents, file->bytes);
        }
        /* A path need not be UTF-8. */
        g_autofree char *path = g_uri_escape_string(file->path, "/", false);
        cJSON *item = json_append_object(list);
        json_set_string(item, "path", path);
        json_set_number(item, "content", GPOINTER_TO_UINT(number));
    }
    return list;
}

static cJSON *pack_unit(const Submission *submission, const Unit *unit)
{
    guint place = 0;
    return unit && g_ptr_array_find(submission->files, unit->file, &place)
               ? cJSON_CreateNumber(place)
               : NULL;
}

static cJSON *pack_submission(Packer *packer, const Submission *submission)
{
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "id", submission->id);
    json_set_string(json, "commit", submission->commit);
    json_set_number(json, "state", submission->state);
    json_set_string(json, "problem", submission->problem);
    json_set_string(json, "doubt", submission->doubt);
    json_set_string(json, "sha256", submission->sha256);
    json_set(json, "files", pack_files(packer, submission->files));
    json_set(json, "project", pack_files(packer, submission->project));
    json_set(json, "launch", pack_unit(submission, submission->launch));
    json_set_flag(json, "launch_is_inferred", submission->launch_is_inferred);
    cJSON *units = json_set(json, "units", cJSON_CreateArray());
    for (guint i = 0; i < submission->units->len; i++)
        cJSON_AddItemToArray(units, pack_unit(submission, submission->units->pdata[i]));
    return json;
}

static bool store_contents(const GPtrArray *contents, const char *store, cJSON *hashes,
                           size_t *total, GError **error)
{
    *total = 0;
    for (guint i = 0; i < contents->len; i++) {
        size_t size;
        const void *data = g_bytes_get_data(contents->pdata[i], &size);
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents->pdata[i]);
        g_autofree char *path = g_build_filename(store, hash, NULL);
        if (!file_update(path, data, size, error))
            return false;
        cJSON_AddItemToArray(hashes, cJSON_CreateString(hash));
        *total += size;
    }
    return true;
}

cJSON *parcel_pack(const GPtrArray *handins, const char *store, size_t *size, GError **error)
{
    g_autoptr(cJSON) parcel = cJSON_CreateObject();
    g_autoptr(GPtrArray) contents = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    Packer packer = {contents, numbers};
    cJSON *list = json_set(parcel, "handins", cJSON_CreateArray());
    for (guint i = 0; i < handins->len; i++) {
        const Handin *handin = handins->pdata[i];
        cJSON *item = json_append_object(list);
        json_set_string(item, "task", handin->task->task->name);
        json_set(item, "submission", pack_submission(&packer, handin->submission));
        json_set_copy(item, "facts", handin->facts);
        json_set_copy(item, "student", handin->student);
    }
    cJSON *hashes = json_set(parcel, "contents", cJSON_CreateArray());
    return store_contents(contents, store, hashes, size, error) ? g_steal_pointer(&parcel) : NULL;
}

static void *item_at(const GPtrArray *array, const cJSON *number)
{
    return cJSON_IsNumber(number) && (guint)number->valueint < array->len
               ? array->pdata[number->valueint]
               : NULL;
}

static bool unpack_files(const cJSON *list, const GPtrArray *contents, GPtrArray *files)
{
    JSON_FOREACH (item, list) {
        GBytes *bytes = item_at(contents, json_get(item, "content"));
        g_autofree char *path =
            bytes ? g_uri_unescape_string(json_string(item, "path", NULL), NULL) : NULL;
        if (!path)
            return false;
        g_ptr_array_add(files, source_file_new(path, g_bytes_ref(bytes)));
    }
    return true;
}

static const SourceFile *read_packed(const char *path, void *submission, GError **error)
{
    const SourceFile *file = submission_file(submission, path);
    if (!file)
        error_set(error, ERROR_MISSING, _("%s is not in the submission"), path);
    return file;
}

static Unit *unpack_unit(Submission *submission, const cJSON *place)
{
    const SourceFile *file = item_at(submission->files, place);
    return file ? unit_new(file, read_packed, submission, NULL) : NULL;
}

static Submission *unpack_submission(const cJSON *json, const GPtrArray *contents)
{
    g_autoptr(Submission) submission = submission_new(json_string(json, "id", ""));
    submission->commit = g_strdup(json_string(json, "commit", NULL));
    submission->state = (SubmissionState)json_number(json, "state", SUBMISSION_UNREADABLE);
    submission->problem = g_strdup(json_string(json, "problem", NULL));
    submission->doubt = g_strdup(json_string(json, "doubt", NULL));
    submission->sha256 = g_strdup(json_string(json, "sha256", NULL));
    submission->launch_is_inferred = json_flag(json, "launch_is_inferred");
    if (json_get(json, "project"))
        submission->project = g_ptr_array_new_with_free_func(source_file_free);
    if (!unpack_files(json_get(json, "files"), contents, submission->files) ||
        !unpack_files(json_get(json, "project"), contents, submission->project))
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

static GBytes *read_content(const char *store, const char *hash)
{
    g_autofree char *path = g_build_filename(store, hash, NULL);
    g_autoptr(GBytes) bytes = file_read(path, PROJECT_MAX_BYTES, NULL);
    g_autofree char *found = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    return g_strcmp0(found, hash) == 0 ? g_steal_pointer(&bytes) : NULL;
}

bool parcel_unpack(const cJSON *parcel, const char *store, Intake *intake, GError **error)
{
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    /* One that is missing or damaged is NULL, which fails the submission that needs it. */
    JSON_FOREACH (hash, json_get(parcel, "contents"))
        g_ptr_array_add(contents, read_content(store, cJSON_GetStringValue(hash) ?: ""));
    JSON_FOREACH (item, json_get(parcel, "handins")) {
        const CourseTask *task = course_task_named(intake->tasks, json_string(item, "task", ""));
        Submission *submission =
            task ? unpack_submission(json_get(item, "submission"), contents) : NULL;
        if (!submission)
            return error_set(error, ERROR_MACHINE, "the packed submissions are damaged");
        Handin *handin = intake_add(intake, task, submission);
        handin->student = json_get(item, "student");
        JSON_FOREACH (fact, json_get(item, "facts"))
            json_set_copy(handin->facts, fact->string, fact);
    }
    return true;
}
