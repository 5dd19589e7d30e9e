#pragma once

#include "job/output/result.hpp"
#include "writers/block_sink.hpp"

namespace keyfold::job {

using writers::Block;

/// Collects the results that will be printed.
class Table : public writers::BlockSink {
public:
  /// Takes results that have no values yet. Throws if they would not fit in `memory`.
  Table(std::vector<Result> results, std::int64_t memory);

  void write(const Block& block) override;
  std::vector<Result> take() { return std::move(results_); }

private:
  std::vector<Result> results_;
};

} // namespace keyfold::job
