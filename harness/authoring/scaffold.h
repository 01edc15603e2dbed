/* scaffold.h: files to start from. Each array holds SourceFile pointers with relative paths. */
#pragma once

#include "task/task.h"

/* A small working task under that name. A name that a task cannot have is ERROR_USAGE. */
GPtrArray *scaffold_task(const char *name, GError **error);

/* What a student starts from. A task without that starter is ERROR_USAGE. */
GPtrArray *scaffold_starter(const Task *task, bool in_cuda, GError **error);

/* The path of the statement in the current language, else in English; NULL without either. */
char *scaffold_statement(const Task *task);
