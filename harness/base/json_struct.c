#include "base/json_struct.h"

#include "base/list.h"
#include "base/text.h"

static void read_member(const cJSON *value, MemberKind kind, void *member)
{
    if (kind == MEMBER_TEXT && cJSON_IsString(value))
        *(const char **)member = text_intern(value->valuestring);
    else if (kind == MEMBER_FLAG && cJSON_IsBool(value))
        *(bool *)member = cJSON_IsTrue(value);
    else if (kind == MEMBER_INT && cJSON_IsNumber(value))
        *(int *)member = value->valueint;
    else if (kind == MEMBER_DOUBLE && cJSON_IsNumber(value))
        *(double *)member = value->valuedouble;
    else if (kind == MEMBER_TEXTS)
        JSON_FOREACH (item, value)
            text_list_add(*(GPtrArray **)member, cJSON_GetStringValue(item) ?: "");
}

void json_read_struct(const cJSON *object, const JsonMember *members, void *data)
{
    for (; members->key; members++)
        read_member(json_get(object, members->key), members->kind, (char *)data + members->offset);
}

static cJSON *value_of(MemberKind kind, const void *member)
{
    switch (kind) {
    case MEMBER_TEXT:
        return *(char *const *)member ? cJSON_CreateString(text_intern(*(char *const *)member))
                                      : NULL;
    case MEMBER_FLAG:
        return *(const bool *)member ? cJSON_CreateTrue() : NULL;
    case MEMBER_INT:
        return *(const int *)member ? cJSON_CreateNumber(*(const int *)member) : NULL;
    case MEMBER_DOUBLE:
        return cJSON_CreateNumber(*(const double *)member);
    case MEMBER_TEXTS:
        break;
    }
    const GPtrArray *list = *(GPtrArray *const *)member;
    cJSON *array = list->len ? cJSON_CreateArray() : NULL;
    FOR_EACH (const char, text, list)
        cJSON_AddItemToArray(array, cJSON_CreateString(text_intern(text)));
    return array;
}

cJSON *json_write_struct(cJSON *object, const JsonMember *members, const void *data)
{
    for (; members->key; members++) {
        cJSON *value = value_of(members->kind, (const char *)data + members->offset);
        if (value)
            json_set(object, members->key, value);
    }
    return object;
}
