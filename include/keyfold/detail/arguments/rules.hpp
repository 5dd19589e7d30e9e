#pragma once

// A call with an argument of the wrong type would match no overload, and the compiler would list
// every candidate with its constraints. So each call has one more overload, whose parameters
// are `Argument`s: in ../mistakes.hpp, or for a member beside the real one. It loses to the real
// overload wherever that is viable. Otherwise the wrong argument meets a deleted constructor, and
// the error's first line names the rule that it breaks. Unlike a static_assert, this leaves a
// requires-expression on the call false.
//
// A rule's name is its message. It must not hold for a type that the real overload refuses, since
// the overloads for mistakes have no definitions.

#include <keyfold/detail/arguments/key_columns.hpp>
#include <keyfold/operator.hpp>

namespace keyfold::detail {

/// A parameter that takes what keeps the rule, and refuses the rest by name.
template <class Rule>
struct Argument {
  template <class T>
  requires(Rule::template holds<T>) Argument(const T& argument);
  template <class T>
  requires(!Rule::template holds<T>) Argument(const T&)
  = delete;
};

/// A parameter that matches only what breaks the rule, and refuses it by name.
template <class Rule>
struct WrongArgument {
  template <class T>
  requires(!Rule::template holds<T>) WrongArgument(const T&)
  = delete;
};

/// These take no part in deducing `Exec`.
template <template <class> class Rule, class Exec>
using Checked = Argument<Rule<std::type_identity_t<Exec>>>;
template <template <class> class Rule, class Exec>
using Wrong = WrongArgument<Rule<std::type_identity_t<Exec>>>;

// The rules that the members of plans and streams need too.

template <class Exec>
struct keys_must_be_a_View_of_rank_1_that_exec_can_read_or_a_Computed_or_a_tuple_of_those {
  template <class T>
  static constexpr bool holds = AnyKeysOn<T, Exec>;
};
template <class Exec>
struct values_must_be_a_View_of_rank_1_to_4_that_exec_can_read_or_a_Computed {
  template <class T>
  static constexpr bool holds = InputOn<T, Exec>;
};
template <class Exec>
struct out_must_be_a_View_that_exec_can_write_or_a_tuple_of_those {
  template <class T>
  static constexpr bool holds = OutputOn<T, Exec>;
};

template <class Exec>
using KeysArgument =
    Checked<keys_must_be_a_View_of_rank_1_that_exec_can_read_or_a_Computed_or_a_tuple_of_those,
            Exec>;
template <class Exec>
using WrongKeys =
    Wrong<keys_must_be_a_View_of_rank_1_that_exec_can_read_or_a_Computed_or_a_tuple_of_those, Exec>;
template <class Exec>
using ValuesArgument =
    Checked<values_must_be_a_View_of_rank_1_to_4_that_exec_can_read_or_a_Computed, Exec>;
template <class Exec>
using OutputArgument = Checked<out_must_be_a_View_that_exec_can_write_or_a_tuple_of_those, Exec>;

} // namespace keyfold::detail
