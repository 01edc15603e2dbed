/* cleaner.h: a process that outlives clgrade just long enough to kill its workers and remove their
 * files, however clgrade ended. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* A new private folder, gone at the latest when clgrade is. */
char *cleaner_new_folder(GError **error);

/* Process groups to kill. Forget one before reaping its leader, whose id may then be reused. */
void cleaner_watch(pid_t group);
void cleaner_forget(pid_t group);

/* The cleaner itself: `clgrade-worker cleaner FOLDER`. */
void cleaner_serve(const char *folder);
