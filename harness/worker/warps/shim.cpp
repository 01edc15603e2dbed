/* Oclgrind takes plugins only as C++ classes. This one forwards events to trace.c. */
#include <oclgrind/Context.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include "worker/warps/trace.h"

using namespace oclgrind;

namespace
{
class WarpPlugin : public Plugin
{
  public:
    using Plugin::memoryLoad;
    using Plugin::memoryStore;
    using Plugin::Plugin;

    bool isThreadSafe() const override
    {
        return false;
    }
    void kernelBegin(const KernelInvocation *launch) override
    {
        group = launch->getLocalSize();
        trace_begin_kernel(group.x);
    }
    void kernelEnd(const KernelInvocation *) override
    {
        endPhase();
    }
    void workGroupBarrier(const WorkGroup *, uint32_t) override
    {
        endPhase();
    }
    void workGroupComplete(const WorkGroup *) override
    {
        endPhase();
    }
    void instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                             const TypedValue &) override
    {
        follow(item);
        trace_instruction(instruction);
    }
    void memoryLoad(const Memory *memory, const WorkItem *item, size_t address,
                    size_t size) override
    {
        access(memory, item, WARP_READ, address, size);
    }
    void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t size,
                     const uint8_t *) override
    {
        access(memory, item, WARP_WRITE, address, size);
    }
    void memoryAtomicLoad(const Memory *memory, const WorkItem *item, AtomicOp, size_t address,
                          size_t size) override
    {
        access(memory, item, WARP_ATOMIC, address, size);
    }

  private:
    Size3 group;
    const WorkItem *current = nullptr;

    void endPhase()
    {
        trace_end_phase();
        current = nullptr;
    }
    void follow(const WorkItem *item)
    {
        if (item == current)
            return;
        current = item;
        const Size3 id = item->getLocalID();
        trace_switch_item(id.x + group.x * (id.y + group.y * id.z));
    }
    void access(const Memory *memory, const WorkItem *item, WarpAction action, size_t address,
                size_t size)
    {
        const unsigned space = memory->getAddressSpace();
        if (space == AddrSpacePrivate || !memory->isAddressValid(address, size))
            return;
        follow(item);
        trace_access(item->getCurrentInstruction(), action, space == AddrSpaceLocal, address, size);
    }
};

std::map<Context *, std::unique_ptr<WarpPlugin>> plugins;
} // namespace

extern "C" void initializePlugins(Context *context)
{
    plugins[context] = std::make_unique<WarpPlugin>(context);
    context->registerPlugin(plugins[context].get());
}

extern "C" void releasePlugins(Context *context)
{
    context->unregisterPlugin(plugins[context].get());
    plugins.erase(context);
}
