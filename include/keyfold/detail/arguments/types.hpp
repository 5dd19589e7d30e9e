#pragma once

// Checks that a call's operator, values and output suit each other. A public call makes them before
// anything else, so that the compiler's first error is a sentence, and not one from deep in a
// kernel. They refuse only what could not compile anyway.

#include <keyfold/detail/arguments/key_columns.hpp>
#include <keyfold/detail/arguments/rows.hpp>

#include <functional>

namespace keyfold {

struct Sum;
struct Product;
struct Mean;
struct Var;
struct Std;
template <Operator... Ops>
class Fused;

namespace detail {

template <class Op>
inline constexpr bool is_fused = false;
template <class... Ops>
inline constexpr bool is_fused<Fused<Ops...>> = true;

/// The item of an output: void if the call allocates it, and nested Pairs for a tuple of views.
template <class Output>
struct OutputItem : ItemOf<std::remove_cvref_t<Output>> {};
template <>
struct OutputItem<void> : std::type_identity<void> {};
template <class View>
struct OutputItem<std::tuple<View>> : OutputItem<View> {};
template <class View, class Next, class... Others>
struct OutputItem<std::tuple<View, Next, Others...>> {
  using type =
      Pair<typename OutputItem<View>::type, typename OutputItem<std::tuple<Next, Others...>>::type>;
};

template <class From, class To>
concept Convertible = std::is_same_v<From, To> || Complex<From> || requires(const From from) {
  static_cast<typename PartOf<To>::type>(from);
};

template <class Result, class Item>
auto require_item_holds() {
  if constexpr (is_pair<Result> && is_pair<Item>) {
    require_item_holds<decltype(Result::first), decltype(Item::first)>();
    require_item_holds<decltype(Result::rest), decltype(Item::rest)>();
  } else if constexpr (is_pair<Result> || is_pair<Item>) {
    static_assert(is_pair<Result> == is_pair<Item>,
                  "keyfold: out must have exactly one view for each operator");
  } else {
    static_assert(Convertible<Result, Item>,
                  "keyfold: out cannot hold these results; result_t<Op, Value> names their type");
    static_assert(!loses_its_kind<Result, Item>,
                  "keyfold: the output's type would drop a fraction or an imaginary part");
  }
}

template <class Value>
concept HasArithmetic = Number<Value> || std::is_invocable_v<std::plus<>, Value, Value> ||
    std::is_invocable_v<std::multiplies<>, Value, Value>;

/// A sum or product is taken in the type of the output, or without one in that of the values.
template <class Term, class Item>
concept TotalCompiles = (Number<Item> && Convertible<Term, Arithmetic<Item>>) ||
                        (std::is_void_v<Item> && HasArithmetic<Term>) ||
                        !(Number<Item> || std::is_void_v<Item>);

/// `Output` is void for a call that allocates its results. The return type is deduced so that the
/// compiler makes these checks at once, before it goes on with the call.
template <class Op, class Values, class Output = void>
auto require_types() {
  using Value = item_of<ValuesFor<Op, Values>>;
  using Term = std::conditional_t<HasWeight<Value>, Precise<Value>, Value>;
  using Item = typename OutputItem<Output>::type;
  constexpr bool is_total = std::is_same_v<Op, Sum> || std::is_same_v<Op, Product>;
  constexpr bool is_statistic =
      std::is_same_v<Op, Mean> || std::is_same_v<Op, Var> || std::is_same_v<Op, Std>;
  constexpr bool outputs_match =
      is_pair<Item> ? !is_total : !is_fused<Op> || std::is_void_v<Output>;
  constexpr bool takes_values = is_total ? TotalCompiles<Term, Item>
                                         : !is_statistic || Convertible<Unweighted<Value>, double>;

  static_assert(outputs_match, "keyfold: out must have exactly one view for each operator");
  static_assert(takes_values,
                "keyfold: Sum, Product, Mean, Var and Std need values that are numbers");
  if constexpr (outputs_match && takes_values && !std::is_void_v<Output>) {
    if constexpr (is_total && Number<Item>)
      require_item_holds<Term, Arithmetic<Item>>();
    else
      require_item_holds<typename BoundTo<Op, Value, Item>::Result, Item>();
  }
}

template <class Keys>
auto require_comparable() {
  static_assert(
      is_tuple<Keys> || requires(const item_of<Keys> a, const item_of<Keys> b) { a == b; },
      "keyfold: keys of runs need ==, or give find_runs a test of your own");
}

} // namespace detail
} // namespace keyfold
