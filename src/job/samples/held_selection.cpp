#include "job/samples/held_selection.hpp"

#include <keyfold/mpi/detail/holders.hpp>

namespace keyfold::job {
namespace {

runtime::SamplePart whole_sample(std::int64_t rows, const SampleResults& results) {
  return {.total = results.totals != nullptr ? *results.totals : rows, .count = rows};
}

} // namespace

HeldSelection::HeldSelection(const Context& context, runtime::Selector& selector,
                             OverflowBuffer& store, std::int64_t capacity)
    : context_(context),
      selector_(selector),
      store_(store),
      capacity_(capacity),
      batch_(std::min(capacity, join_all(context.comm, 4 * runtime::best_window_size(), larger))) {}

void HeldSelection::load(const HeldCodes& codes, Range items, std::int64_t lines) {
  std::byte* const room = loaded_.reserve(items.size() * selector_.code_bytes());
  codes.copy(items, room);
  selector_.load_lines(room, items.size() / lines, lines);
}

void HeldSelection::answer(const HeldCodes& codes, const SampleResults& results) {
  const std::int64_t rows = codes.rows();
  // A file is best read in long stretches, and memory in those that a cache holds.
  const std::int64_t most_lines =
      larger(1, (codes.is_in_memory() ? batch_ : capacity_) / larger(1, rows));
  for (Range lines; lines.end < codes.lines();) {
    lines = {lines.end, std::min(codes.lines(), lines.end + most_lines)};
    const SampleResults own = results.from(lines.begin);
    if (rows > batch_) {
      selector_.begin_sample();
      answer_part({whole_sample(rows, own), codes.of_lines({lines.begin, lines.begin + 1})});
      lines.end = lines.begin + 1;
    } else {
      const std::int64_t start = 0;
      load(codes, {lines.begin * rows, lines.end * rows}, lines.size());
      selector_.answer({{&start, 1}, {&rows, 1}}, own.totals);
    }
    selector_.finish(own.quantiles, own.distinct);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): each split takes some bits off the range of the codes
void HeldSelection::answer_part(const Part& whole) {
  if (whole.part.count <= capacity_) {
    load(whole.codes, {0, whole.part.count}, 1);
    return selector_.answer_part(whole.part);
  }
  const std::int64_t size = store_.size();
  for (const Part& part : split(whole, capacity_, false))
    answer_part(part);
  store_.truncate(size);
}

void HeldSelection::answer_together(const HeldCodes& line, std::int64_t all_rows,
                                    std::int64_t most_codes, const SampleResults& results) {
  const std::int64_t size = store_.size();
  std::vector<Part> own;
  context_.meter.agree(Phase::compute, [&] { selector_.begin_sample(); });
  share_out({whole_sample(all_rows, results), line}, most_codes, own);
  context_.meter.agree(Phase::compute, [&] {
    for (const Part& part : own)
      answer_part(part);
  });
  selector_.join_answers(transport::all_ranks(context_.comm));
  selector_.finish(results.quantiles, results.distinct);
  store_.truncate(size);
}

// NOLINTNEXTLINE(misc-no-recursion): as answer_part
void HeldSelection::share_out(const Part& whole, std::int64_t most_codes, std::vector<Part>& own) {
  if (whole.part.count > most_codes) {
    for (const Part& part : split(whole, most_codes, true))
      share_out(part, most_codes, own);
    return;
  }
  const Communicator& comm = context_.comm;
  const int owner = std::exchange(next_owner_, (next_owner_ + 1) % comm.size());
  std::vector<std::int64_t> going(comm.size());
  going[owner] = 1;
  HeldCodes gathered = whole.codes.deal(going, 1, comm.rank(), batch_bytes());
  if (owner == comm.rank())
    own.push_back({whole.part, std::move(gathered)});
}

std::vector<HeldSelection::Part> HeldSelection::split(const Part& whole, std::int64_t most_codes,
                                                      bool together) {
  const auto locally = [&](const std::function<void()>& work) {
    together ? context_.meter.agree(Phase::compute, work) : work();
  };
  const auto each_chunk = [&](const std::function<void()>& visit) {
    locally([&] {
      for (std::int64_t first = 0; first < whole.codes.rows(); first += batch_) {
        load(whole.codes, {first, std::min(first + batch_, whole.codes.rows())}, 1);
        visit();
      }
    });
  };
  // With more parts, each would get too little of a chunk.
  constexpr std::int64_t usual_parts = 32;
  const auto [constants, parts, deal] =
      selector_.split(whole.part, larger(most_codes, whole.part.count / usual_parts), each_chunk,
                      together ? transport::all_ranks(context_.comm) : runtime::PartHolders{});
  locally([&, &constant_parts = constants] {
    if (!together || context_.comm.rank() == 0)
      for (const runtime::SamplePart& part : constant_parts)
        selector_.answer_part(part);
  });

  const std::int64_t code_bytes = selector_.code_bytes();
  std::vector<Part> kept;
  kept.reserve(parts.size());
  for (const runtime::SamplePart& part : parts)
    kept.push_back({part, {store_, code_bytes, 1}});
  if (!kept.empty())
    each_chunk([&, &deal_chunk = deal] {
      const std::vector<std::int64_t> offsets = deal_chunk();
      const std::int64_t first = store_.append(selector_.download()).begin;
      for (std::size_t i = 0; i < kept.size(); ++i)
        kept[i].codes.add({first + offsets[i] * code_bytes, first + offsets[i + 1] * code_bytes});
    });
  return kept;
}

} // namespace keyfold::job
