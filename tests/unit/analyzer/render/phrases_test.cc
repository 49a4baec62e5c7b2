// Names, numbers, settings and suppression rules, as text in and text out.
#include "analyzer/render/phrases.h"

#include <gtest/gtest.h>

#include "analyzer/attribution/pattern.h"
#include "analyzer/suppress/rules.h"
#include "analyzer/symbols/names.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

TEST(Names, AreBareWhetherInlinedOrNot) {
  EXPECT_EQ(BareName("Pool<std::pair<int, char> >::Take<float>(int) const"), "Pool::Take");
  EXPECT_EQ(BareName("Pool<...>::Take"), "Pool::Take");
  for (const char* lambda : {"Rig::Run(int) const::{lambda(int)#1}::operator()(int) const",
                             "Rig::Run::{lambda}", "Rig::Run(int)::$_3::operator()() const"})
    EXPECT_EQ(BareName(lambda), "Rig::Run::lambda");
  EXPECT_EQ(BareName("Each<main::{lambda()#1}>(int)"), "Each");
}

TEST(Names, AreDemangledAndShortened) {
  const std::pair<const char*, const char*> cases[] = {
      {"f", "f"},
      {"main.cold", "main"},
      {"_ZN7Tracker5StartEv.isra.0", "Tracker::Start()"},
      {"_ZNK3Rig4NameB5cxx11Ev", "Rig::Name() const"},
      {"_ZN12_GLOBAL__N_14LoadERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
       "Load(std::string const&)"},
      {"_Z4MakeIfEPT_m", "Make<float>(unsigned long)"},
      {"_ZNSt6vectorISt4pairIiiESaIS1_EE5clearEv", "std::vector<...>::clear()"},
      {"_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()() const"},
      {"_ZN4pool4Pool4take17hf72031b8f62fd693E.llvm.123", "pool::Pool::take"},
      {"_ZN52_$LT$m..Buffer$u20$as$u20$core..default..Default$GT$7default17hf72031b8f62fd693E",
       "m::Buffer::default"},
      {"_RNvXCskK7mfDs1mzF_1mNtB2_6BufferNtNtCsgEmfK2I1SDS_4core7default7Default7default",
       "m::Buffer::default"},
      {"_ZN4PoollsEi", "Pool::operator<<(int)"},
      {"_ZN4PoolnwEm", "Pool::operator new(unsigned long)"},
      {"_Z4Widemmmmmm", "Wide(...)"},
      {"_Z4MakeIfESt10shared_ptrIN9operators4ConvEEi", "Make<float>(int)"},
  };
  for (const auto& [symbol, wanted] : cases) EXPECT_EQ(Shorten(Demangle(symbol)), wanted);
}

TEST(Phrases, SizesAndDurations) {
  EXPECT_EQ(Size(1023), "1023 B");
  EXPECT_EQ(Size(16 << 20), "16.0 MiB");
  EXPECT_EQ(Size((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(Size(UINT64_MAX), "16.0 EiB");
  EXPECT_EQ(Number(1002003), "1,002,003");
  EXPECT_EQ(Duration(uint64_t{8700} * 1'000'000), "2 h 25 min");
}

TEST(Phrases, OrdinaryUnicodeStays) { EXPECT_EQ(Printable("é 相机\t\xC0\x80"), "é 相机\\x09\\xc0\\x80"); }

TEST(Settings, NumbersAreCheckedAgainstTheirRange) {
  const SettingInfo& size = Info(Setting::kMaxSize);
  for (const char* text : {"3M", "3m", "3MB", "3MiB", " 3145728\r"})
    EXPECT_EQ(ParseNumber(size, text), 3U << 20) << text;
  for (const char* text : {"", "M", "-1", "1", "3.5.1G", "3T", "99999999999999999999"})
    EXPECT_FALSE(ParseNumber(size, text)) << text;
  EXPECT_FALSE(ParseNumber(Info(Setting::kDepth), "0"));
  EXPECT_EQ(ParseNumber(Info(Setting::kQuiet), "yes"), 1U);
}

TEST(Suppressions, PatternsMatchAsInLeakSanitizer) {
  for (const char* pattern :
       {"Start", "^Tracker", "Start()$", "T*::*()", "^Tracker::Start()$", "*", "^*r::*$"}) {
    EXPECT_TRUE(MatchesPattern(pattern, "Tracker::Start()")) << pattern;
  }
  for (const char* pattern : {"start", "^Start", "Tracker$", "Start*Tracker", "^Tracker$", "()*)$"}) {
    EXPECT_FALSE(MatchesPattern(pattern, "Tracker::Start()")) << pattern;
  }
}

TEST(Suppressions, FilesReadTheSameHoweverTheyWereSaved) {
  const std::string plain = "leak:Foo::Bar\nevent:{lambda()#1}\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) utf16.append({c, '\0'});
  for (const std::string& text :
       {plain, utf16, std::string("\xEF\xBB\xBFleak:Foo::Bar\r\nevent:{lambda()#1}"),
        std::string("# why\r\r  Leak : Foo::Bar\t# old\r\tevent:\xC2\xA0{lambda()#1}  \r")}) {
    const auto rules = ParseSuppressions(text, "rules");
    ASSERT_TRUE(rules.ok()) << rules.status();
    std::string read;
    for (const Rule& rule : *rules) read += rule.type + ":" + rule.pattern + "\n";
    EXPECT_EQ(read, plain);
  }
}

TEST(Suppressions, ABadLineIsNamedWithItsNumber) {
  for (const char* bad : {"Foo", "leek:Foo", "leak:", "leak: # nothing", ":Foo"}) {
    const auto rules = ParseSuppressions(std::string("# a comment\r\n\r\n") + bad, "rules");
    EXPECT_TRUE(std::string(rules.status().message()).starts_with("rules:3:")) << bad;
  }
}

}  // namespace
}  // namespace cudaledger::analyzer
