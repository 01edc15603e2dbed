#include "job/refusal.h"

#include "base/language.h"

typedef Refusal PlanRefusalPrivate;

static void plan_refusal_private_init(Refusal *refusal)
{
    *refusal = (Refusal){0};
}

static void plan_refusal_private_copy(const Refusal *from, Refusal *to)
{
    *to = *from;
}

static void plan_refusal_private_clear(Refusal *refusal G_GNUC_UNUSED)
{
}

G_DEFINE_EXTENDED_ERROR(PlanRefusal, plan_refusal)

/* Not printf, since the text may have been read from the cache. */
static char *fill_in(const char *reason, const Refusal *refusal)
{
    g_auto(GStrv) parts = g_strsplit(reason, "%s", -1);
    GString *text = g_string_new(parts[0]);
    for (int i = 0; parts[i] && parts[i + 1]; i++)
        g_string_append_printf(text, "%s%s", i ? refusal->second_subject : refusal->subject,
                               parts[i + 1]);
    return g_string_free(text, false);
}

bool refusal_set(GError **error, RefusalCode code, const char *reason, const char *subject,
                 const char *second_subject)
{
    Refusal details = {0};
    SET_TEXT(details.reason, reason);
    g_autofree char *valid = g_utf8_make_valid(subject ?: "", -1);
    SET_TEXT(details.subject, valid);
    SET_TEXT(details.second_subject, second_subject);
    g_autofree char *message = fill_in(reason, &details);
    GError *refusal = g_error_new_literal(PLAN_REFUSAL, code, message);
    *plan_refusal_get_private(refusal) = details;
    g_propagate_error(error, refusal);
    return false;
}

void refusal_set_step(GError **error, guint step)
{
    g_prefix_error(error, "step %u: ", step);
    if (error)
        plan_refusal_get_private(*error)->step = step;
}

const Refusal *refusal_of(const GError *error)
{
    return plan_refusal_get_private(error);
}

char *refusal_describe(const Refusal *refusal)
{
    const char *reason = refusal->reason;
    g_autofree char *text = fill_in(*reason ? _(reason) : "", refusal);
    const double step = refusal->step;
    return step ? g_strdup_printf(_("in step %.0f, %s"), step, text) : g_steal_pointer(&text);
}
