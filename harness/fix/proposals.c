#include "fix/proposals.h"

#include <string.h>

#include "fix/accesses.h"
#include "fix/barriers.h"
#include "fix/build_errors.h"
#include "fix/guards.h"
#include "fix/signatures.h"
#include "review/comment.h"
#include "review/digest.h"
#include "review/results.h"

typedef struct {
    Review review; /* Its submission is a whole program's kernels. */
    const cJSON *result;
    Proposals proposals;
} Graded;

static Editor *open_editor(Graded *graded, const SourceFile *file, Rule rule)
{
    /* Source that a program put together itself is in no file. */
    if (!file || !submission_file(graded->review.whole, file->path))
        return NULL;
    return editor_new(file, comment_is_about_cuda(&graded->review), rule, &graded->proposals);
}

/* For the file of the first comment by that rule, if there is one. */
static Editor *open_commented(Graded *graded, Rule rule)
{
    const char *path = json_string(result_comment(graded->result, rule_name(rule)), "path", NULL);
    return open_editor(graded, submission_file(graded->review.submission, path), rule);
}

/* Zero for a line of another file. */
static int line_in_file(const Unit *unit, int line, const SourceFile *file)
{
    const SourceLine *place = unit_origin(unit, line);
    return place && place->file == file ? place->line : 0;
}

static void mend_errors(Editor *editor, const Unit *unit, const Digest *digest, bool only_first)
{
    FOR_EACH (const Diagnostic, found, digest->diagnostics) {
        const BuildError error = {line_in_file(unit, found->line, editor->file), found->column,
                                  found->message};
        if (found->severity == DIAGNOSTIC_ERROR && error.line &&
            build_errors_mend(editor, &error) && only_first)
            break;
    }
    editor_propose(editor);
}

/* Later errors may only follow from the first, so that is also mended alone. */
static void propose_for_build(Graded *graded, const Unit *unit, const char *log)
{
    g_autoptr(Editor) editor =
        open_commented(graded, RULE_BUILD_ERROR) ?: open_commented(graded, RULE_MISSING_INCLUDE);
    if (!editor)
        return;
    build_errors_mend_characters(editor);
    editor_propose(editor);
    g_autoptr(Digest) digest = digest_from_text(log, strlen(log));
    mend_errors(editor, unit, digest, false);
    mend_errors(editor, unit, digest, true);
}

static void propose_for_race(Editor *editor, const Finding *finding)
{
    if (!finding->is_local)
        accesses_propose_no_store(editor, finding);
    accesses_propose_atomic(editor, finding);
    if (finding->detail != DETAIL_BETWEEN_GROUPS && finding->detail != DETAIL_UNFENCED &&
        (finding->is_local || !finding->writes || !finding->other_writes))
        barriers_propose_for_race(editor, finding);
    if (finding->is_buffer)
        guards_propose(editor, finding);
}

static void propose_for_barrier(Editor *editor, const Finding *finding)
{
    barriers_propose_outside_if(editor, finding);
    guards_propose_instead_of_return(editor, function_named(editor->code, finding->kernel));
}

static void propose_for_unset(Editor *editor, const Finding *finding)
{
    accesses_propose_zero(editor, finding);
    guards_propose_instead_of_return(editor, function_named(editor->code, finding->kernel));
}

static const struct {
    Rule rule;
    void (*propose)(Editor *editor, const Finding *finding);
} cures[FINDING_KINDS] = {
    [FINDING_BARRIER] = {RULE_BARRIER_DIVERGENCE, propose_for_barrier},
    [FINDING_OUT_OF_BOUNDS] = {RULE_OUT_OF_BOUNDS, guards_propose},
    [FINDING_MISALIGNED] = {RULE_MISALIGNED, accesses_propose_unaligned},
    [FINDING_INPUT_WRITTEN] = {RULE_CHANGED_INPUT, accesses_propose_no_store},
    [FINDING_NOT_AWAITED] = {RULE_COPY_NOT_AWAITED, barriers_propose_wait},
    [FINDING_RACE] = {RULE_DATA_RACE, propose_for_race},
    [FINDING_UNSET] = {RULE_UNINITIALISED, propose_for_unset},
};

static void propose_for_finding(Graded *graded, Finding finding)
{
    const Unit *unit = comment_kernel_unit(&graded->review, finding.kernel);
    const SourceLine *place = unit_origin(unit, finding.line);
    g_autoptr(Editor) editor =
        open_editor(graded, place ? place->file : NULL, cures[finding.kind].rule);
    if (!editor)
        return;
    finding.line = place->line;
    finding.other_line = line_in_file(unit, finding.other_line, place->file);
    finding.via_line = line_in_file(unit, finding.via_line, place->file);
    cures[finding.kind].propose(editor, &finding);
}

/* Each kind can bring about the later ones, so the earliest kind that suggests an edit is taken. */
static void propose_for_findings(Graded *graded)
{
    for (int kind = 0; kind < FINDING_KINDS && !graded->proposals.count; kind++)
        FOR_ITEMS (finding, graded->review.evidence->simulation.findings)
            if (finding->kind == kind && cures[kind].propose)
                propose_for_finding(graded, *finding);
}

static void propose_for_wrong_answer(Graded *graded)
{
    const Evidence *evidence = graded->review.evidence;
    g_autoptr(Editor) editor = open_commented(graded, RULE_WRONG_ANSWER);
    if (editor && evidence->cause)
        signatures_propose_exchange(editor, evidence->cause);
    else if (editor && !evidence->simulation.findings.count)
        guards_propose_wider(editor);
}

static void propose_for_right_output(Graded *graded)
{
    const cJSON *conflict = result_comment(graded->result, rule_name(RULE_BANK_CONFLICT));
    g_autoptr(Editor) tiles = open_commented(graded, RULE_BANK_CONFLICT);
    if (tiles)
        accesses_propose_padding(tiles, (int)json_number(conflict, "line", 0));
    g_autoptr(Editor) inputs = json_string_is(graded->result, "verdict", "accepted")
                                   ? open_commented(graded, RULE_MISSING_CONST)
                                   : NULL;
    if (inputs)
        signatures_propose_const(inputs, &graded->review.evidence->binding.writable_inputs);
}

Proposals proposals_for(const Task *task, const Submission *submission, const Evidence *evidence,
                        const cJSON *result)
{
    g_autoptr(Submission) kernels = evidence->programs.count && submission->project
                                        ? project_kernels(submission, &evidence->programs)
                                        : NULL;
    Graded graded = {{task, kernels ?: submission, evidence, NULL, submission}, result, {0}};
    const GPtrArray *units = graded.review.submission->units;
    if (!units->len)
        return graded.proposals;
    for (guint i = 0; i < MIN(units->len, evidence->builds.count); i++)
        if (!evidence->builds.items[i].built)
            propose_for_build(&graded, units->pdata[i], evidence->builds.items[i].log ?: "");
    g_autoptr(Editor) misfit = open_commented(&graded, RULE_BAD_SIGNATURE);
    const Misfit *reason = evidence->binding.signature ?: evidence->binding.mistyped;
    if (misfit && reason)
        signatures_propose_fit(misfit, reason, &evidence->kernels);
    propose_for_wrong_answer(&graded);
    propose_for_findings(&graded);
    if (!graded.proposals.count)
        propose_for_right_output(&graded);
    return graded.proposals;
}
