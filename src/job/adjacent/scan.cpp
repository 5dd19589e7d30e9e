#include "job/adjacent/stream.hpp"
#include "runtime/masks.hpp"

namespace keyfold::job {
namespace {

/// Results are written as they are made, so a rank needs the carry of the lower ones beforehand.
/// To give it, each first goes over its tail: the rows of the group that goes on past it.
class Scan : public Stream {
public:
  using Stream::Stream;

  void join_before() override {
    context_.meter.agree(Phase::compute, [&] {
      if (context_.comm.rank() + 1 == context_.comm.size())
        return;
      if (context_.problem.keys_per_line || reader_.ragged() != nullptr)
        scan_tails();
      else
        reduce_tail();
    });
    const std::vector<Bytes> lower = join_lower_carries();
    begin(traversal_);
    for (std::size_t i = 0; i < lower.size(); ++i)
      operators_[i].fold.begin_after(lower[i]);
  }

  void consume(const Window& window) override { scan(window, &room_); }

private:
  /// Without `room` it writes nothing.
  void scan(const Window& window, Room* room) {
    if (window.rows.size() == 0)
      return;
    runtime::Values values = load(window.rows);
    if (window.left_out)
      leave_out(values, *window.left_out, mask_);
    const runtime::Pieces& pieces =
        reader_.ragged() != nullptr ? cut_ragged(window.rows) : *window.pieces;
    for (Fold& op : operators_) {
      const void* const results =
          op.fold.scan(values, pieces, window.continued, context_.options.exclusive, room);
      if (room != nullptr)
        write(op.output, results, values_.layout.window(traversal_.slab, window.rows));
    }
  }

  const runtime::Pieces& cut_ragged(Range rows) {
    const std::span lengths = reader_.ragged()->lengths(traversal_.slab);
    own_pieces_.cut_ragged(
        static_cast<const std::int64_t*>(lengths_.upload(lengths.data(), lengths.size_bytes())),
        rows.begin, values_.layout.extents(traversal_.slab).with_rows(rows.size()));
    return own_pieces_;
  }

  void write(const OperatorOutput& output, const void* results, const Box& box) {
    if (!values_.layout.is_in_order()) {
      const auto& places = transposer_.places(values_.layout, box);
      const std::int64_t item_bytes = size_of(output.reducer().result_type());
      in_file_order_.resize(places.size() * item_bytes);
      Transposer::to_file_order(places, results, in_file_order_.data(), item_bytes);
      results = in_file_order_.data();
    }
    output.write(box, results);
  }

  void reduce_tail() {
    const Range mine = cutter_.rows_of(Sharing::all_ranks);
    const std::int64_t since = cutter_.open_since();
    for (std::int64_t row = larger(since, mine.begin); row < mine.end;) {
      const std::int64_t rows =
          values_.layout.fit(row, std::min(traversal_.window_rows, mine.end - row));
      own_pieces_.cut_whole(rows, true);
      const runtime::Values values = load({row, row + rows});
      for (Fold& op : operators_)
        op.fold.reduce(values, own_pieces_, row > since, room_);
      row += rows;
    }
  }

  // Each line's tail starts on a row of its own, so this goes over all rows.
  void scan_tails() {
    cutter_.begin(traversal_);
    while (const Window* window = cutter_.next())
      scan(*window, nullptr);
  }

  runtime::Pieces own_pieces_;
  runtime::DeviceBuffer mask_, lengths_;
  Transposer transposer_;
  Bytes in_file_order_;
};

} // namespace

std::unique_ptr<Stream> make_scan(const Context& context, const Operand& values, Cutter& cutter,
                                  Stream::Room& room) {
  return std::make_unique<Scan>(context, values, cutter, room);
}

} // namespace keyfold::job
