/* refusal.h: why a plan is not run. Evidence serves every language, so beside its English message
 * such an error keeps what a review needs to word it again. */
#pragma once

#include "base/json.h"

#define PLAN_REFUSAL (plan_refusal_quark())
GQuark plan_refusal_quark(void);

typedef enum {
    REFUSAL_LIMIT,   /* It asks for too much. */
    REFUSAL_MISTAKE, /* It makes no sense. */
} RefusalCode;

/* Sets error and returns false. reason is an N_() text whose "%s"s stand for the subjects, which
 * may be NULL. */
bool refusal_set(GError **error, RefusalCode code, const char *reason, const char *subject,
                 const char *second_subject);

/* Says which step, from 1, a refusal is about. error may be NULL. */
void refusal_set_step(GError **error, guint step);

/* {reason, subjects, step}; without step it is about the whole plan. */
cJSON *refusal_to_json(const GError *error);

/* The same in the current language, without a full stop. */
char *refusal_describe(const cJSON *refusal);
