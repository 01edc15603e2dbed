/* absence.h: whether having no submission really means that nothing was handed in. A zero goes on
 * into Moodle or Canvas, so a student whose work may be in another row gets no grade instead. */
#pragma once

#include "base/json.h"

/* Why the index's entry for a task puts all of its absentees in doubt, or NULL. */
const char *absence_doubt_of_task(const cJSON *task_entry);

/* The set of those students (students.h) for a task, borrowed from the array. */
GHashTable *absence_in_doubt(const cJSON *students, const cJSON *task_entry);
