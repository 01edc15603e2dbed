#include "base/codec.h"

#include <math.h>

#include "base/text.h"

typedef LIST(char) __attribute__((may_alias)) AnyList;

static bool is_all_zeros(const char *bytes, size_t size)
{
    return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool is_left_out(const Field *field, const void *at)
{
    if (field->type == FIELD_TEXTS)
        return !(*(GPtrArray *const *)at)->len;
    return field->type != FIELD_NUMBER_OR_ZERO && is_all_zeros(at, field->size);
}

static cJSON *write_structs(const Codec *codec, const char *items, size_t count)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, codec_write(codec, items + i * codec->size));
    return array;
}

static cJSON *write_field(const Field *field, const void *at)
{
    switch (field->type) {
    case FIELD_FLAG:
        return cJSON_CreateBool(*(const bool *)at);
    case FIELD_INTEGER:
        return cJSON_CreateNumber(*(const int *)at);
    case FIELD_SIZE:
        return cJSON_CreateNumber(*(const guint64 *)at);
    case FIELD_NUMBER:
    case FIELD_NUMBER_OR_ZERO:
        return cJSON_CreateNumber(*(const double *)at);
    case FIELD_NUMBERS:
        return cJSON_CreateDoubleArray(at, field->size / sizeof(double));
    case FIELD_TEXTS:
        return json_strings(*(GPtrArray *const *)at);
    case FIELD_STRUCT:
        return codec_write(field->of, at);
    case FIELD_STRUCTS:
        return write_structs(field->of, at, field->size / field->of->size);
    case FIELD_OPTIONAL:
        return codec_write(field->of, *(void *const *)at);
    case FIELD_LIST:
        return write_structs(field->of, ((const AnyList *)at)->items, ((const AnyList *)at)->count);
    default:
        return json_new_string(field->type == FIELD_CHARS ? at : *(char *const *)at);
    }
}

cJSON *codec_write_into(const Codec *codec, const void *value, cJSON *object)
{
    for (const Field *field = codec->fields; field->key; field++) {
        const char *at = (const char *)value + field->offset;
        if (!is_left_out(field, at))
            json_set(object, field->key, write_field(field, at));
    }
    return object;
}

cJSON *codec_write(const Codec *codec, const void *value)
{
    return codec_write_into(codec, value, cJSON_CreateObject());
}

static double finite_number(const cJSON *json)
{
    const double number = cJSON_GetNumberValue(json);
    return isfinite(number) ? number : 0;
}

static void read_items(const Field *field, const cJSON *json, char *at)
{
    const size_t size = field->of ? field->of->size : sizeof(double);
    size_t used = 0;
    JSON_FOREACH (item, json) {
        if (field->type == FIELD_LIST && field->of)
            codec_read(field->of, item,
                       list_add((void **)at, (guint *)(at + offsetof(AnyList, count)), size));
        else if (used < field->size && field->of)
            codec_read(field->of, item, at + used);
        else if (used < field->size)
            *(double *)(at + used) = finite_number(item);
        used += size;
    }
}

static void read_field(const Field *field, const cJSON *json, void *at)
{
    switch (field->type) {
    case FIELD_FLAG:
        *(bool *)at = cJSON_IsTrue(json);
        break;
    case FIELD_INTEGER:
        *(int *)at = CLAMP(finite_number(json), 0, field->most);
        break;
    case FIELD_SIZE:
        *(guint64 *)at = CLAMP(finite_number(json), 0, 0x1p63);
        break;
    case FIELD_NUMBER:
    case FIELD_NUMBER_OR_ZERO:
        *(double *)at = finite_number(json);
        break;
    case FIELD_CHARS:
        g_strlcpy(at, cJSON_GetStringValue(json) ?: "", field->size);
        break;
    case FIELD_STRING:
        *(char **)at = g_strdup(cJSON_GetStringValue(json));
        break;
    case FIELD_TEXT:
        if (cJSON_IsString(json))
            *(const char **)at = text_intern(json->valuestring);
        break;
    case FIELD_TEXTS:
        JSON_FOREACH (item, json)
            text_list_add(*(GPtrArray **)at, cJSON_GetStringValue(item) ?: "");
        break;
    case FIELD_STRUCT:
        codec_read(field->of, json, at);
        break;
    case FIELD_OPTIONAL:
        *(void **)at = codec_read_new(field->of, json);
        break;
    default:
        read_items(field, json, at);
    }
}

void codec_read(const Codec *codec, const cJSON *json, void *value)
{
    for (const Field *field = codec->fields; field->key; field++)
        if (json_get(json, field->key))
            read_field(field, json_get(json, field->key), (char *)value + field->offset);
}

void *codec_read_new(const Codec *codec, const cJSON *json)
{
    void *value = json ? g_malloc0(codec->size) : NULL;
    if (value)
        codec_read(codec, json, value);
    return value;
}

void *codec_copy(const Codec *codec, const void *value)
{
    g_autoptr(cJSON) json = codec_write(codec, value);
    return codec_read_new(codec, json);
}

void codec_clear(const Codec *codec, void *value)
{
    for (const Field *field = codec->fields; field->key; field++) {
        char *at = (char *)value + field->offset;
        const bool is_pointer = field->type == FIELD_STRING || field->type >= FIELD_OPTIONAL;
        char *items = is_pointer ? *(void **)at : at;
        const size_t count = !field->of || (is_pointer && !items) ? 0
                             : field->type == FIELD_LIST          ? ((AnyList *)at)->count
                             : is_pointer                         ? 1
                                                                  : field->size / field->of->size;
        for (size_t i = 0; i < count; i++)
            codec_clear(field->of, items + i * field->of->size);
        if (is_pointer)
            g_free(items);
    }
    memset(value, 0, codec->size);
}
