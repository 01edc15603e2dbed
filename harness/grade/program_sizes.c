#include "grade/program_sizes.h"

#include "grade/host_replay.h"
#include "grade/host_safety.h"
#include "grade/pass_replay.h"

/* What went wrong in a way that another size could change. */
typedef enum {
    SIZE_FINE,
    SIZE_UNSAFE,
    SIZE_PROGRAM_FAILS, /* Its passes are right. */
    SIZE_EXPLAINED,     /* A pass is wrong, and the virtual GPU has found why. */
    SIZE_UNDECIDED,
    SIZE_UNEXPLAINED,
    SIZE_TOO_LARGE, /* For the virtual GPU, and nothing else can run it. */
} SizeTrouble;

typedef struct {
    RecordedRun *recorded;
    Evidence *passes;
    SizeTrouble trouble;
} Trial;

static SizeTrouble pass_trouble(const RecordedRun *recorded, const Evidence *pass)
{
    const Findings *findings = &pass->simulation.findings;
    if (pass->fault || pass->simulation.obstacle || evidence_failed_build(pass))
        return SIZE_FINE;
    if (pass_replay_is_right(pass))
        return findings->count || pass->cases.items->overrun.length ? SIZE_UNSAFE : SIZE_FINE;
    /* A program that is right on its own data does not suffer from the size. */
    const bool is_right_itself = host_outcome_succeeded(&recorded->outcome);
    return findings->count || is_right_itself || pass->failure ? SIZE_EXPLAINED : SIZE_UNEXPLAINED;
}

static SizeTrouble trouble_of(const RecordedRun *recorded, const Evidence *passes)
{
    const HostEvidence *host = &recorded->evidence;
    const bool succeeded = host_outcome_succeeded(&recorded->outcome);
    if (recorded->fault || host_evidence_is_unsupported(host) ||
        host->review_reason == REVIEW_CUDA_UNUSED || host->is_starter)
        return SIZE_FINE;
    if (host->review_reason == REVIEW_CUDA_TOO_SLOW)
        return SIZE_TOO_LARGE;
    if (host->stop)
        return succeeded ? SIZE_FINE : SIZE_UNEXPLAINED;
    SizeTrouble trouble = succeeded || recorded->failed_build ? SIZE_FINE : SIZE_PROGRAM_FAILS;
    if (host->review_reason && (!succeeded || host->review_reason == REVIEW_TOO_SMALL))
        trouble = SIZE_UNDECIDED;
    if (!passes)
        return trouble;
    trouble = MAX(trouble, pass_trouble(recorded, passes));
    FOR_ITEMS (other, passes->other_passes)
        trouble = MAX(trouble, pass_trouble(recorded, other));
    return trouble;
}

static Trial check_run(Context *context, RecordedRun *recorded)
{
    if (recorded->evidence.is_about_one_pass)
        recorded_run_needs_review(recorded, REVIEW_NONE, NULL, NULL);
    Evidence *passes =
        recorded_run_is_open(recorded) ? pass_replay_all(context, recorded, false) : NULL;
    return (Trial){recorded, passes, trouble_of(recorded, passes)};
}

static void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->passes, evidence_free);
    g_clear_pointer(&trial->recorded, recorded_run_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Whether the run shows what the program does, and not what the machine can bear. */
static bool is_telling(const Trial *trial)
{
    const RecordedRun *recorded = trial->recorded;
    return !recorded->fault && recorded->outcome.end.ending <= COMMAND_CRASHED &&
           !recorded->evidence.review_reason;
}

/* Returns whether the other size has told anything. */
static bool try_scale(Context *context, Trial *best, SizeScale scale)
{
    g_auto(Trial) other =
        check_run(context, recorder_record(context->recorder, best->recorded->submission, scale));
    if (!is_telling(&other))
        return false;
    /* A program that fails whole at its own size is shown as it is. */
    /* A failure at a size below the task's may come from that size alone. */
    if (scale == SCALE_SMALLER && other.trouble > SIZE_UNSAFE)
        return false;
    if (other.trouble < best->trouble || (scale == SCALE_FULL && other.recorded->evidence.stop)) {
        const Trial worse = *best;
        *best = other;
        other = worse;
    }
    return true;
}

/* A sample of a larger run could miss a fault that the whole of this one has shown. */
static bool larger_run_is_checked_whole(const RecordedRun *recorded)
{
    FOR_ITEMS (pass, recorded->passes.list)
        if (!host_safety_fits(g_bytes_get_data(pass->plans.items->plan, NULL), SCALE_FACTOR))
            return false;
    return true;
}

static void try_other_scales(Context *context, Trial *best)
{
    const bool has_sizes = context->task->host->size_count;
    if (best->trouble == SIZE_TOO_LARGE && has_sizes)
        try_scale(context, best, SCALE_SMALLER);
    if (best->trouble == SIZE_TOO_LARGE ||
        (best->trouble == SIZE_UNSAFE &&
         (best->recorded->scale == SCALE_SMALLER || !larger_run_is_checked_whole(best->recorded))))
        return;
    const HostEvidence *host = &best->recorded->evidence;
    const bool is_endless = host->stop == HOST_STOPPED_IN_RUN && host->ending > COMMAND_CRASHED;
    const bool is_built = host->stop != HOST_STOPPED_IN_BUILD;
    if (best->trouble && is_built && !is_endless && has_sizes)
        try_scale(context, best, SCALE_LARGER);
    /* At the full size a model's output is too large to record, and CUDA's launches to run. */
    const bool can_run_full =
        !is_endless && !(best->recorded->is_cuda && best->recorded->passes.list.count);
    if (best->trouble < SIZE_UNDECIDED || (context->task->host->model && !is_endless) ||
        (can_run_full && try_scale(context, best, SCALE_FULL)) || best->trouble == SIZE_UNDECIDED)
        return;
    const char *output = best->recorded->evidence.output;
    recorded_run_needs_review(best->recorded, REVIEW_ONLY_REDUCED, NULL, output);
    best->recorded->evidence.is_about_one_pass = false;
    best->recorded->evidence.stop = HOST_NOT_STOPPED;
}

Evidence *program_sizes_check(Context *context, const Submission *submission,
                              RecordedRun **recorded)
{
    Trial best = check_run(
        context, *recorded ?: recorder_record(context->recorder, submission, SCALE_REDUCED));
    if (!*recorded && best.recorded->scale != SCALE_FULL)
        try_other_scales(context, &best);
    *recorded = best.recorded;
    return best.passes ?: context_new_evidence(context);
}

/* Takes the timed run's evidence. Only its first pass says anything new. */
static void add_timed_pass(Evidence *checked, Evidence *timed)
{
    FOR_ITEMS (other, timed->other_passes)
        codec_clear(&evidence_codec, other);
    g_clear_pointer(&timed->other_passes.items, g_free);
    timed->other_passes.count = 0;
    timed->pass_number = PASS_AFTER_RECORDED;
    pass_replay_add(timed, checked);
}

Evidence *program_sizes_time(Context *context, RecordedRun *recorded, Evidence *checked)
{
    const bool has_points = context->task->rubric.bandwidth > 0;
    if (context->task->host->model || !(has_points || context->device->facts.is_gpu) ||
        !pass_replay_is_right(checked))
        return host_replay_add_run(context, recorded, checked);
    g_autoptr(RecordedRun) full =
        recorder_record(context->recorder, recorded->submission, SCALE_FULL);
    g_autoptr(Evidence) timed =
        recorded_run_is_open(full) ? pass_replay_all(context, full, true) : NULL;
    /* Without points for speed, the grade must not depend on what only a GPU gets to run. */
    if (timed && (has_points || (timed->timing && !timed->simulation.findings.count))) {
        add_timed_pass(checked, timed);
        checked = g_steal_pointer(&timed);
    } else if (has_points) {
        recorded_run_needs_review(recorded, REVIEW_NOT_TIMED, NULL, full->evidence.output);
        recorded->evidence.is_about_one_pass = false;
    }
    return host_replay_add_run(context, recorded, checked);
}
