/* watch.h: check --watch. */
#pragma once

#include "task/locate.h"

/* Grades first, which it takes, and then every new version. Returns only on an error. */
bool watch_run(const Location *location, Task *task, Submission *first, GError **error);
