#pragma once

#include "job/adjacent/stream.hpp"
#include "job/base/procedure.hpp"

namespace keyfold::job {

/// The traversals that take some sources of values through one grouping.
///
/// Sources that are narrow enough to be one slab go in the first traversal, side by side, so that
/// the keys are read once for all. Each slab of a wider source has a traversal of its own: ranks
/// split its rows if slabs are few, and otherwise take whole slabs, for which no carry need travel.
class AdjacentGroups : public Procedure {
public:
  /// Plans the grouping and declares the results. Collective.
  AdjacentGroups(const Context& context, std::unique_ptr<Cutter> cutter,
                 std::span<const Operand> values, Stream::Room& room);

  void run() override;
  Census census() const override;
  std::vector<std::uint32_t> label_rows(std::int64_t rows) override;

private:
  /// A stream, and the traversal that it is on.
  struct SlabStream {
    Stream* stream;
    Traversal traversal;
  };

  void run_narrow_sources();
  void run_slabs(Stream& stream, const Tiling& tiling);
  void run_together(std::span<const SlabStream> slabs, const Traversal& traversal,
                    bool writes_groups);
  void stream_windows(std::span<const SlabStream> slabs, const Traversal& traversal,
                      bool writes_groups);

  const Context& context_;
  std::unique_ptr<Cutter> cutter_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<Tiling> tilings_;
  std::int64_t narrow_window_rows_;
};

/// Roughly how many bytes of the files the job will read, to measure progress by.
double bytes_to_read(const Context& context);

} // namespace keyfold::job
