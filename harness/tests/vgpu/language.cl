// Kernels for test_vgpu_language.c. Those named "same_" must give what POCL gives. The others use
// what POCL lacks, and put 1 in out for each claim that holds.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL(name)                                                                               \
    __kernel void name(__global const uint *in, __global uint *out, __global uint *zeros,          \
                       __global uint *unset)
#define g get_global_id(0)
#define l get_local_id(0)
#define START                                                                                      \
    const uint a = in[g], b = in[g + 64];                                                          \
    __global uint *next = out + g * 128
#define PUT(x) (*next++ = (x))

typedef struct {
    char tag;
    short pair[2];
    long wide;
    float3 point;
} Record;

typedef struct __attribute__((packed)) {
    uchar first;
    uint second;
} Packed;

__constant Record records[2] = {{'a', {-1, 2}, -5000000000L, (float3)(1, 2, 3)}, {.wide = 7}};
__constant char greeting[] = "hello";
__constant ushort grid[2][3] = {{1, 2, 3}, {4, 5}};
__constant float4 corners[] = {(float4)(0.5f), (float4)(1, 2, 3, 4)};
__constant char *__constant names[] = {greeting + 1, "world"};

Record changed(Record record, uint by)
{
    record.pair[by & 1] += by;
    record.wide *= by;
    record.point.y = by % 100;
    return record;
}

KERNEL(same_long_long)
{
    START;
    unsigned long long total = 0;
    for (unsigned long long i = 0; i < a % 7; i++)
        total += in[i];
    const long long difference = (long long)a - b;
    PUT(total);
    PUT(total / 3 + (total >> 32));
    PUT(difference < 0 ? -difference : difference % 5 - 1);
}

KERNEL(same_structures)
{
    START;
    Record list[3] = {records[a & 1]};
    list[1 + b % 2] = changed(list[0], a);
    for (Record *record = list; record < list + 3; record++) {
        PUT(record->tag + record->pair[0] * record->pair[1]);
        PUT(record->wide >> 20);
        PUT(record->point.x + record->point.y);
    }
    Packed packed[2] = {{a, b}, {b, a}};
    PUT(packed[a & 1].second + packed[b & 1].first + sizeof packed + sizeof list);
    union {
        double real;
        ulong bits;
        uchar bytes[8];
        short4 parts;
    } pun = {.real = (int)a};
    pun.bytes[b % 8] ^= 0x55;
    PUT(pun.bits >> 29);
    PUT(pun.parts.w);
    PUT(&list[a % 3] - list);
}

KERNEL(same_tables)
{
    START;
    const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23};
    int mostly_zero[40] = {1, [30] = 4};
    PUT(greeting[a % 6] + grid[a & 1][b % 3] + names[a & 1][b % 4]);
    PUT(as_uint(corners[a & 1].z) + primes[b % 9] + mostly_zero[a % 4 * 10]);
}

KERNEL(same_control)
{
    START;
    uint x = a % 50, y = b % 50, steps = 0;
    switch (a % 7) {
    case 0:
        x += 3;
    case 1:
    case 2:
        x *= 2;
        break;
    default:
        y++;
    case 5:
        if (b & 1)
            break;
        y += 9;
    }
    switch ((long)a << 32) {
    case 1L << 32:
        x++;
    }
    if (b & 2)
        goto inside;
    while (steps < y) {
        x += steps;
    inside:
        if (++steps % 5 == a % 5)
            continue;
        for (uint i = 0; i < 9; i++)
            if (i * steps > x)
                goto done;
    }
done:
    PUT(x);
    PUT(steps);
    uint p = 0, q = 1, r = 2, last = 0;
    for (uint i = 0; i < y; i++) {
        last = p;
        p = q, q = r, r = last;
    }
    PUT(p + 4 * q + 16 * r + 64 * last);
    PUT((a & 1 && ++x > 9) || (b & 1 && ++y > 9) ? x : y);
    PUT((a & 1 ? &x : &y)[0]++ + (bool)(a & 6));
    uint count = (uchar)a % 9 + 1, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0:
        do {
            x += 1;
        case 2:
            x *= 3;
        case 1:
            x ^= y;
        } while (--turns);
    }
    PUT(x);
}

KERNEL(same_vectors)
{
    START;
    int8 v = (int8)(a, (int2)(b, 3), (int4)(a ^ b), -1);
    v.s71 = v.lo.even + v.hi.odd;
    v.s2++;
    v[b % 8] = v[a % 8] / 2;
    vstore8(v > 0 ? v : ~v, 0, (__global int *)next);
    vstore3((v.s012 && v.s345) - !v.s567, 3, (__global int *)next);
    next += 12;
    PUT(as_uint(as_uchar16(v.lo).s05af));
    PUT(as_ulong(as_short8(v.hi).s7034) >> 12);
    PUT(as_uint(vload2(a % 8, (__global const ushort *)in + 1)));
    PUT(vload3(a % 8, in).z + vec_step(v));
}

KERNEL(same_halves)
{
    START;
    const float x = (int)a / 8191.0f / (1 << b % 31);
    __global half *halves = (__global half *)next;
    vstore_half(x, 0, halves);
    vstore_half_rtz(x, 1, halves);
    vstore_half_rtp(x, 2, halves);
    vstore_half_rtn(x, 3, halves);
    vstore_half4((float4)(x, -x, 65520, 1e-7f), 1, halves);
    vstorea_half3((float3)(1, x, 3), 2, halves);
    vstore_half(0.0f, 11, halves); // POCL writes this padding too.
    next += 6;
    PUT(as_uint(vload_half(2, halves)));
    PUT(as_uint(vload_half3(1, halves).z));
    PUT(as_uint(vloada_half3(2, halves).y));
}

KERNEL(same_atomics)
{
    START;
    __local int t[64];
    t[l] = a;
    PUT(atomic_add(t + l, b) + atomic_sub(t + l, 7));
    PUT(atomic_min(t + l, b));
    PUT(atomic_max((__local uint *)t + l, b));
    PUT(atomic_and(t + l, a | 5));
    PUT(atomic_or(t + l, b & 0xF0));
    PUT(atomic_xor(t + l, a));
    PUT(atomic_inc(t + l));
    PUT(atomic_dec(t + l));
    PUT(atomic_xchg(t + l, a & 1));
    PUT(atomic_cmpxchg(t + l, 1, b));
    PUT(t[l]);
}

KERNEL(same_ids)
{
    START;
    for (uint axis = 0; axis < 3; axis++) {
        PUT(get_global_id(axis) + 1000 * get_local_id(axis) + get_global_offset(axis));
        PUT(get_global_size(axis) + 1000 * get_local_size(axis));
        PUT(get_group_id(axis) + 1000 * get_num_groups(axis) + 1000000 * get_work_dim());
    }
}

#ifdef BEYOND_POCL
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

__global int counters[64] = {[5] = 50};
__global int *__global fifth = &counters[5];

void bump(int *any)
{
    ++*any;
}

KERNEL(generic_pointers)
{
    START;
    __local int t[64];
    int own = 7;
    t[l] = 20;
    int *places[] = {&own, t + l, counters + g};
    for (int i = 0; i < 3; i++)
        bump(places[(i + g) % 3]);
    PUT(own == 8 && t[l] == 21 && counters[g] == (g == 5 ? 51 : 1));
    PUT(fifth == counters + 5);
    PUT(to_private(places[0]) == &own && !to_local(places[0]) && !to_global(places[0]));
    PUT(to_local(places[1]) == t + l && !to_global(places[1]) && !to_private(places[1]));
    PUT(to_global(places[2]) == counters + g && !to_local(places[2]));
    PUT(get_fence(places[1]) == CLK_LOCAL_MEM_FENCE);
    PUT(get_fence(places[2]) == CLK_GLOBAL_MEM_FENCE);
}

KERNEL(half_arithmetic)
{
    START;
    const half x = l + 1, big = 2048;
    PUT(x * x / x == x || l > 40);
    PUT(big + (half)(l > 99) + 1.0h == big && (float)(x / 4) == (l + 1) / 4.0f);
    PUT(fma(x, 2.0h, -x) == x && sqrt(x * 0 + 9) == 3 && fabs(-x) == x && max(x, big) == big);
    PUT(isinf(big * big * x) && convert_int(x + 0.5h) == l + 1 && as_ushort(x / x) == 0x3C00);
    PUT(dot((half2)(x, 1), (half2)(2, 3)) == 2 * l + 5 && all((half4)x < (half4)big));
}

KERNEL(c11_atomics)
{
    START;
    __local atomic_int t[64];
    __global atomic_long *wide = (__global atomic_long *)zeros + g;
    atomic_init(t + l, -5);
    PUT(atomic_fetch_add(t + l, 2) == -5 && atomic_fetch_sub(t + l, 1) == -3);
    PUT(atomic_fetch_max(t + l, 6) == -4 && atomic_fetch_min(t + l, -1) == 6);
    PUT(atomic_fetch_and(t + l, 12) == -1 && atomic_fetch_or(t + l, 1) == 12);
    PUT(atomic_fetch_xor_explicit(t + l, 4, memory_order_relaxed) == 13);
    int expected = 0;
    PUT(!atomic_compare_exchange_strong(t + l, &expected, 1) && expected == 9);
    PUT(atomic_compare_exchange_strong(t + l, &expected, 1) && atomic_exchange(t + l, 3) == 1);
    atomic_store(wide, -(1L << 40));
    PUT(atomic_fetch_min(wide, 1) == -(1L << 40) && atomic_load(wide) == -(1L << 40));
}

KERNEL(work_group_functions)
{
    START;
    const int i = l, size = get_local_size(0);
    PUT(work_group_reduce_add(i) == size * (size - 1) / 2 && work_group_reduce_min(i - 3) == -3);
    PUT(work_group_reduce_max(i * -0.5f) == 0 && work_group_reduce_max((ulong)i << 40) >> 40 == 63);
    PUT(work_group_scan_inclusive_add(2.0) == 2 * i + 2 && work_group_scan_exclusive_add(1) == i);
    PUT(work_group_scan_exclusive_max(i) == (i ? i - 1 : INT_MIN));
    PUT(work_group_broadcast(a, 40) == in[40] && work_group_broadcast(i, 7, 0) == 7);
    PUT(work_group_all(i + 1) && !work_group_all(i) && work_group_any(i == 50));
    PUT(get_local_linear_id() == l && get_global_linear_id() == g);
}

KERNEL(sub_group_functions)
{
    START;
    const uint lane = get_sub_group_local_id(), first = l - lane;
    PUT(lane == l % 32 && get_sub_group_id() == l / 32 && get_num_sub_groups() == 2);
    PUT(sub_group_reduce_add(lane) == 496 && sub_group_scan_exclusive_add(1) == lane);
    PUT(sub_group_broadcast(a, 3) == in[first + 3]);
    PUT(sub_group_shuffle(a, 31 - lane) == in[l ^ 31]);
    PUT(sub_group_shuffle_xor((double)l, 5) == (l ^ 5));
    const uint up = sub_group_shuffle_up(a, 2), down = sub_group_shuffle_down(a, 2);
    PUT((lane < 2 || up == in[l - 2]) && (lane > 29 || down == in[l + 2]));
    const uint4 odd = sub_group_ballot(lane & 1);
    PUT(odd.x == 0xAAAAAAAA && odd.y == 0 && sub_group_ballot_bit_count(odd) == 16);
    PUT(sub_group_ballot_exclusive_scan(odd) == lane / 2);
    PUT(sub_group_ballot_inclusive_scan(odd) == (lane + 1) / 2);
    PUT(sub_group_ballot_find_lsb(odd) == 1 && sub_group_ballot_find_msb(odd) == 31);
    PUT(sub_group_inverse_ballot(odd) == (lane & 1) && sub_group_ballot_bit_extract(odd, 3));
    PUT(get_sub_group_lt_mask().x == (1U << lane) - 1 && get_sub_group_eq_mask().x == 1U << lane);
    PUT(get_sub_group_ge_mask().x == ~0U << lane && get_sub_group_gt_mask().x == ~1U << lane);
    PUT(get_sub_group_le_mask().x == (2U << lane) - 1);
    PUT(sub_group_non_uniform_all_equal(first) && !sub_group_non_uniform_all_equal(lane));
    PUT(lane < 4 || sub_group_elect() == (lane == 4));
    PUT(lane < 4 || sub_group_non_uniform_reduce_add(1) == 28);
    PUT(sub_group_any(l == 3) == (l < 32) && sub_group_all(l < 40) == (l < 32));
}

#define NEAR(x, y) (fabs((x) / (y)-1) < 1e-6f)
KERNEL(lengths_whose_squares_are_out_of_range)
{
    START;
    const float units[] = {0x1p-149f, 1e-30f, 1e-20f, 1e-12f, 1, 1e12f, 1e19f, 1e30f, 6e37f};
    const float unit = units[g % 9];
    const float3 v = (float3)(3, 0, -4) * unit;
    PUT(NEAR(length(v), 5 * unit) && length(-unit) == unit && normalize(-unit) == -1);
    PUT(NEAR(distance(v, (float3)(0, 0, v.z)), 3 * unit));
    PUT(NEAR(normalize(v).x, 0.6f) && normalize(v).y == 0 && NEAR(normalize(v).z, -0.8f));
    const double wide = g % 2 ? 1e300 : 1e-300;
    PUT(NEAR(length((double4)wide), 2 * wide) && NEAR(normalize((double4)wide).w, 0.5));
    PUT(length(v * 0) == 0 && all(normalize(v * 0) == 0) && fast_length((float2)(3, 4)) == 5);
    PUT(isinf(length((float2)(unit, INFINITY))) && isnan(length((float2)(unit, NAN))));
}

KERNEL(prints)
{
    START;
    if (g == 2)
        PUT(printf("%d|%5u|%-3x|%c|%s|%.2f|%e|%ld|%hhd|%v2d|%.1v3hlf|%%\n", -(int)g, 7U, 255, 'z',
                   greeting, 1.5f, 1e10, -(1L << 40), 200, (int2)(1, -2), (float3)(1, 2, 3)) == 0);
    else
        PUT(1);
}
#endif
