#include "vgpu/finding.h"

#include "base/text.h"

typedef enum {
    FIELD_INTEGER,
    FIELD_NUMBER,
    FIELD_TEXT,
} FieldType;

#define FIELD(name, type)                                                                          \
    {                                                                                              \
#name, offsetof(Finding, name), FIELD_##type                                               \
    }
static const struct {
    const char *key;
    size_t offset;
    FieldType type;
} fields[] = {
    FIELD(kind, INTEGER),         FIELD(detail, INTEGER),
    FIELD(kernel, TEXT),          FIELD(shape, TEXT),
    FIELD(line, INTEGER),         FIELD(other_line, INTEGER),
    FIELD(via_line, INTEGER),     FIELD(item, TEXT),
    FIELD(other_item, TEXT),      FIELD(writes, INTEGER),
    FIELD(other_writes, INTEGER), FIELD(array, TEXT),
    FIELD(element, TEXT),         FIELD(extent, TEXT),
    FIELD(output, TEXT),          FIELD(index, NUMBER),
    FIELD(length, NUMBER),        FIELD(is_local, INTEGER),
    FIELD(is_buffer, INTEGER),    FIELD(alignment, INTEGER),
    FIELD(is_lone, INTEGER),
};

cJSON *finding_to_json(const Finding *finding)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const void *value = (const char *)finding + fields[i].offset;
        if (fields[i].type == FIELD_TEXT)
            json_set_string(json, fields[i].key, value);
        else
            json_set_number(json, fields[i].key,
                            fields[i].type == FIELD_NUMBER ? *(const double *)value
                                                           : *(const int *)value);
    }
    return json;
}

Finding finding_from_json(const cJSON *json)
{
    Finding finding = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        void *value = (char *)&finding + fields[i].offset;
        const double number = json_number(json, fields[i].key, 0);
        g_autofree char *text =
            text_shorten(json_string(json, fields[i].key, ""), FINDING_TEXT - 8);
        if (fields[i].type == FIELD_TEXT)
            g_strlcpy(value, text, FINDING_TEXT);
        else if (fields[i].type == FIELD_NUMBER)
            *(double *)value = number;
        else
            *(int *)value = CLAMP(number, 0, G_MAXINT);
    }
    finding.kind = MIN(finding.kind, FINDING_KINDS - 1);
    finding.detail = MIN(finding.detail, FINDING_DETAILS - 1);
    return finding;
}
