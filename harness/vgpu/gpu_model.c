#include "vgpu/gpu_model.h"

#include <string.h>

#include "base/error.h"
#include "base/json.h"

#define FIELD(name) {#name, cJSON_Number, true},
#define READ_FIGURE(name) model->name = json_number(json, #name, 0);
#define READ_SLOT(name) model->name##_slots = json_number(slots, #name, 0);

static bool check_positive(const cJSON *object, GError **error)
{
    JSON_FOREACH (item, object)
        if (cJSON_IsNumber(item) && !(item->valuedouble > 0 && item->valuedouble < 1e15))
            return error_set(error, ERROR_USAGE, "\"%s\" must be above 0 and below 10^15",
                             item->string);
    return true;
}

bool gpu_model_parse(const char *text, GpuModel *model, GError **error)
{
    static const JsonField fields[] = {
        {"name", cJSON_String, true}, {"slots", cJSON_Object, true}, GPU_MODEL_FIGURES(FIELD){0}};
    static const JsonField slot_fields[] = {GPU_MODEL_SLOTS(FIELD){0}};
    g_autoptr(cJSON) json = json_parse(text, strlen(text), error);
    const cJSON *slots = json_get(json, "slots");
    if (!json || !json_check_fields(json, fields, error) ||
        !json_check_fields(slots, slot_fields, error) || !check_positive(json, error) ||
        !check_positive(slots, error))
        return false;
    *model = (GpuModel){0};
    g_strlcpy(model->name, json_string(json, "name", ""), sizeof model->name);
    GPU_MODEL_FIGURES(READ_FIGURE)
    GPU_MODEL_SLOTS(READ_SLOT)
    return true;
}
