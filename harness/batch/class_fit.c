#include "batch/class_fit.h"

#include "base/language.h"
#include "base/text.h"
#include "task/interface.h"
#include "task/starter.h"

typedef enum {
    STARTER_UNSEEN, /* The source has no task branch. */
    STARTER_ABSENT,
    STARTER_OPEN, /* It leaves the kernels' names or arguments to the student. */
    STARTER_AGREES,
    STARTER_DISAGREES,
} StarterKind;

typedef struct {
    guint fits, misfits;
    guint blanks;    /* Files in the right place with nothing to compare yet. */
    guint without;   /* Students who handed files in, but no answer. */
    guint elsewhere; /* Those of them who wrote other kernels instead. */
    bool looks_like_another_task;
    Fit misfit; /* The last one's. */
} Tally;

static bool is_misfit(Fit fit)
{
    return fit == FIT_OTHER_NAME || fit == FIT_OTHER_ARGUMENTS || fit == FIT_NEEDS_OPTIONS;
}

static StarterKind classify_starter(const Task *task, const Submission *starter)
{
    if (!starter || starter->units->len == 0)
        return starter ? STARTER_ABSENT : STARTER_UNSEEN;
    const Fit fit = interface_fit(task, starter);
    if (fit == FIT_YES || (fit != FIT_NOTHING && starter_is_untouched(task, starter)))
        return STARTER_AGREES;
    /* A starter may leave a constant for the student to define. */
    return is_misfit(fit) && fit != FIT_NEEDS_OPTIONS ? STARTER_DISAGREES : STARTER_OPEN;
}

static Tally count_class(const Batch *batch, const FolderTask *graded)
{
    const CourseTask *task = graded->course_task;
    Tally tally = {0};
    g_autoptr(GHashTable) without = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) misfits = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Handin, handin, graded->handins) {
        const Submission *submission = handin->submission;
        char *student = (char *)handin->person.id;
        if (submission->state == SUBMISSION_UNSUPPORTED)
            continue;
        tally.elsewhere += submission->has_other_kernels;
        if (submission->state == SUBMISSION_MISSING || submission->files->len == 0) {
            const bool lacks_answer = submission->state == SUBMISSION_MISSING ||
                                      submission->state == SUBMISSION_AMBIGUOUS;
            /* A few untouched starters say nothing of the pull requests that are out of sight. */
            if (lacks_answer && submission->has_tree &&
                (!batch->options->pull_requests || !submission->files->len))
                g_hash_table_add(without, student);
            continue;
        }
        const bool is_starter =
            !submission->project && starter_is_untouched(task->task, submission);
        const Fit fit = is_starter ? FIT_NOTHING : interface_fit(task->task, submission);
        if (is_misfit(fit)) {
            g_hash_table_add(misfits, student);
            tally.misfit = fit;
            tally.looks_like_another_task |= interface_is_another_tasks(task->task, submission);
        } else if (fit == FIT_YES) {
            tally.fits++;
        } else {
            tally.blanks++;
        }
    }
    tally.without = g_hash_table_size(without);
    tally.misfits = g_hash_table_size(misfits);
    return tally;
}

static const char *describe_misfit(const Task *task, Fit fit)
{
    g_autoptr(GArray) kernels = interface_kernels(task);
    const char *kernel = kernels->len ? g_array_index(kernels, KernelHead, 0).name : task->name;
    return text_intern_printf(
        fit == FIT_OTHER_NAME ? _("the task launches `%s`, but the kernels here have other names")
        : fit == FIT_OTHER_ARGUMENTS ? _("`%s` takes other arguments here than the task passes")
                                     : _("`%s` needs -D options here that the task does not pass"),
        kernel);
}

/* Why the class shows that the task does not fit, or NULL. One student's slip shows nothing, unless
 * nothing else shows that the task fits. */
static const char *class_objection(const CourseTask *task, const Tally *tally,
                                   const Submission *starter, bool fitted_before)
{
    const StarterKind kind = classify_starter(task->task, starter);
    const bool is_unproven = tally->fits == 0 && !fitted_before;
    const bool leaves_it_open = kind == STARTER_OPEN || kind == STARTER_ABSENT;
    if (tally->misfits > 2 * tally->fits &&
        (tally->misfits > 1 ||
         (is_unproven &&
          (leaves_it_open || (kind == STARTER_UNSEEN && tally->looks_like_another_task)))))
        return describe_misfit(task->task, tally->misfit);
    /* A branch that lacks the task's kernel, or ships it written, may be another task's. */
    g_autoptr(GArray) given = starter ? kernels_of_units(starter->units) : kernels_new();
    const bool may_be_other_branch =
        kind == STARTER_ABSENT ||
        (kernels_have_statements(given) && !starter_is_untouched(task->task, starter));
    const bool has_no_answer = tally->fits + tally->misfits == 0;
    const bool work_is_elsewhere =
        (may_be_other_branch || (kind == STARTER_UNSEEN && has_no_answer)) &&
        tally->elsewhere > 2 * tally->fits &&
        (tally->elsewhere > 1 || (is_unproven && !tally->blanks));
    if (work_is_elsewhere || (has_no_answer && !tally->blanks && tally->without > 1))
        return text_intern_printf(_("the class's answers are not in `%s`"), task->paths[0]);
    return NULL;
}

void class_fit_check(Batch *batch, FolderTask *task)
{
    const Task *definition = task->course_task->task;
    const Tally tally = count_class(batch, task);
    ClassFit before = task->earlier ? task->earlier->fit : CLASS_FIT_UNKNOWN;
    /* A doubt that rests on a few pull requests does not bind the next ones. */
    if (before == CLASS_DOES_NOT_FIT && task->earlier->is_partial)
        before = CLASS_FIT_UNKNOWN;
    const char *objection = NULL;
    /* A class that has shown its answers to fit outweighs its starter. */
    if (classify_starter(definition, task->starter) == STARTER_DISAGREES &&
        tally.fits <= tally.misfits + 1)
        objection = describe_misfit(definition, interface_fit(definition, task->starter));
    else if (before == CLASS_FIT_UNKNOWN || !batch->options->pull_requests)
        objection = class_objection(task->course_task, &tally, task->starter, before == CLASS_FITS);
    else if (before == CLASS_DOES_NOT_FIT)
        objection = _("the whole class's answers did not fit it when they were last graded");
    task->fit = objection                            ? CLASS_DOES_NOT_FIT
                : tally.fits || before == CLASS_FITS ? CLASS_FITS
                                                     : CLASS_FIT_UNKNOWN;
    if (!objection)
        return;
    batch_notice(
        batch,
        "Nobody loses marks in %s, which does not seem to fit this class: %s. Check --task, "
        "the source, the branch and the task's paths, or write a task for this course "
        "with clgrade task new.",
        task->name, objection);
    task->doubt = text_intern_printf(
        _("The task may not fit this course: %s. The instructor has to check its settings."),
        objection);
    FOR_EACH (const Handin, handin, task->handins)
        handin->submission->doubt = task->doubt;
}
