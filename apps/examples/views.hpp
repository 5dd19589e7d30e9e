#pragma once

// Small views for the examples to start from and to print, wherever their memory lies.

#include <Kokkos_Core.hpp>

#include <iostream>
#include <vector>

template <class T>
Kokkos::View<T*> view_of(const std::vector<T>& items) {
  Kokkos::View<T*> view("items", items.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(items.data(), items.size()));
  return view;
}

/// Prints a view of one axis, or one of two axes with each row in brackets.
template <class View>
void print(const char* label, const View& view) {
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  std::cout << label << ':';
  for (std::size_t row = 0; row < on_host.extent(0); ++row) {
    if constexpr (static_cast<int>(View::traits::rank) == 1) {
      std::cout << ' ' << on_host(row);
    } else {
      for (std::size_t line = 0; line < on_host.extent(1); ++line)
        std::cout << (line == 0 ? " (" : ", ") << on_host(row, line);
      std::cout << ')';
    }
  }
  std::cout << '\n';
}
