#include "record/host_evidence.h"

static const Codec place = CODEC(HostPlace, FIELD(HostPlace, path), FIELD(HostPlace, line));

static const Codec finding =
    CODEC(HostFinding, ENUM_FIELD(HostFinding, rule, RULE_COUNT - 1),
          NESTED(HostFinding, place, STRUCT, place), FIELD(HostFinding, subject),
          FIELD(HostFinding, count), FIELD(HostFinding, other_lines), FIELD(HostFinding, amounts),
          ENUM_FIELD(HostFinding, slip, SLIP_FORMULA), FIELD(HostFinding, counts_flops));

const Codec host_evidence_codec =
    CODEC(HostEvidence, NESTED(HostEvidence, findings, LIST, finding),
          ENUM_FIELD(HostEvidence, stop, HOST_STOPPED_IN_RUN),
          ENUM_FIELD(HostEvidence, ending, COMMAND_OVER_OUTPUT), FIELD(HostEvidence, detail),
          FIELD(HostEvidence, output), ENUM_FIELD(HostEvidence, review_reason, REVIEW_REASONS - 1),
          NESTED(HostEvidence, review_place, STRUCT, place), FIELD(HostEvidence, review_detail),
          FIELD(HostEvidence, is_about_one_pass), FIELD(HostEvidence, may_be_cut_short),
          FIELD(HostEvidence, is_starter));
