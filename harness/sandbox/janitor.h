/* janitor.h: a process that outlives clgrade just long enough to kill its workers and remove their
 * files, however clgrade ended. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* A new private folder, gone at the latest when clgrade is. */
char *janitor_new_folder(GError **error);

/* Process groups to kill. Forget one before reaping its leader, whose id may then be reused. */
void janitor_watch(pid_t group);
void janitor_forget(pid_t group);

/* The janitor itself: `clgrade-worker janitor FOLDER`. */
void janitor_serve(const char *folder);
