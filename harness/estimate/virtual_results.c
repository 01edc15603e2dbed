#include "estimate/virtual_results.h"

static const Codec total = CODEC(CostTotal, FIELD(CostTotal, cost), FIELD(CostTotal, needed));
static const Codec example =
    CODEC(CostExample, FIELD(CostExample, cost), FIELD(CostExample, needed),
          FIELD(CostExample, size), FIELD(CostExample, lanes));
static const Codec site =
    CODEC(CostSite, ENUM_FIELD(CostSite, rule, WARP_RULES - 1), FIELD(CostSite, line),
          FIELD(CostSite, is_atomic), FIELD(CostSite, may_repeat), FIELD(CostSite, requests),
          FIELD(CostSite, cost), FIELD(CostSite, needed), FIELD(CostSite, regular_requests),
          FIELD(CostSite, regular_waste), FIELD(CostSite, row_bytes), FIELD(CostSite, padded),
          NESTED(CostSite, example, OPTIONAL, example));
static const Codec costs =
    CODEC(KernelCosts, FIELD(KernelCosts, kernel), NESTED(KernelCosts, totals, STRUCTS, total),
          NESTED(KernelCosts, sites, LIST, site));
static const Codec line = CODEC(UnitLine, FIELD(UnitLine, unit), FIELD(UnitLine, line));
const Codec cost_summary_codec = CODEC(CostSummary, NESTED(CostSummary, warps, LIST, costs),
                                       NESTED(CostSummary, warps_at_size, LIST, costs),
                                       NESTED(CostSummary, unreached, LIST, line));

static const Codec share =
    CODEC(LineShare, FIELD(LineShare, kernel), FIELD(LineShare, line), FIELD(LineShare, share));
static const Codec advice =
    CODEC(Advice, ENUM_FIELD(Advice, change, CHANGES - 1), FIELD(Advice, kernel),
          FIELD(Advice, subject), FIELD(Advice, line), FIELD(Advice, gain), FIELD(Advice, amount));
const Codec estimate_counts_codec =
    CODEC(EstimateCounts, FIELD(EstimateCounts, instructions), FIELD(EstimateCounts, local_passes),
          FIELD(EstimateCounts, cache_sectors), FIELD(EstimateCounts, memory_bytes),
          FIELD(EstimateCounts, atomics));
const Codec work_codec =
    CODEC(clg_work, FIELD(clg_work, bytes), FIELD(clg_work, flops), FIELD(clg_work, keys));
const Codec speed_estimate_codec =
    CODEC(SpeedEstimate, FIELD(SpeedEstimate, seconds), FIELD(SpeedEstimate, limited_by),
          FIELD(SpeedEstimate, is_serial), FIELD(SpeedEstimate, is_cut),
          NESTED(SpeedEstimate, counts, STRUCT, estimate_counts_codec),
          NESTED(SpeedEstimate, lines, LIST, share),
          NESTED(SpeedEstimate, next_step, STRUCT, advice), FIELD(SpeedEstimate, device),
          FIELD(SpeedEstimate, shape), NESTED(SpeedEstimate, work, STRUCT, work_codec),
          FIELD(SpeedEstimate, plain_seconds), FIELD(SpeedEstimate, tuned_seconds));
