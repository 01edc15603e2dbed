/* absence.h: whether having no submission really means that nothing was handed in. A zero goes on
 * into Moodle or Canvas, so a student whose work may be in another row gets no grade instead. */
#pragma once

#include "batch/index.h"

/* Student -> why that student gets no score in the task, in place of a 0. */
GHashTable *absence_doubts(const Index *index, const FolderTask *task);
