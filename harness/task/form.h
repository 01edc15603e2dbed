/* form.h: a task's "element" and "range", which choose the type and the values of its data. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "task/clgrade_task.h"

typedef struct {
    const char *element; /* "uint", "int" or "float"; NULL for the reference's own. */
    bool has_range;
    double low, high;
} Form;

/* From the whole of task.json. Faults are ERROR_USAGE. */
bool form_read(Form *form, const cJSON *json, GError **error);

/* The options with which reference.c is compiled: none for the reference's own form. */
GStrv form_options(const Form *form);

/* Fails with ERROR_USAGE unless the compiled reference can take this form. */
bool form_suits(const Form *form, const clg_task *task, GError **error);

/* Whether the tuned.cl at that path has the form's element on its line "// Elements: ...". */
bool form_suits_tuned(const Form *form, const char *path);
