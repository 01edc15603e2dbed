#include "vgpu/lanes.h"

#include <string.h>
#include <tgmath.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define test32 u32
#define test64 u32

#define DEFINE_AT_WIDTH(name, result_view, view, expression, width)                                \
    FOR_ANY_PROCESSOR static void compute_##name##_##width(                                        \
        Lanes *restrict result, const Lanes *first, const Lanes *second, const Lanes *third)       \
    {                                                                                              \
        const int bits G_GNUC_UNUSED = width;                                                      \
        for (int lane = 0; lane < WARP_LANES; lane++) {                                            \
            G_GNUC_UNUSED const __typeof__(first->view##width[0]) a = first->view##width[lane],    \
                                                                  b = second->view##width[lane],   \
                                                                  c = third->view##width[lane];    \
            result->result_view##width[lane] = (expression);                                       \
        }                                                                                          \
    }
#define DEFINE(...) DEFINE_AT_WIDTH(__VA_ARGS__, 32) DEFINE_AT_WIDTH(__VA_ARGS__, 64)
LANE_OPERATIONS(DEFINE)

#define LIST(name, result_view, view, expression)                                                  \
    {{compute_##name##_32, compute_##name##_64}, sizeof *((Lanes *)NULL)->result_view##64 == 8},
static const struct {
    LaneFunction *at_width[2];
    bool keeps_width;
} operations[] = {LANE_OPERATIONS(LIST)};

LaneFunction *lanes_function(LaneOperation operation, bool is_wide)
{
    return operations[operation].at_width[is_wide];
}

bool lanes_result_is_wide(LaneOperation operation, bool is_wide)
{
    return is_wide && operations[operation].keeps_width;
}

static const guint64 wide_lane_bits[WARP_LANES] = {LANE_BITS};

/* Loops over all lanes, without branches, are the ones that compilers vectorise. */
FOR_ANY_PROCESSOR void lanes_blend(Lanes *restrict to, const Lanes *from, LaneMask lanes,
                                   bool is_wide)
{
    if (lanes == ~0U) {
        if (is_wide)
            memcpy(to, from, sizeof to->u64);
        else
            memcpy(to, from, sizeof to->u32);
        return;
    }
    if (is_wide)
        for (int lane = 0; lane < WARP_LANES; lane++)
            to->u64[lane] ^=
                (to->u64[lane] ^ from->u64[lane]) & -(guint64) !!(lanes & wide_lane_bits[lane]);
    else
        for (int lane = 0; lane < WARP_LANES; lane++)
            to->u32[lane] ^=
                (to->u32[lane] ^ from->u32[lane]) & -(guint32) !!(lanes & lane_bits[lane]);
}

FOR_ANY_PROCESSOR void lanes_fill(Lanes *to, guint64 value, bool is_wide)
{
    for (int lane = 0; is_wide && lane < WARP_LANES; lane++)
        to->u64[lane] = value;
    for (int lane = 0; !is_wide && lane < WARP_LANES; lane++)
        to->u32[lane] = value;
}

FOR_ANY_PROCESSOR LaneMask lanes_equal(const Lanes *values, guint64 value, bool is_wide)
{
    LaneMask equal = 0;
#ifdef __SSE2__
    /* Every branch comes here, and compilers do not find these instructions. */
    if (!is_wide) {
        const __m128i *fours = (const __m128i *)values, wanted = _mm_set1_epi32((int)value);
        for (int i = 0; i < WARP_LANES / 4; i++)
            equal |= (LaneMask)_mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(fours[i], wanted)))
                     << 4 * i;
        return equal;
    }
#endif
    for (int lane = 0; is_wide && lane < WARP_LANES; lane++)
        equal |= lane_bits[lane] & -(LaneMask)(values->u64[lane] == value);
    for (int lane = 0; !is_wide && lane < WARP_LANES; lane++)
        equal |= lane_bits[lane] & -(LaneMask)(values->u32[lane] == (guint32)value);
    return equal;
}
