#pragma once

// A call with an argument of the wrong type would match no overload, and the compiler would list
// every candidate with its constraints. So each call has one more overload, in ../mistakes.hpp,
// whose parameters are `Argument`s. It loses to the real overload wherever that is viable.
// Otherwise the wrong argument meets a deleted constructor, and the error's first line names the
// rule that it breaks. Unlike a static_assert, this leaves a requires-expression on the call false.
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

} // namespace keyfold::detail
