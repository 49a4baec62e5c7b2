// Keys that leave out folders, devices and addresses.
#include "analyzer/job/merge_key.h"

#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/symbols/names.h"

namespace cudaledger::analyzer {
namespace {

using format::Mix, format::MixText;

constexpr uint64_t kFarMoreFactor = 4;

}  // namespace

uint64_t MergeKey::Key() const {
  if (stack == nullptr) return subject;
  const Frame* frame = stack->Blamed();
  if (HasLine()) {
    return Mix(MixText(MixText(subject, FileName(frame->file)), BareName(frame->function)),
               static_cast<uint64_t>(frame->line));
  }
  // Without a name it may be a frame of the runtime, which every caller shares.
  if (frame == nullptr || frame->function.empty()) return StackKey();
  return Mix(Mix(MixText(subject, frame->function), frame->module->build_hash), frame->offset);
}

uint64_t MergeKey::StackKey() const {
  if (stack == nullptr) return subject;
  // Which frames are the runtime's is known only from symbols.
  AttributedStack whole = *stack;
  whole.runtime_frames = 0;
  return Mix(subject, IdOf(whole, ""));
}

MergeKey MergeKeyOf(const Process& process, const Finding& finding) {
  const Site& site = process.MainSite(finding);
  const Totals& totals = finding.totals;
  // Which line made a cache grow most may differ between ranks by chance.
  const bool of_library = finding.growth.growing() && finding.growth.basis == Growth::kLibrary;
  // How far each got with its clean-up does not change what grew.
  const Status status = finding.growth.growing() ? Status::kUnreleased : site.status;
  return {MixText(MixText(static_cast<uint64_t>(status), site.kind->full_name()), site.held_by.name),
          of_library ? nullptr : &site.stack,
          totals.count + totals.unrecorded,
          totals.bytes + totals.owned_bytes,
          finding.growth.growing(),
          finding.growth.rose(),
          totals.lost};
}

MergeKey MergeKeyOf(const Process&, const Error& error) {
  return {MixText(MixText(static_cast<uint32_t>(error.code), error.type_name), error.kind->full_name()),
          &error.stack, error.count};
}

MergeKey MergeKeyOf(const Process&, const Context& context) {
  return {Mix(1, static_cast<uint16_t>(context.record.device)), context.opener ? &*context.opener : nullptr,
          1, context.record.device_cost};
}

MergeKey MergeKeyOf(const Process&, const TrackingGap& gap) {
  uint64_t subject = MixText(0, gap.type);
  for (const std::string& detail : gap.details) subject = MixText(subject, FileName(detail));
  return {subject};
}

// Notes that differ only in their numbers say the same.
MergeKey MergeKeyOf(const Process&, const std::string& note) {
  uint64_t subject = 0;
  for (const char c : note) {
    if (c < '0' || c > '9') subject = Mix(subject, static_cast<unsigned char>(c));
  }
  return {subject};
}

bool IsFarMore(const MergeKey& some, uint64_t usual_count, uint64_t usual_bytes) {
  return (usual_count != 0 && some.count / kFarMoreFactor >= usual_count) ||
         (usual_bytes != 0 && some.bytes / kFarMoreFactor >= usual_bytes);
}

}  // namespace cudaledger::analyzer
