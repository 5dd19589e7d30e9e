// Part of each instruction set's namespace; see vectors.hpp.

/// What the compiler can do with a vector of any size. Each instruction set adds the rest.
template <class T, int Bytes>
struct VectorOf {
  static constexpr int lanes = Bytes / sizeof(T);
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Lane = std::conditional_t<std::is_integral_v<T>, Bits, T>; // so that integers wrap
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias of a dependent type
  typedef Lane Vector __attribute__((vector_size(Bytes)));
  template <int... Own>
  using Each = std::integer_sequence<int, Own...>;
  static constexpr std::make_integer_sequence<int, lanes> each_lane{};

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static Vector load(const Value* values) {
    // NOLINTNEXTLINE(modernize-use-using)
    typedef Value Values __attribute__((vector_size(lanes * sizeof(Value))));
    Values loaded;
    memcpy(&loaded, values, sizeof loaded);
    return __builtin_convertvector(loaded, Vector);
  }

  /// Each lane gets the one so far below it, and the lowest get the highest.
  template <int Distance, int... Own>
  KOKKOS_FORCEINLINE_FUNCTION static Vector rotated(Vector items, Each<Own...> /*lanes*/) {
    return __builtin_shufflevector(items, items, (Own + lanes - Distance) % lanes...);
  }

  template <int... Own>
  KOKKOS_FORCEINLINE_FUNCTION static Vector last_lane(Vector items, Each<Own...> /*lanes*/) {
    return __builtin_shufflevector(items, items, Own | (lanes - 1)...);
  }

  /// Sets the lanes outside a range to 0.
  template <int... Own>
  KOKKOS_FORCEINLINE_FUNCTION static Vector between(Vector items, int begin, int end,
                                                    Each<Own...> /*lanes*/) {
    const typename VectorOf<Bits, Bytes>::Vector numbers{Own...};
    return numbers - Bits(begin) < Bits(end - begin) ? items : Vector{};
  }

  /// The sum of all lanes, in each of them.
  template <int Distance = lanes / 2>
  KOKKOS_FORCEINLINE_FUNCTION static Vector total(Vector items) {
    if constexpr (Distance == 0)
      return items;
    else
      return total<Distance / 2>(items + rotated<Distance>(items, each_lane));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Vector larger(Vector a, Vector b) { return a < b ? b : a; }

  /// The greatest of all lanes, in each of them.
  template <int Distance = lanes / 2>
  KOKKOS_FORCEINLINE_FUNCTION static Vector greatest(Vector items) {
    if constexpr (Distance == 0)
      return items;
    else
      return greatest<Distance / 2>(larger(items, rotated<Distance>(items, each_lane)));
  }
};
