#include "batch/task_branch.h"

#include "base/error.h"
#include "base/text.h"
#include "submission/kernels.h"
#include "submission/path.h"
#include "task/task_submission.h"

enum {
    CLEAR_LEAD = 3 /* Times as many answers as any other branch. */
};

/* A branch that holds the task's kernel. */
typedef struct {
    Branch *branch;
    Submission *files;
    bool is_written;     /* As when a later task or a demonstration ships it solved. */
    GHashTable *answers; /* The numbers of its pull requests that change the kernel. */
} Holder;

static void holder_clear(void *data)
{
    Holder *holder = data;
    submission_free(holder->files);
    g_hash_table_unref(holder->answers);
}

Submission *task_branch_files(const Pulls *pulls, const Branch *branch, const CourseTask *task)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Tree) tree = repo_tree(pulls->repo, &branch->tip, &error);
    return tree ? task_submission(task->task, "", tree, task->paths)
                : submission_from_error("", error);
}

static GArray *find_holders(const Pulls *pulls, const CourseTask *task)
{
    GArray *holders = g_array_new(false, false, sizeof(Holder));
    g_array_set_clear_func(holders, holder_clear);
    FOR_EACH (Branch, branch, pulls->branches) {
        g_autoptr(Submission) files = task_branch_files(pulls, branch, task);
        if (files->state != SUBMISSION_READY || files->units->len == 0)
            continue;
        g_autoptr(GArray) kernels = kernels_of_units(files->units);
        const Holder holder = {branch, g_steal_pointer(&files), kernels_have_statements(kernels),
                               g_hash_table_new(NULL, NULL)};
        g_array_append_val(holders, holder);
    }
    return holders;
}

static bool changes_kernel(const Pulls *pulls, const Holder *holder, const Pull *pull)
{
    g_autoptr(Tree) tree = repo_tree(pulls->repo, &pull->head, NULL);
    FOR_EACH (const Unit, unit, tree ? holder->files->units : NULL) {
        const SourceFile *given = unit->file;
        g_autoptr(GBytes) now = tree_read(tree, given->path, SOURCE_MAX_BYTES, NULL);
        if (!now || g_bytes_equal(now, given->bytes))
            continue;
        g_autoptr(Tree) start = pulls_starting_tree(pulls, pull, holder->branch);
        g_autoptr(GBytes) before =
            start ? tree_read(start, given->path, SOURCE_MAX_BYTES, NULL) : NULL;
        if (!before || !g_bytes_equal(now, before))
            return true;
    }
    return false;
}

static void count_answer(Pulls *pulls, GArray *holders, const Pull *pull, const char *stated)
{
    g_autoptr(GPtrArray) bases = stated ? NULL : pulls_likely_bases(pulls, pull, NULL);
    FOR_VALUES (Holder, holder, holders) {
        const bool is_its_base = bases ? g_ptr_array_find(bases, holder->branch, NULL)
                                       : g_strcmp0(stated, holder->branch->name) == 0;
        if (is_its_base && changes_kernel(pulls, holder, pull))
            g_hash_table_add(holder->answers, GINT_TO_POINTER(pull->number));
    }
}

/* A few pull requests say less than the starter does. */
static bool is_better(const Holder *holder, const Holder *best, bool is_partial)
{
    const guint own = g_hash_table_size(holder->answers), its = g_hash_table_size(best->answers);
    if (holder->is_written != best->is_written && (is_partial || own == its))
        return best->is_written;
    return own > its;
}

static guint answers_apart_from(const Holder *holder, const Holder *best)
{
    guint count = 0;
    GHashTableIter numbers;
    g_hash_table_iter_init(&numbers, holder->answers);
    for (void *number; g_hash_table_iter_next(&numbers, &number, NULL);)
        count += !g_hash_table_contains(best->answers, number);
    return count;
}

static bool is_rival(const Holder *holder, const Holder *best, bool is_partial)
{
    const guint apart = answers_apart_from(holder, best);
    if (best->is_written && !holder->is_written)
        return apart > 0;
    if (is_partial && holder->is_written && !best->is_written)
        return false;
    return CLEAR_LEAD * apart > g_hash_table_size(best->answers);
}

Branch *task_branch_find(Pulls *pulls, const CourseTask *task, bool is_partial,
                         StatedBase stated_base, void *context, GError **error)
{
    if (pulls->branches->len == 1)
        return pulls->branches->pdata[0];
    g_autoptr(GArray) holders = find_holders(pulls, task);
    if (holders->len == 0)
        return error_set_null(error, ERROR_MISSING,
                              "no branch has %s: name one with --branch or in the course file",
                              task->paths[0]);
    FOR_VALUES (const Pull, pull, pulls->list)
        if (holders->len > 1)
            count_answer(pulls, holders, pull, stated_base(pull, context));
    const Holder *best = (Holder *)holders->data;
    FOR_VALUES (const Holder, holder, holders)
        if (is_better(holder, best, is_partial))
            best = holder;
    FOR_VALUES (const Holder, holder, holders)
        if (is_rival(holder, best, is_partial))
            return error_set_null(
                error, ERROR_USAGE,
                "pull requests change %s on both %s (%u) and %s (%u): name the task's branch with "
                "--branch or in the course file",
                task->paths[0], best->branch->name, g_hash_table_size(best->answers),
                holder->branch->name, g_hash_table_size(holder->answers));
    return best->branch;
}

/* Interned. */
static const char *kernel_names(const Submission *files)
{
    g_autoptr(GArray) kernels = kernels_of_units(files->units);
    GString *names = g_string_new(NULL);
    FOR_VALUES (const KernelHead, kernel, kernels)
        g_string_append_printf(names, "%s ", kernel->name);
    return text_keep(g_string_free(names, false));
}

/* As a later task's branch does, when it is cut from an earlier one's. */
static bool adds_kernel_files(const Pulls *pulls, const Branch *branch, Tree *start)
{
    g_autoptr(Tree) tip = repo_tree(pulls->repo, &branch->tip, NULL);
    const GPtrArray *paths = tip ? tree_paths(tip, NULL) : NULL;
    FOR_EACH (const char, path, paths) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) before =
            path_is_opencl_or_cuda(path) ? tree_read(start, path, 0, &error) : NULL;
        if (error_is(error, ERROR_MISSING))
            return true;
    }
    return false;
}

bool task_branch_suits_as_well(const Pulls *pulls, const CourseTask *task, const Branch *branch,
                               const Branch *other, const Pull *pull)
{
    g_autoptr(Tree) start = pulls_starting_tree(pulls, pull, branch);
    if (!task->task)
        return start && !adds_kernel_files(pulls, branch, start);
    g_autoptr(Submission) begun =
        start ? task_submission(task->task, "", start, task->paths) : NULL;
    if (!begun || begun->units->len == 0 || adds_kernel_files(pulls, branch, start))
        return false;
    g_autoptr(Submission) own = task_branch_files(pulls, branch, task);
    g_autoptr(Submission) others = task_branch_files(pulls, other, task);
    return kernel_names(begun) == kernel_names(own) || kernel_names(begun) != kernel_names(others);
}
