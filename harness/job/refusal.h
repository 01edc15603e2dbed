/* refusal.h: why a plan is not run. Evidence serves every language, so beside its English message
 * such an error keeps what a review needs to word it again. */
#pragma once

#include "base/codec.h"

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

typedef struct {
    Name reason; /* Untranslated. */
    char subject[512], second_subject[512];
    int step; /* Zero when it is about the whole plan. */
} Refusal;

const Refusal *refusal_of(const GError *error);

/* In the current language, without a full stop. */
char *refusal_describe(const Refusal *refusal);
