/* machine.h: the state of the virtual GPU while it runs one plan. */
#pragma once

#include "vgpu/code.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"
#include "vgpu/memory.h"

enum {
    MACHINE_MAX_WARPS = GPU_MAX_GROUP_ITEMS / WARP_LANES,
    ITEM_ASYNC_COPY = GPU_MAX_GROUP_ITEMS, /* Stands for a work-item in an Access. */
    /* Work is counted in instructions of one warp. These take about as long as that many. */
    WORK_OF_TICK = 32,
    WORK_OF_ACCESS = 12,
    WORK_OF_CALL = 40,
    RECENT_WIDE_ACCESSES = 16,
};

/* What a pointer can point into. */
typedef struct {
    const char *name;
    Space space;
    guint64 bytes, element_bytes, row_length;
    guint64 offset; /* Within local or private memory. */
    Memory *memory; /* For the other spaces. */
    bool is_buffer, is_input, is_lone;
    bool is_unwritten; /* By this launch, so no read of it can race. */
} Object;

/* An instruction that has given an unset value, and what each lane last read there. */
typedef struct {
    const Kernel *kernel;
    guint pc;
    struct {
        Object object;
        guint64 offset, id[3];
        guint dimensions; /* Zero until the lane has been here. */
    } lanes[WARP_LANES];
} Origin;

/* The clock ticks at each barrier and fence, and whenever another group starts to run. */
typedef struct {
    guint64 group;
    guint32 released; /* When the group told others, by an atomic after a fence; zero until then. */
    guint32 event;    /* Of the asynchronous copy made at this tick, until it is awaited. */
} Tick;

/* Lanes of a warp that are at the same instruction. It is kept small enough for one register. */
typedef struct {
    guint32 pc : 30;
    bool waits : 1; /* For the rest of its warp or group. */
    bool yields : 1;
    LaneMask lanes;
} Path;

typedef struct Site Site;

/* A branch whose two ways have not joined yet. */
typedef struct {
    Site *site;
    LaneMask ways[2];
    guint64 work[2];
} Split;

/* Accesses to shared memory that CUDA's compiler makes into one: see joining.h. */
typedef struct {
    guint64 key;
    guint words;
    guint waste; /* What the first seemed to waste, less what the others have used. */
    struct Site *site;
} WideAccess;

typedef struct Group Group;

typedef struct {
    Group *group;
    guint first_item;
    LaneMask members, alive;
    Lanes *registers;
    LaneMask *unset;     /* For each register. */
    guint16 *origins;    /* Likewise, where any lane is unset. */
    guint64 *unset_bits; /* Likewise: those that may be unset in any such lane. */
    Lanes local_ids[3];
    /* Private memory keeps all lanes' copies of each word side by side. */
    guint32 (*words)[WARP_LANES];
    LaneMask *set_bytes;
    guint16 *word_origins;
    Path paths[WARP_LANES];
    guint path_count;
    guint32 barrier_tick[2]; /* By is_local: the last that orders the warp's own accesses. */
    /* Likewise for barriers of only some lanes: by a lane, and the other that it has waited for. */
    guint32 met[WARP_LANES][WARP_LANES];
    guint idle_polls, pauses;
    WideAccess recent[RECENT_WIDE_ACCESSES];
    guint wide_count;
    Split splits[WARP_LANES];
    guint split_count;
} Warp;

typedef struct {
    guint32 tick, pc;
} PendingCopy;

struct Group {
    guint64 index, id[3];
    Warp *warps;
    Memory local;
    guint32 first_tick, resumed_tick;
    guint32 barrier_tick[2]; /* By is_local: the last whose fence covers that memory. */
    guint32 last_barrier_tick, last_barrier_pc;
    guint32 fenced_tick, released_tick, acquired_tick;
    guint32 acquired_own_tick; /* Orders only what the group itself has released. */
    struct {
        guint32 fenced;
        /* By work-item: what `fenced` was when it last wrote, and read, with an atomic. */
        guint32 released[ITEM_ASYNC_COPY + 1], acquired[ITEM_ASYNC_COPY + 1];
    } local_signals; /* For locks in local memory. */
    GArray *copies;  /* PendingCopy */
    bool has_copied;
};

/* What has run of one kernel, over any number of runs. */
typedef struct {
    guint64 launches;
    guint64 *edges; /* How often warps took each. */
} Reach;

typedef struct {
    const Kernel *kernel;
    const clg_step *step;
    guint64 groups[3];
    guint dimensions, group_items, warp_count;
    Object *objects;
    guint object_count;
    guint64 local_bytes, private_bytes;
    guint32 first_tick;
    Reach *reach;
    guint16 *origins;     /* By instruction; zero until one is needed. */
    guint32 *contentions; /* By instruction: how often others came to the same atomic. */
    GHashTable *heard;    /* By group: the tick of its latest atomic that another group has met. */
    guint64 changes;      /* Made by atomics and volatile writes. */
    bool is_guessing;     /* Unknown data has steered it, so what it does proves nothing. */
} Launch;

typedef struct Tally Tally;
typedef struct Observer Observer;

typedef struct {
    Launch launch;
    RunOrder order;
    guint64 work, work_limit;
    RunEnding ending;
    Finding stop;     /* Where it ended early: the kernel, line, and `length` or `element`. */
    GArray *findings; /* Finding */
    bool is_muted;    /* Further faults would follow from those found. */
    bool has_guessed; /* In any launch. */
    Finding contended;
    guint32 most_contentions;
    guint32 clock;
    Tick *ticks; /* From the launch's first on. */
    size_t tick_room;
    GPtrArray *origins;        /* Origin, from FIRST_ORIGIN on. */
    GHashTable *known_origins; /* Kernel -> Launch.origins */
    GString *printed;
    Tally *tally;       /* NULL unless costs are counted. */
    Observer *observer; /* May be NULL. */
    bool is_unchecked;  /* It keeps no records, and finds nothing. */
} Machine;

Machine machine_new(guint64 work_limit);
void machine_clear(Machine *machine);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, machine_clear)

static inline const Instruction *machine_code(const Machine *machine)
{
    return kernel_code(machine->launch.kernel);
}

static inline guint machine_pc(const Machine *machine, const Instruction *instruction)
{
    return instruction - machine_code(machine);
}

static inline Tick *machine_tick_at(const Machine *machine, guint32 tick)
{
    return &machine->ticks[tick - machine->launch.first_tick];
}

/* Returns the new time. */
guint32 machine_tick(Machine *machine, const Group *group);

/* Only the first ending counts. */
void machine_stop(Machine *machine, RunEnding ending, guint line);

void machine_group_id(const Launch *launch, guint64 index, guint64 id[3]);
void machine_global_id(const Launch *launch, guint64 group, guint item, guint64 id[3]);

/* Records which of those lanes of a register are unset, in which bits, and why. */
static inline void warp_mark_bits(Warp *warp, Register place, LaneMask lanes, LaneMask unset,
                                  guint64 bits, guint16 origin)
{
    const LaneMask others = warp->unset[place] & ~lanes;
    warp->unset[place] = others | (unset & lanes);
    if (!(unset & lanes))
        return;
    warp->unset_bits[place] = others ? warp->unset_bits[place] | bits : bits;
    if (!(others && warp->origins[place] == ORIGIN_UNKNOWN))
        warp->origins[place] = origin;
}

static inline void warp_mark(Warp *warp, Register place, LaneMask lanes, LaneMask unset,
                             guint16 origin)
{
    warp_mark_bits(warp, place, lanes, unset, G_MAXUINT64, origin);
}
