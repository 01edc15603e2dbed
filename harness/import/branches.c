#include "import/branches.h"

#include "base/text.h"
#include "submission/project.h"

enum {
    MOST_LOOKED_AT = 16,
    /* A file that one in this many students changes is part of the task. */
    USUAL_SHARE = 3,
};

static void compare_with_starter(Pulls *pulls, TaskBranch *task, Pull *pull)
{
    g_autoptr(Tree) start = pulls_starting_tree(pulls, pull, task->branch);
    g_autoptr(Tree) head = start ? repo_tree(pulls->repo, &pull->head, NULL) : NULL;
    if (!head || !tree_paths(start, NULL))
        return;
    bool changes_kernel = false;
    FOR_EACH (const char, path, tree_paths(head, NULL)) {
        if (g_strcmp0(tree_content_id(head, path), tree_content_id(start, path)) == 0)
            continue;
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(task->changes, path));
        g_hash_table_insert(task->changes, g_strdup(path), GUINT_TO_POINTER(count + 1));
        changes_kernel |= g_str_has_suffix(path, ".cl");
    }
    task->looked_at++;
    if (changes_kernel)
        g_ptr_array_add(task->samples, pull);
}

static void add_branch(Pulls *pulls, TaskBranches *branches, const Branch *branch,
                       const GPtrArray *own)
{
    g_autoptr(Tree) tree = repo_tree(pulls->repo, &branch->tip, NULL);
    TaskBranch *task = LIST_ADD(*branches);
    *task = (TaskBranch){branch, tree ? project_read(tree, NULL) : NULL, own->len,
                         g_ptr_array_new(), .changes = text_table_new(NULL)};
    const guint count = MIN(own->len, MOST_LOOKED_AT);
    for (guint i = 0; i < count; i++)
        compare_with_starter(pulls, task, own->pdata[i * own->len / count]);
}

bool branches_survey(Pulls *pulls, TaskBranches *branches, GError **error)
{
    g_autoptr(GHashTable) by_branch =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Branch, branch, pulls->branches)
        g_hash_table_insert(by_branch, branch, g_ptr_array_new());
    FOR_VALUES (Pull, pull, pulls->list) {
        g_autoptr(GPtrArray) bases = pulls_likely_bases(pulls, pull, error);
        if (!bases)
            return false;
        if (bases->len)
            g_ptr_array_add(g_hash_table_lookup(by_branch, bases->pdata[0]), pull);
    }
    FOR_EACH (Branch, branch, pulls->branches) {
        const GPtrArray *own = g_hash_table_lookup(by_branch, branch);
        /* A few students open theirs against the default branch by mistake. */
        if (branch != pulls->branches->pdata[0] || pulls->branches->len == 1 ||
            own->len * pulls->branches->len > pulls->list->len)
            add_branch(pulls, branches, branch, own);
    }
    return true;
}

bool branches_is_edited(const TaskBranch *branch, const SourceFile *file)
{
    if (branch->looked_at)
        return USUAL_SHARE * GPOINTER_TO_UINT(g_hash_table_lookup(branch->changes, file->path)) >=
               branch->looked_at;
    g_autofree char *text = text_from_bytes(file->bytes);
    return text_has_match(text, "(?i)\\b(TODO|FIXME|your code)\\b|^\\s*\\z");
}

void branches_clear(TaskBranches *branches)
{
    FOR_ITEMS (task, *branches) {
        g_clear_pointer(&task->starter, g_ptr_array_unref);
        g_ptr_array_unref(task->samples);
        g_hash_table_unref(task->changes);
    }
    g_free(branches->items);
}
