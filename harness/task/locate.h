/* locate.h: from what a user typed to a task and a submission. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

/* A file, an archive, a folder, or a git repository or URL. A folder is read as it is unless ref is
 * given. */
typedef struct {
    const char *path;
    const char *ref;
} Location;

/* *task is used when set, and otherwise becomes the one built-in task that the files belong to. A
 * place or ref that does not exist is the user's error; other trouble is in the submission. */
Submission *locate_submission(const Location *location, Task **task, GError **error);

/* The top of the checkout that holds the current folder, or else that folder itself. Interned. */
const char *locate_checkout(void);
