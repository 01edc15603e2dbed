/* watcher.h: waits for a submission on disk to change. It looks at the files many times a second,
 * which also works where inotify does not: on shared folders of WSL, containers and networks. */
#pragma once

#include "task/locate.h"

/* Returns once the files have settled on something that differs from last. */
Submission *watcher_next(const Location *location, Task *task, const Submission *last);
