// Right kernels that look like wrong ones, for test_vgpu_right.c. A kernel's name starts with what
// it leaves in out: the total of in at out[0], its running sums, or a copy.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define KERNEL(name)                                                                               \
    __kernel void name(__global const uint *in, __global uint *out, __global uint *zeros,          \
                       __global uint *unset)
#define GROUP 64
#define g get_global_id(0)
#define l get_local_id(0)
#define GROUPS get_num_groups(0)
#define BOTH (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

uint scan_group(uint value, __local uint *t)
{
    for (uint gap = 1; gap < GROUP; gap *= 2) {
        t[l] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += l >= gap ? t[l - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

KERNEL(total_by_last_block)
{
    __local uint t[GROUP], is_last;
    const uint sum = scan_group(in[g], t);
    if (l == GROUP - 1) {
        unset[get_group_id(0)] = sum;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(zeros) == GROUPS - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_last)
        return;
    const uint total = scan_group(l < GROUPS ? ((volatile __global uint *)unset)[l] : 0, t);
    if (l == GROUP - 1) {
        out[0] = total;
        zeros[0] = 0;
    }
}

KERNEL(total_by_last_block_after_barrier)
{
    __local uint is_last;
    unset[g] = in[g];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l == 0)
        is_last = atomic_add(zeros, 1) == GROUPS - 1;
    barrier(BOTH);
    uint total = 0;
    for (uint i = l; is_last && i < get_global_size(0); i += GROUP)
        total += unset[i];
    total = work_group_reduce_add(total);
    if (is_last && l == 0)
        out[0] = total;
}

KERNEL(total_by_last_item)
{
    atomic_add(zeros + 1, in[g]);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(zeros) == get_global_size(0) - 1)
        out[0] = zeros[1];
}

KERNEL(total_by_last_block_c11)
{
    const uint sum = work_group_reduce_add(in[g]);
    if (l != 0)
        return;
    unset[get_group_id(0)] = sum;
    if (atomic_fetch_add_explicit((__global atomic_uint *)zeros, 1, memory_order_acq_rel,
                                  memory_scope_device) != GROUPS - 1)
        return;
    uint total = 0;
    for (uint i = 0; i < GROUPS; i++)
        total += unset[i];
    out[0] = total;
}

void publish_when_all_are_done(__global uint *zeros, __global uint *out, bool is_real)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(zeros + 2) == get_global_size(0) - 1)
        out[0] = is_real ? as_float(zeros[1]) : zeros[1];
}

void add_float(volatile __global float *to, float value)
{
    union {
        uint bits;
        float real;
    } before, after;
    do {
        before.real = *to;
        after.real = before.real + value;
    } while (atomic_cmpxchg((volatile __global uint *)to, before.bits, after.bits) != before.bits);
}

KERNEL(total_of_floats_by_swap)
{
    add_float((__global float *)zeros + 1, in[g]);
    publish_when_all_are_done(zeros, out, true);
}

KERNEL(total_of_floats_by_exchange)
{
    __global float *total = (__global float *)zeros + 1;
    for (float left = in[g]; (left = atomic_xchg(total, atomic_xchg(total, 0.0f) + left)) != 0;)
        continue;
    publish_when_all_are_done(zeros, out, true);
}

KERNEL(total_of_floats_c11)
{
    __global atomic_float *total = (__global atomic_float *)zeros + 1;
    float seen = atomic_load(total);
    while (!atomic_compare_exchange_weak(total, &seen, seen + in[g]))
        continue;
    publish_when_all_are_done(zeros, out, true);
}

KERNEL(total_under_lock)
{
    const uint sum = work_group_reduce_add(in[g]);
    if (l != 0)
        return;
    while (atomic_cmpxchg(zeros, 0, 1) != 0)
        continue;
    out[0] = zeros[1] += sum;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(zeros, 0);
}

KERNEL(total_under_lock_of_every_item)
{
    for (bool is_done = false; !is_done;)
        if (atomic_xchg(zeros, 1) == 0) {
            out[0] = zeros[1] += in[g];
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(zeros, 0);
            is_done = true;
        }
}

KERNEL(total_under_local_lock)
{
    __local uint lock, sum;
    if (l == 0)
        lock = sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (bool is_done = false; !is_done;)
        if (atomic_cmpxchg(&lock, 0, 1) == 0) {
            sum += in[g];
            mem_fence(CLK_LOCAL_MEM_FENCE);
            atomic_xchg(&lock, 0);
            is_done = true;
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(zeros + 1, l == 0 ? sum : 0);
    publish_when_all_are_done(zeros, out, false);
}

KERNEL(total_under_flag)
{
    __global atomic_flag *flag = (__global atomic_flag *)zeros;
    const uint sum = sub_group_reduce_add(in[g]);
    if (get_sub_group_local_id() != 0)
        return;
    while (atomic_flag_test_and_set(flag))
        continue;
    out[0] = zeros[1] += sum;
    atomic_flag_clear(flag);
}

KERNEL(total_under_ticket_lock)
{
    const uint sum = work_group_reduce_add(in[g]);
    if (l != 0)
        return;
    const uint ticket = atomic_inc(zeros);
    while (((volatile __global uint *)zeros)[2] != ticket)
        continue;
    out[0] = zeros[1] += sum;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(zeros + 2);
}

KERNEL(total_by_sub_group_barriers)
{
    __local uint t[GROUP];
    t[l] = in[g];
    for (uint gap = 16; gap; gap /= 2) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (l % 32 < gap)
            t[l] += t[l + gap];
    }
    atomic_add(zeros + 1, l % 32 ? 0 : t[l]);
    publish_when_all_are_done(zeros, out, false);
}

uint take_tile(__global uint *counter)
{
    return work_group_broadcast(l == 0 ? atomic_inc(counter) : 0, 0);
}

#define LOOK_BACK(name, READ, WRITE)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        __local uint t[GROUP], before;                                                             \
        volatile __global ulong *states = (__global ulong *)zeros + 1;                             \
        const int tile = take_tile(zeros);                                                         \
        const uint sum = scan_group(in[tile * GROUP + l], t);                                      \
        if (l == GROUP - 1) {                                                                      \
            WRITE(states + tile, 1UL << 32 | sum);                                                 \
            ulong state = 0;                                                                       \
            before = 0;                                                                            \
            for (int other = tile - 1; other >= 0 && state >> 32 != 2; other--) {                  \
                while ((state = READ(states + other)) == 0)                                        \
                    continue;                                                                      \
                before += (uint)state;                                                             \
            }                                                                                      \
            WRITE(states + tile, 2UL << 32 | (before + sum));                                      \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        out[tile * GROUP + l] = before + sum;                                                      \
    }
#define ATOMIC_READ(p) atom_add(p, 0)
#define VOLATILE_READ(p) (*(p))
#define VOLATILE_WRITE(p, value) (*(p) = (value))
LOOK_BACK(scan_looking_back_atomically, ATOMIC_READ, atom_xchg)
LOOK_BACK(scan_looking_back_volatile, VOLATILE_READ, VOLATILE_WRITE)
LOOK_BACK(scan_looking_back_mixed, VOLATILE_READ, atom_xchg)

#define CHAINED(name, WAITS, SIGNAL)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        __local uint t[GROUP], before;                                                             \
        const uint tile = take_tile(zeros);                                                        \
        volatile __global uint *flag = zeros + tile;                                               \
        const uint sum = scan_group(in[tile * GROUP + l], t);                                      \
        if (l == GROUP - 1) {                                                                      \
            while (tile && WAITS)                                                                  \
                continue;                                                                          \
            before = tile ? unset[tile - 1] : 0;                                                   \
            unset[tile] = before + sum;                                                            \
            SIGNAL;                                                                                \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        out[tile * GROUP + l] = before + sum;                                                      \
    }
CHAINED(scan_chained_atomically, !atomic_or(flag, 0),
        (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_xchg(flag + 1, 1)))
CHAINED(scan_chained_volatile, !*flag, (write_mem_fence(CLK_GLOBAL_MEM_FENCE), flag[1] = 1))
CHAINED(scan_chained_c11, !atomic_load_explicit((__global atomic_uint *)flag, memory_order_acquire),
        atomic_store_explicit((__global atomic_uint *)flag + 1, 1, memory_order_release))

KERNEL(copy_across_a_grid_barrier)
{
    const uint last = get_global_size(0) - 1;
    unset[last - g] = in[last - g];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l == 0) {
        atomic_inc(zeros);
        while (atomic_add(zeros, 0) < GROUPS)
            continue;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[g] = unset[g];
}

KERNEL(copy_from_a_work_queue)
{
    for (uint i; (i = atomic_inc(zeros)) < get_global_size(0);)
        out[i] = in[i];
}

typedef struct {
    uchar tag;
    uint value;
    ushort spare[3];
} Padded;

Padded pad(uint value)
{
    Padded padded;
    padded.value = value;
    return padded;
}

KERNEL(copy_through_padded_structures)
{
    __local Padded t[GROUP];
    t[GROUP - 1 - l] = pad(in[g - l + GROUP - 1 - l]);
    barrier(CLK_LOCAL_MEM_FENCE);
    const Padded mine = t[l];
    out[g] = mine.value;
}

KERNEL(copy_through_a_tile_with_unset_margins)
{
    __local uint t[GROUP + 2];
    t[l + 1] = in[g];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint left = t[l], right = t[l + 2];
    out[g] = t[l + 1] + (l > 0) * (left - left) + (l + 1 < GROUP ? right ^ right : 0);
}

KERNEL(copy_by_components)
{
    __local uint3 t[GROUP];
    uint3 three;
    three.z = in[g];
    t[l] = three;
    t[l].x = 1;
    uchar4 bytes;
    for (int i = 0; i < 4; i++)
        ((uchar *)&bytes)[i] = t[l].z >> 8 * i;
    out[g] = as_uint(bytes) * t[l].x;
}

KERNEL(copy_by_bytes_of_different_items)
{
    for (uint i = l; i < 4 * GROUP; i += GROUP)
        ((__global uchar *)(out + g - l))[i] = ((__global const uchar *)(in + g - l))[i];
}

KERNEL(copy_through_a_union)
{
    union {
        ulong whole;
        uint parts[2];
    } one, other;
    one.parts[0] = in[g];
    other = one;
    out[g] = other.parts[0];
}

KERNEL(copy_with_strides)
{
    __local uint t[GROUP];
    for (uint column = 0; column < 4; column++) {
        event_t event = async_work_group_strided_copy(t, in + g - l + column, GROUP / 4, 4, 0);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(out + g - l + column, t, GROUP / 4, 4, 0);
        wait_group_events(1, &event);
    }
}

KERNEL(copy_double_buffered)
{
    __local uint4 t[2][GROUP / 16];
    __global const uint4 *from = (__global const uint4 *)(in + g - l);
    event_t event = async_work_group_copy(t[0], from, GROUP / 16, 0);
    for (uint i = 0; i < 4; i++) {
        wait_group_events(1, &event);
        if (i < 3)
            event = async_work_group_copy(t[~i & 1], from + (i + 1) * GROUP / 16, GROUP / 16, 0);
        if (l < GROUP / 16)
            vstore4(t[i & 1][l], i * GROUP / 16 + l, out + g - l);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL(copy_with_a_local_flag)
{
    __local uint again;
    uint value = 0;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        again = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (value < in[g]) {
            value++;
            again = 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (again);
    out[g] = value;
}
