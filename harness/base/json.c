#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"

const cJSON *json_first(const cJSON *container)
{
    return container ? container->child : NULL;
}

static int line_at(const char *text, const char *position)
{
    int line = 1;
    for (const char *at = text; at < position; at++)
        line += *at == '\n';
    return line;
}

cJSON *json_parse(const char *text, size_t size, GError **error)
{
    const char *end = text;
    if (size && !g_utf8_validate_len(text, size, &end))
        return error_set_null(error, ERROR_USAGE,
                              "line %d is not UTF-8 text: save the file as UTF-8",
                              line_at(text, end));
    g_autofree char *terminated = g_strndup(size ? text : "", size);
    cJSON *json = cJSON_ParseWithLengthOpts(terminated, size + 1, &end, true);
    if (!json)
        error_set(error, ERROR_USAGE,
                  "line %d is not valid JSON: look for a missing or extra comma, quote or bracket "
                  "(comments are not allowed)",
                  line_at(terminated, end));
    return json;
}

cJSON *json_load(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, max_bytes, error);
    if (!bytes)
        return NULL;
    return json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
               ?: error_prefix_null(error, "%s: ", path);
}

char *json_print(const cJSON *json, bool indented)
{
    /* cJSON and GLib both allocate with malloc. */
    return indented ? cJSON_Print(json) : cJSON_PrintUnformatted(json);
}

bool json_save(const cJSON *json, const char *path, GError **error)
{
    g_autofree char *text = json_print(json, true);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return file_update(path, line, strlen(line), error);
}

cJSON *json_get(const cJSON *object, const char *key)
{
    cJSON *value = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

const char *json_string(const cJSON *object, const char *key, const char *fallback)
{
    return cJSON_GetStringValue(json_get(object, key)) ?: fallback;
}

double json_number(const cJSON *object, const char *key, double fallback)
{
    const double value = cJSON_GetNumberValue(json_get(object, key));
    return isfinite(value) ? value : fallback;
}

bool json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_string_is(const cJSON *object, const char *key, const char *value)
{
    return g_strcmp0(json_string(object, key, NULL), value) == 0;
}

cJSON *json_set(cJSON *object, const char *key, cJSON *taken_value)
{
    cJSON *value = taken_value ? taken_value : cJSON_CreateNull();
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return value;
}

cJSON *json_new_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return cJSON_CreateString(valid);
}

void json_set_string(cJSON *object, const char *key, const char *value)
{
    json_set(object, key, value ? json_new_string(value) : NULL);
}

void json_set_printf(cJSON *object, const char *key, const char *format, ...)
{
    g_autofree char *value = TEXT_FROM_ARGUMENTS(format);
    json_set_string(object, key, value);
}

void json_set_number(cJSON *object, const char *key, double value)
{
    json_set(object, key, isfinite(value) ? cJSON_CreateNumber(value) : NULL);
}

void json_set_flag(cJSON *object, const char *key, bool value)
{
    json_set(object, key, cJSON_CreateBool(value));
}

void json_set_copy(cJSON *object, const char *key, const cJSON *value)
{
    json_set(object, key, cJSON_Duplicate(value, true));
}

cJSON *json_strings(const GPtrArray *list)
{
    cJSON *array = cJSON_CreateArray();
    FOR_EACH (const char, text, list)
        cJSON_AddItemToArray(array, json_new_string(text));
    return array;
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static const char *type_name(int types)
{
    return types & cJSON_Object   ? "an object in { }"
           : types & cJSON_Array  ? "a list in [ ]"
           : types & cJSON_Number ? "a number, without quotes"
           : types & cJSON_String ? "text in quotes"
                                  : "true or false";
}

static bool refuse_unknown_key(const char *key, const JsonField *fields, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const JsonField *field = fields; field->key; field++)
        g_string_append_printf(known, "%s%s", field == fields ? "" : ", ", field->key);
    return error_set(error, ERROR_USAGE, "unknown key \"%s\" (the keys here are %s)", key,
                     known->str);
}

bool json_check_fields(const cJSON *object, const JsonField *fields, GError **error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, ERROR_USAGE, "expected %s", type_name(cJSON_Object));
    JSON_FOREACH (item, object) {
        const JsonField *field = fields;
        while (field->key && strcmp(field->key, item->string) != 0)
            field++;
        if (!field->key)
            return refuse_unknown_key(item->string, fields, error);
        if (cJSON_GetObjectItemCaseSensitive(object, field->key) != item)
            return error_set(error, ERROR_USAGE, "\"%s\" is given twice", field->key);
        if (!(item->type & field->types) || (cJSON_IsNumber(item) && !isfinite(item->valuedouble)))
            return error_set(error, ERROR_USAGE, "\"%s\" must be %s", field->key,
                             type_name(field->types));
    }
    for (const JsonField *field = fields; field->key; field++)
        if (field->required && !json_get(object, field->key))
            return error_set(error, ERROR_USAGE, "\"%s\" is missing", field->key);
    return true;
}
