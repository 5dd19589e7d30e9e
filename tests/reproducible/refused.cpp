// With KEYFOLD_TEST_REFUSALS, nothing here may compile. refused.cmake looks for the messages.

#ifdef KEYFOLD_TEST_REFUSALS
#include <keyfold/keyfold.hpp>

namespace kf = keyfold;

struct Own {
  KOKKOS_FUNCTION double identity() const { return 0; }
  KOKKOS_FUNCTION double combine(double a, double b) const { return a + b; }
};

void refused(const Kokkos::View<double*>& values) {
  kf::detail::bind<double, double>(kf::Reproducible{kf::Product{}});
  kf::detail::bind<double, double>(kf::Reproducible{kf::Periodic{kf::Mean{}, 1}});
  kf::detail::bind<double, double>(kf::Reproducible{Own{}});
  kf::scan_many(Kokkos::DefaultExecutionSpace(), values, values,
                kf::SkipNan{kf::Reproducible{kf::Sum{}}});
}
#endif
