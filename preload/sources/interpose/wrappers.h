// Turns a row for one of the driver's calls into its wrappers and its exported function.
#pragma once

#include <type_traits>
#include <utility>

#include "preload/base/scoped_guards.h"
#include "preload/sources/interpose/binding/hook_names.h"
#include "preload/sources/interpose/binding/real_functions.h"

namespace cudaledger::preload {

// "Not initialised" for the driver and the runtime, and an error for every library.
inline constexpr int kNoRealFunction = 3;

// `Row` gives the names, the function's type and the action.
template <class Row, class Function = typename Row::Function>
struct Wrappers;

template <class Row, class Result, class... Arguments>
struct Wrappers<Row, Result(Arguments...)> {
  static_assert(MayBeHooked(Row::kSymbol), "the name does not begin with its library's prefix");

  [[gnu::noinline]] static Result Run(const HookedCall& call, Arguments... arguments) {
    auto* real = reinterpret_cast<Result (*)(Arguments...)>(call.real_function);
    return Row::Action::Run(call, real, arguments...);
  }

  [[gnu::noinline]] static Result Exported(const Caller& caller, Arguments... arguments) {
    const RealFunction target = NextDefinition(hook.symbol, nullptr, caller.return_address);
    if (target.function == nullptr) return static_cast<Result>(kNoRealFunction);
    return Run({{hook, caller, target.library}, target.function}, arguments...);
  }

  template <int kBinding>
  static Result Wrapper(Arguments... arguments) {
    return Run(CallThrough(hook, kBinding, CUDALEDGER_CALLER()), arguments...);
  }

  static void* WrapperAt(const Hook&, int binding) {
    return [binding]<int... kAll>(std::integer_sequence<int, kAll...>) {
      static constexpr Result (*kWrappers[])(Arguments...) = {&Wrapper<kAll>...};
      return reinterpret_cast<void*>(kWrappers[binding]);
    }
    (std::make_integer_sequence<int, kBindings>());
  }

  static constinit inline Hook hook{
      {Row::kApi, Api::kDriver}, Row::kSymbol, std::string_view(Row::kSymbol).ends_with("_ptsz"), WrapperAt};
};

}  // namespace cudaledger::preload

#define CUDALEDGER_ROW(Row, api, symbol, function, ...) \
  struct Row {                                          \
    static constexpr const char* kApi = api;            \
    static constexpr const char* kSymbol = symbol;      \
    using Function = function;                          \
    using Action = __VA_ARGS__;                         \
  };

// Defines the function `id` under the name `label`. A friend of a template can be defined without
// spelling out its parameters; taking its address makes the compiler emit it.
#define CUDALEDGER_DEFINE_EXPORT(id, label, Row)                         \
  CUDALEDGER_EXPORT Row::Function id __asm__(label);                     \
  template <class Function>                                              \
  struct Definer_##id;                                                   \
  template <class Result, class... Arguments>                            \
  struct Definer_##id<Result(Arguments...)> {                            \
    friend Result id(Arguments... arguments) {                           \
      return Wrappers<Row>::Exported(CUDALEDGER_CALLER(), arguments...); \
    }                                                                    \
  };                                                                     \
  template struct Definer_##id<Row::Function>;                           \
  [[gnu::used]] static constexpr auto* address_of_##id = &id;
