#include "job/refusal.h"

#include "base/language.h"

typedef struct {
    cJSON *json;
} PlanRefusalPrivate;

static void plan_refusal_private_init(PlanRefusalPrivate *details)
{
    details->json = NULL;
}

static void plan_refusal_private_copy(const PlanRefusalPrivate *from, PlanRefusalPrivate *to)
{
    to->json = cJSON_Duplicate(from->json, true);
}

static void plan_refusal_private_clear(PlanRefusalPrivate *details)
{
    cJSON_Delete(details->json);
}

G_DEFINE_EXTENDED_ERROR(PlanRefusal, plan_refusal)

/* Not printf, since the text may have been read from the cache. */
static char *fill_in(const char *reason, const cJSON *subjects)
{
    g_auto(GStrv) parts = g_strsplit(reason, "%s", -1);
    GString *text = g_string_new(parts[0]);
    for (int i = 0; parts[i] && parts[i + 1]; i++)
        g_string_append_printf(text, "%s%s",
                               cJSON_GetStringValue(cJSON_GetArrayItem(subjects, i)) ?: "",
                               parts[i + 1]);
    return g_string_free(text, false);
}

bool refusal_set(GError **error, RefusalCode code, const char *reason, const char *subject,
                 const char *second_subject)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    json_set_string(json, "reason", reason);
    g_autofree char *valid = g_utf8_make_valid(subject ?: "", -1);
    const char *const subjects[] = {valid, second_subject ?: ""};
    g_autofree char *message =
        fill_in(reason, json_set(json, "subjects", cJSON_CreateStringArray(subjects, 2)));
    GError *refusal = g_error_new_literal(PLAN_REFUSAL, code, message);
    plan_refusal_get_private(refusal)->json = g_steal_pointer(&json);
    g_propagate_error(error, refusal);
    return false;
}

void refusal_set_step(GError **error, guint step)
{
    g_prefix_error(error, "step %u: ", step);
    if (error)
        json_set_number(plan_refusal_get_private(*error)->json, "step", step);
}

cJSON *refusal_to_json(const GError *error)
{
    return cJSON_Duplicate(plan_refusal_get_private(error)->json, true);
}

char *refusal_describe(const cJSON *refusal)
{
    const char *reason = json_string(refusal, "reason", "");
    g_autofree char *text = fill_in(*reason ? _(reason) : "", json_get(refusal, "subjects"));
    const double step = json_number(refusal, "step", 0);
    return step ? g_strdup_printf(_("in step %.0f, %s"), step, text) : g_steal_pointer(&text);
}
