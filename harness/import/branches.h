/* branches.h: a course repository's task branches, and what students change in each. */
#pragma once

#include "base/list.h"
#include "submission/pulls.h"
#include "submission/unit.h"

typedef struct {
    const Branch *branch;
    GPtrArray *starter; /* SourceFile; NULL when it cannot be read. */
    guint pull_count;
    GPtrArray *samples;  /* Pull: some of them, spread over the term, that change OpenCL kernels. */
    guint looked_at;     /* How many pull requests were compared with the starter. */
    GHashTable *changes; /* Path -> how many of those change it. */
} TaskBranch;

typedef LIST(TaskBranch) TaskBranches;

/* Every branch but the default one, which counts only if pull requests are opened against it. */
bool branches_survey(Pulls *pulls, TaskBranches *branches, GError **error);

/* Whether students are expected to edit the file. Without pull requests, the starter must say so.
 */
bool branches_is_edited(const TaskBranch *branch, const SourceFile *file);

void branches_clear(TaskBranches *branches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TaskBranches, branches_clear)
