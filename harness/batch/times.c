#include "batch/times.h"

#include "base/file.h"
#include "base/text.h"

enum {
    TIMES_MAX_BYTES = 256 << 20
};

struct Times {
    const char *path;
    cJSON *json;
    GHashTable *values; /* Borrowed from the JSON, which has no quick look-up. */
    bool has_news;
};

Times *times_load(const char *folder)
{
    Times *times = g_new0(Times, 1);
    times->path = file_join(folder, "push-times.json");
    times->json = json_load(times->path, TIMES_MAX_BYTES, NULL);
    if (!cJSON_IsObject(times->json)) {
        cJSON_Delete(times->json);
        times->json = cJSON_CreateObject();
    }
    times->values = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOREACH (item, times->json)
        g_hash_table_insert(times->values, item->string, cJSON_GetStringValue(item));
    return times;
}

const char *times_get(const Times *times, const char *key)
{
    return text_intern(g_hash_table_lookup(times->values, key));
}

const char *times_keep_first(Times *times, const char *key, const char *value)
{
    if (value && !times_get(times, key)) {
        const cJSON *item = cJSON_AddStringToObject(times->json, key, value);
        g_hash_table_insert(times->values, item->string, item->valuestring);
        times->has_news = true;
    }
    return times_get(times, key);
}

bool times_save(Times *times, GError **error)
{
    if (times->has_news && !json_save(times->json, times->path, error))
        return false;
    times->has_news = false;
    return true;
}

gint64 times_parse(const char *text)
{
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return time ? g_date_time_to_unix(time) : 0;
}

bool times_is_by(const char *text, gint64 moment)
{
    const gint64 time = times_parse(text);
    return time && time <= moment;
}

void times_free(Times *times)
{
    g_hash_table_unref(times->values);
    cJSON_Delete(times->json);
    g_free(times);
}
