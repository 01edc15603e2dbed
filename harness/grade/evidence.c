#include "grade/evidence.h"

#include "base/cache.h"

static const Codec environment =
    CODEC(Environment, FIELD(Environment, device), FIELD(Environment, driver),
          FIELD(Environment, seed), FIELD(Environment, sandbox));
static const Codec build = CODEC(BuildResult, FIELD(BuildResult, built), FIELD(BuildResult, log),
                                 FIELD(BuildResult, device_log));
static const Codec refusal = CODEC(Refusal, FIELD(Refusal, reason), FIELD(Refusal, subject),
                                   FIELD(Refusal, second_subject), FIELD(Refusal, step));
static const Codec failure = CODEC(
    Failure, ENUM_FIELD(Failure, moment, WHILE_RUNNING),
    ENUM_FIELD(Failure, kind, FAILURE_PLAN_MISTAKE), FIELD(Failure, shape), FIELD(Failure, kernel),
    FIELD(Failure, detail), FIELD(Failure, is_at_timed_size), FIELD(Failure, was_idle),
    NESTED(Failure, refusal, STRUCT, refusal), ENUM_FIELD(Failure, ending, RUN_UNSUPPORTED),
    NESTED(Failure, stop, STRUCT, finding_codec));
static const Codec element = CODEC(BufferElement, FIELD(BufferElement, buffer),
                                   FIELD(BufferElement, index), FIELD(BufferElement, length));
static const Codec value = CODEC(BufferValue, FIELD(BufferValue, buffer), FIELD(BufferValue, text));
static const Codec wrong =
    CODEC(WrongOutput, NESTED(WrongOutput, first, STRUCT, element), FIELD(WrongOutput, count),
          FIELD(WrongOutput, unwritten), FIELD(WrongOutput, slack), FIELD(WrongOutput, expected),
          FIELD(WrongOutput, actual), NESTED(WrongOutput, inputs, STRUCTS, value),
          FIELD(WrongOutput, is_sampled), FIELD(WrongOutput, is_near_model));
static const Codec result =
    CODEC(CaseResult, FIELD(CaseResult, shape), FIELD(CaseResult, kernel), FIELD(CaseResult, group),
          FIELD(CaseResult, is_right), NESTED(CaseResult, wrong, STRUCT, wrong),
          NESTED(CaseResult, changed_input, STRUCT, element),
          NESTED(CaseResult, overrun, STRUCT, element));
static const Codec items =
    CODEC(LaunchedItems, FIELD(LaunchedItems, kernel), FIELD(LaunchedItems, count));
static const Codec simulation =
    CODEC(Simulation, NESTED(Simulation, findings, LIST, finding_codec),
          NESTED(Simulation, obstacle, OPTIONAL, finding_codec),
          NESTED(Simulation, summary, OPTIONAL, cost_summary_codec), FIELD(Simulation, sampled),
          FIELD(Simulation, is_at_own_size), FIELD(Simulation, is_stretched),
          NESTED(Simulation, work_items, LIST, items));
static const Codec cause =
    CODEC(WrongCause, ENUM_FIELD(WrongCause, kind, CAUSE_SQUARE), FIELD(WrongCause, kernel),
          FIELD(WrongCause, first), FIELD(WrongCause, second));
static const Codec trouble = CODEC(DeviceTrouble, ENUM_FIELD(DeviceTrouble, kind, TROUBLE_TIMEOUT),
                                   FIELD(DeviceTrouble, shape), FIELD(DeviceTrouble, detail),
                                   FIELD(DeviceTrouble, is_undecided));
const Codec calibration_codec = CODEC(Calibration, FIELD(Calibration, peak_seconds),
                                      FIELD(Calibration, transfer_bytes_per_second));
static const Codec timing =
    CODEC(Measurement, FIELD(Measurement, shape), NESTED(Measurement, work, STRUCT, work_codec),
          FIELD(Measurement, n), FIELD(Measurement, laps), FIELD(Measurement, seconds),
          FIELD(Measurement, seconds_error), FIELD(Measurement, vs_plain),
          FIELD(Measurement, vs_plain_low), FIELD(Measurement, vs_plain_high),
          FIELD(Measurement, pass_mark), FIELD(Measurement, is_on_gpu),
          NESTED(Measurement, calibration, STRUCT, calibration_codec));
static const Codec origin = CODEC(ProgramOrigin, FIELD(ProgramOrigin, path),
                                  FIELD(ProgramOrigin, source), FIELD(ProgramOrigin, macros));

const Codec evidence_codec = CODEC(
    Evidence, NESTED(Evidence, environment, STRUCT, environment), FIELD(Evidence, fault),
    NESTED(Evidence, failure, OPTIONAL, failure), NESTED(Evidence, launch_build, OPTIONAL, build),
    NESTED(Evidence, builds, LIST, build), NESTED(Evidence, kernels, LIST, signature_codec),
    NESTED(Evidence, binding, STRUCT, bind_notes_codec), FIELD(Evidence, may_launch_otherwise),
    NESTED(Evidence, cases, LIST, result), NESTED(Evidence, simulation, STRUCT, simulation),
    NESTED(Evidence, cause, OPTIONAL, cause), NESTED(Evidence, device_trouble, OPTIONAL, trouble),
    NESTED(Evidence, estimate, OPTIONAL, speed_estimate_codec),
    NESTED(Evidence, timing, OPTIONAL, timing),
    NESTED(Evidence, host, OPTIONAL, host_evidence_codec), NESTED(Evidence, programs, LIST, origin),
    NESTED(Evidence, launched, LIST, name_pair_codec), FIELD(Evidence, launch_count),
    FIELD(Evidence, pass_number), FIELD(Evidence, is_untimed), FIELD(Evidence, is_too_small),
    NESTED(Evidence, other_passes, LIST, evidence_codec), FIELD(Evidence, is_provisional));

bool evidence_set_fault(Evidence *evidence, const char *message)
{
    evidence->fault = evidence->fault ?: g_strdup(message);
    return false;
}

const BuildResult *evidence_failed_build(const Evidence *evidence)
{
    if (evidence->launch_build && !evidence->launch_build->built)
        return evidence->launch_build;
    FOR_ITEMS (one, evidence->builds)
        if (!one->built)
            return one;
    return NULL;
}

const char *evidence_objection(const Evidence *evidence)
{
    if (evidence->fault || evidence->failure)
        return evidence->fault ?: evidence->failure->detail;
    if (evidence->device_trouble)
        return evidence->device_trouble->detail;
    if (evidence_failed_build(evidence))
        return evidence_failed_build(evidence)->log ?: "";
    return evidence->cases.count         ? "wrong output"
           : evidence->binding.signature ? "not the kernels that the plan launches"
                                         : "the device does not build it";
}

bool cases_have_right(const CaseResults *cases)
{
    FOR_ITEMS (one, *cases)
        if (one->is_right)
            return true;
    return false;
}

const CaseResult *cases_first_wrong(const CaseResults *cases)
{
    FOR_ITEMS (one, *cases)
        if (one->wrong.count)
            return one;
    return NULL;
}

void evidence_store(const char *shelf, const char *key, const Evidence *evidence)
{
    g_autoptr(cJSON) json = codec_write(&evidence_codec, evidence);
    cache_put_json(shelf, key, json);
}

void evidence_free(Evidence *evidence)
{
    codec_clear(&evidence_codec, evidence);
    g_free(evidence);
}
