// Builds ledgers in memory, and takes them through the reader and the renderers.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzer/read/ledger.h"
#include "analyzer/render/formats.h"

namespace cudaledger {

class LedgerBuilder {
 public:
  LedgerBuilder();

  // Frames are given innermost first, as a module's file name and an offset. No module exists on disk.
  format::StackId Stack(const std::vector<std::pair<std::string, uint64_t>>& frames);
  // The same from paths: a module, or FILE:FUNCTION for a Python frame. "@" stands for site-packages.
  format::StackId NamedStack(const std::vector<std::string>& frames);
  format::SiteId Site(std::string_view kind, format::StackId stack, int16_t device = 0);
  void Handle(format::Handle handle);

  Ledger ledger;
};

// Uses every table. By default its history is too short to judge.
Ledger SampleLedger(double seconds = 0.2);

absl::StatusOr<Ledger> ReadBytes(std::string_view bytes);
std::string Rendered(const Ledger& ledger, decltype(Format::render) render,
                     const RenderOptions& options = {});

}  // namespace cudaledger
