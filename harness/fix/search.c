#include "fix/search.h"

#include "base/text.h"
#include "fix/patch.h"
#include "fix/proposals.h"
#include "review/results.h"
#include "review/review.h"
#include "review/verdict.h"

/* The budget is counted in gradings and not in seconds, so a busy machine finds the same fix. */
enum {
    BUDGET = 32,
    COST_OF_BUILD = 1,
    COST_OF_WRONG_RUN = 2, /* It is not timed. */
    COST_OF_RUN = 4,
    COST_OF_LONG_RUN = 11, /* Of a whole program, or of a very slow kernel. */
    VERY_SLOW = 50,        /* Times slower than plain.cl, by the estimate. */
    MAX_STEPS = 4,         /* Edits made one after another. */
};

typedef enum {
    REACHED_NOTHING,
    REACHED_BUILD,
    REACHED_RUN,
    REACHED_RIGHT_OUTPUT,
} Reached;

/* What is wrong with a version, enough to tell whether an edit has helped. */
typedef struct {
    Reached stage;
    int findings[FINDING_KINDS];
    guint race; /* A hash of the races, which lines added above them do not change. */
} Standing;

typedef struct {
    Proposal edit; /* Its rule is that of the first step. */
    int steps;
    Standing before; /* Of the version that the last step was made on. */
    cJSON *patch;
    Submission *submission; /* While it is being graded. */
} Trial;

struct FixSearch {
    const Task *task;
    const Submission *submission;
    cJSON *result;
    GQueue waiting;   /* Trial, the likeliest first. */
    GHashTable *seen; /* The hashes of edited files. */
    int spent;
    Trial *running, *proven;
    const char *cured_rule; /* Belongs to the result. */
};

static void trial_free(void *data)
{
    Trial *trial = data;
    g_bytes_unref(trial->edit.bytes);
    cJSON_Delete(trial->patch);
    g_clear_pointer(&trial->submission, submission_free);
    g_free(trial);
}

/* No edit of ours cures a timeout or a limit, and each try would take as long again. */
static bool is_worth_editing(const cJSON *result)
{
    const Verdict verdict = result_verdict(result);
    return verdict_is_graded(verdict) && verdict != VERDICT_NOT_SUBMITTED &&
           verdict != VERDICT_TIMEOUT && verdict != VERDICT_OVER_LIMIT;
}

static bool has_right_output(const cJSON *result)
{
    const Verdict verdict = result_verdict(result);
    return verdict == VERDICT_UNSAFE || verdict == VERDICT_TOO_SLOW || verdict == VERDICT_ACCEPTED;
}

static Standing standing_of(const Evidence *evidence, const cJSON *result)
{
    const Verdict verdict = result_verdict(result);
    Standing standing = {.stage = verdict == VERDICT_BUILD_ERROR     ? REACHED_NOTHING
                                  : verdict == VERDICT_BAD_SIGNATURE ? REACHED_BUILD
                                  : has_right_output(result)         ? REACHED_RIGHT_OUTPUT
                                                                     : REACHED_RUN};
    FOR_ITEMS (finding, evidence->simulation.findings) {
        standing.findings[finding->kind]++;
        standing.race += finding->kind == FINDING_RACE && finding->line == finding->other_line;
    }
    JSON_FOREACH (comment, json_get(result, "comments"))
        if (json_string_is(comment, "rule", rule_name(RULE_DATA_RACE)))
            standing.race += g_str_hash(json_string(comment, "excerpt", ""));
    return standing;
}

/* Adds the edits that a version suggests. parent is NULL for the submission itself. */
static void add_trials(FixSearch *search, const Trial *parent, const Evidence *evidence,
                       const cJSON *result, bool at_front)
{
    g_auto(Proposals) proposals = proposals_for(
        search->task, parent ? parent->submission : search->submission, evidence, result);
    int place = at_front ? 0 : (int)search->waiting.length;
    FOR_ITEMS (edit, proposals) {
        if ((parent && edit->path != parent->edit.path) ||
            !g_hash_table_add(search->seen, (char *)text_hash_bytes(edit->bytes)))
            continue;
        cJSON *patch = patch_new(submission_file(search->submission, edit->path), edit->bytes);
        if (!patch)
            continue;
        const Trial trial = {
            {parent ? parent->edit.rule : edit->rule, edit->path, g_bytes_ref(edit->bytes)},
            parent ? parent->steps + 1 : 1,
            standing_of(evidence, result),
            patch,
            NULL};
        g_queue_push_nth(&search->waiting, g_memdup2(&trial, sizeof trial), place++);
    }
}

FixSearch *fix_search_new(const Task *task, const Submission *submission, const Evidence *evidence,
                          const cJSON *result, bool takes_accepted)
{
    if (!is_worth_editing(result) ||
        (result_verdict(result) == VERDICT_ACCEPTED && !takes_accepted))
        return NULL;
    g_autoptr(FixSearch) search = g_new(FixSearch, 1);
    *search = (FixSearch){task, submission, cJSON_Duplicate(result, true),
                          .seen = g_hash_table_new(NULL, NULL)};
    add_trials(search, NULL, evidence, result, true);
    return search->waiting.length ? g_steal_pointer(&search) : NULL;
}

/* Code that gave a wrong output, or did not run, has had no comments on its speed yet. Those are
 * no sign of harm, and nor is unsafety in code that had never run. */
static bool has_got_worse(const cJSON *before, const cJSON *after, bool had_run)
{
    if (json_number(after, "score", 0) < json_number(before, "score", 0) ||
        (had_run && result_verdict(after) == VERDICT_UNSAFE))
        return true;
    const cJSON *check = json_first(json_get(after, "checks"));
    JSON_FOREACH (old, json_get(before, "checks")) {
        if (json_number(check, "score", 0) < json_number(old, "score", 0))
            return true;
        check = check ? check->next : NULL;
    }
    JSON_FOREACH (comment, has_right_output(before) ? json_get(after, "comments") : NULL)
        if (!json_string_is(comment, "severity", "note") &&
            !result_comment(before, json_string(comment, "rule", "")))
            return true;
    return false;
}

/* The rule of the comment that the trial has dealt with, or NULL if it is not to be offered. */
static const char *cured_rule(const FixSearch *search, const Trial *trial, const cJSON *result)
{
    const Verdict was = result_verdict(search->result);
    if (!has_right_output(result) ||
        has_got_worse(search->result, result,
                      was != VERDICT_BUILD_ERROR && was != VERDICT_BAD_SIGNATURE))
        return NULL;
    const cJSON *comment = result_comment(search->result, rule_name(trial->edit.rule))
                               ?: result_comment(search->result, NULL);
    const char *rule = json_string(comment, "rule", NULL);
    return rule && !result_comment(result, rule) ? rule : NULL;
}

/* Whether an edit has got further, or has taken a finding away or moved a race on. */
static bool has_helped(const Standing *before, const Standing *after)
{
    bool has_fewer = after->race != before->race;
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        has_fewer |= after->findings[kind] < before->findings[kind];
    /* A barrier behind an early return is half of a cure, whatever it does to the output. */
    if (after->findings[FINDING_BARRIER] && before->findings[FINDING_RACE])
        return true;
    return after->stage > before->stage ||
           (after->stage == before->stage && (after->stage == REACHED_NOTHING || has_fewer));
}

/* An edit that leaves the output wrong, or brings a new kind of finding, may have been the wrong
 * one. Its rivals are then tried before it is built on. */
static bool is_promising(const Standing *before, const Standing *after)
{
    for (int kind = FINDING_BARRIER + 1; kind < FINDING_KINDS; kind++)
        if (after->findings[kind] && !before->findings[kind] && before->stage >= REACHED_RUN)
            return false;
    return after->stage > before->stage || after->stage == REACHED_RIGHT_OUTPUT;
}

static int cost_of(const FixSearch *search, const cJSON *result)
{
    if (!is_worth_editing(result))
        return BUDGET;
    if (search->task->host ||
        json_number(json_get(result, "estimate"), "vs_plain", 1) * VERY_SLOW < 1)
        return COST_OF_LONG_RUN;
    return has_right_output(result)                        ? COST_OF_RUN
           : result_verdict(result) == VERDICT_BUILD_ERROR ? COST_OF_BUILD
                                                           : COST_OF_WRONG_RUN;
}

static void conclude_trial(FixSearch *search, const Evidence *evidence)
{
    Trial *trial = g_steal_pointer(&search->running);
    g_autoptr(cJSON) result = review_result(search->task, trial->submission, evidence);
    search->spent += cost_of(search, result);
    const double score = json_number(result, "score", 0);
    const char *rule = cured_rule(search, trial, result);
    const bool is_best =
        rule && (!search->proven || score > json_number(search->proven->patch, "score", 0));
    if (is_best)
        g_queue_clear_full(&search->waiting, trial_free);
    const Standing after = standing_of(evidence, result);
    if (trial->steps < MAX_STEPS && is_worth_editing(result) &&
        result_verdict(result) != VERDICT_ACCEPTED &&
        (is_best || has_helped(&trial->before, &after)))
        add_trials(search, trial, evidence, result, is_promising(&trial->before, &after));
    if (!is_best) {
        trial_free(trial);
        return;
    }
    json_set_number(trial->patch, "score", score);
    json_set_copy(trial->patch, "max_score", json_get(result, "max_score"));
    g_clear_pointer(&trial->submission, submission_free);
    g_clear_pointer(&search->proven, trial_free);
    search->proven = trial;
    search->cured_rule = rule;
}

/* Whether a trial is waiting for its evidence. */
static bool start_trial(FixSearch *search)
{
    while (!search->running && search->spent < BUDGET && search->waiting.length) {
        Trial *trial = search->running = g_queue_pop_head(&search->waiting);
        trial->submission =
            submission_edited(search->submission, trial->edit.path, trial->edit.bytes);
        if (!trial->submission)
            g_clear_pointer(&search->running, trial_free);
    }
    return search->running;
}

bool fix_search_recall(const Grader *grader, FixSearch *search)
{
    while (start_trial(search)) {
        g_autoptr(Evidence) evidence = queue_cached_evidence(grader, search->running->submission);
        if (!evidence)
            return false;
        conclude_trial(search, evidence);
    }
    return true;
}

void fix_search_run(Grader *grader, FixSearch *const *searches, size_t count)
{
    g_autofree FixSearch **active = g_new(FixSearch *, count);
    g_autofree Submission **submissions = g_new(Submission *, count);
    while (true) {
        size_t started = 0;
        for (size_t i = 0; i < count; i++)
            if (start_trial(searches[i])) {
                active[started] = searches[i];
                submissions[started++] = searches[i]->running->submission;
            }
        if (!started)
            break;
        g_autofree Evidence **evidence = g_new(Evidence *, started);
        grader_run_into(grader, submissions, started, evidence);
        for (size_t i = 0; i < started; i++) {
            conclude_trial(active[i], evidence[i]);
            evidence_free(evidence[i]);
        }
    }
}

const Proposal *fix_search_edit(const FixSearch *search)
{
    return search && search->proven ? &search->proven->edit : NULL;
}

bool fix_search_attach(const FixSearch *search, cJSON *result)
{
    cJSON *comment = fix_search_edit(search) ? result_comment(result, search->cured_rule) : NULL;
    if (comment)
        json_set_copy(comment, "fix", search->proven->patch);
    return comment;
}

void fix_search_free(FixSearch *search)
{
    g_queue_clear_full(&search->waiting, trial_free);
    g_clear_pointer(&search->running, trial_free);
    g_clear_pointer(&search->proven, trial_free);
    g_hash_table_unref(search->seen);
    cJSON_Delete(search->result);
    g_free(search);
}
