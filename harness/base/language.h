/* language.h: wrap all that a student reads in _(), or in N_() inside a table. */
#pragma once

#include <glib.h>
#include <libintl.h>
#include <stdbool.h>

#define _(message) gettext(message)
#define N_(message) message

/* For a message with a count in it, use ngettext: Russian has three forms. */

/* Chooses the language of the whole process. Call it before starting threads. */
bool language_select(const char *code, GError **error);

const char *language_current(void);
