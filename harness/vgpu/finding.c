#include "vgpu/finding.h"

const Codec finding_codec =
    CODEC(Finding, ENUM_FIELD(Finding, kind, FINDING_KINDS - 1),
          ENUM_FIELD(Finding, detail, FINDING_DETAILS - 1), FIELD(Finding, kernel),
          FIELD(Finding, shape), FIELD(Finding, line), FIELD(Finding, other_line),
          FIELD(Finding, via_line), FIELD(Finding, item), FIELD(Finding, other_item),
          FIELD(Finding, writes), FIELD(Finding, other_writes), FIELD(Finding, array),
          FIELD(Finding, element), FIELD(Finding, extent), FIELD(Finding, output),
          FIELD(Finding, index), FIELD(Finding, length), FIELD(Finding, is_local),
          FIELD(Finding, is_buffer), FIELD(Finding, is_lone), FIELD(Finding, alignment));
