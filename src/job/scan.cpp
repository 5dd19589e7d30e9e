#include "job/stream.hpp"

namespace keyfold::job {
namespace {

/// Results are written as they are made, so a rank needs the carry of the lower ones beforehand.
/// To give it, each first goes over its tail: the rows of the group that goes on past it.
class Scan : public Stream {
public:
  using Stream::Stream;

  void join_before() override {
    std::vector<std::uint8_t> began_here(extents_.outer, 0);
    context_.agree(Phase::compute, [&] {
      if (context_.comm.rank() + 1 == context_.comm.size())
        return;
      if (context_.problem.keys_per_line)
        scan_tails(began_here);
      else
        began_here.assign(extents_.outer, fold_tail() ? 1 : 0);
    });
    for (Accumulator& accumulator : accumulators_)
      accumulator.exchange_carry(began_here);
  }

  void consume(const Window& window) override {
    if (window.rows.size() == 0)
      return;
    reader_.load(window.rows, bench_.stage, context_.problem.keys_per_line);
    const Box box = values_.layout.window(pass_.slab, window.rows);
    for (Accumulator& accumulator : accumulators_) {
      const dynamic::Reducer& reducer = accumulator.reducer();
      std::byte* states = scan(accumulator, window, !window.last);
      reader_.for_each_past_the_end(window.rows, [&](std::int64_t i) {
        reducer.clear(states + i * reducer.state_bytes(), 1);
      });
      const void* results =
          accumulator.finish(states, extents_.columns() * window.rows.size(), bench_.results);
      accumulator.write(box, reader_.in_file_order(results, size_of(reducer.result_type())));
    }
  }

private:
  std::byte* scan(Accumulator& accumulator, const Window& window, bool renews_carry) {
    const dynamic::Reducer& reducer = accumulator.reducer();
    const bool exclusive = context_.options.exclusive;
    const std::int64_t rows = window.rows.size();
    const std::int64_t inner = extents_.inner;
    std::byte* states = reducer.scan(bench_.stage, exclusive);

    for (std::int64_t line = 0; window.continued && line < extents_.outer; ++line) {
      const std::int64_t continued_rows =
          window.continued_rows.empty() ? window.pieces.lengths[0] : window.continued_rows[line];
      reducer.prepend(accumulator.carry(line), states + line * rows * accumulator.row_bytes(),
                      continued_rows, inner);
    }
    if (renews_carry) {
      accumulator.keep_as_carry(states, rows, rows - 1);
      for (std::int64_t line = 0; exclusive && line < extents_.outer; ++line)
        reducer.append(accumulator.carry(line), inner, bench_.stage,
                       ((line + 1) * rows - 1) * inner);
    }
    return states;
  }

  // Returns whether the tail's group began on this rank.
  bool fold_tail() {
    const Range mine = grouping_.rows_of(Team::all_ranks);
    const std::int64_t since = grouping_.open_since();
    for (std::int64_t row = larger(since, mine.begin); row < mine.end;) {
      const std::int64_t rows =
          values_.layout.fit(row, std::min(pass_.window_rows, mine.end - row));
      const std::array<std::int64_t, 2> offsets{0, rows};
      bench_.stage.set_pieces({.starts = offsets, .lengths = std::span(offsets).last(1)});
      reader_.load({row, row + rows}, bench_.stage);
      for (Accumulator& accumulator : accumulators_) {
        std::byte* states = accumulator.reducer().fold(bench_.stage);
        accumulator.prepend_carry(states, 1);
        accumulator.keep_as_carry(states, 1, 0);
      }
      row += rows;
    }
    return since >= mine.begin;
  }

  // Each line's tail starts on a row of its own, so this scans all rows and writes nothing.
  void scan_tails(std::vector<std::uint8_t>& began_here) {
    grouping_.begin(pass_);
    while (const Window* window = grouping_.next()) {
      if (window->rows.size() == 0)
        continue;
      bench_.stage.set_pieces(window->pieces);
      reader_.load(window->rows, bench_.stage, true);
      for (Accumulator& accumulator : accumulators_)
        scan(accumulator, *window, true);
      for (std::int64_t line = 0; line < extents_.outer; ++line)
        began_here[line] |= window->continued_rows[line] < window->rows.size() ? 1 : 0;
    }
  }
};

} // namespace

std::unique_ptr<Stream> make_scan(const Context& context, const Operand& values, Grouping& grouping,
                                  Workbench& bench) {
  return std::make_unique<Scan>(context, values, grouping, bench);
}

} // namespace keyfold::job
