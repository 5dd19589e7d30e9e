#include "runtime/selector.hpp"

#include "runtime/device.hpp"
#include "runtime/kernels/codes.hpp"

namespace keyfold::runtime {

struct RankLabels {
  const std::int64_t* order;
  detail::Label* ranks;

  KOKKOS_FUNCTION void operator()(std::int64_t rank) const {
    ranks[order[rank]] = static_cast<detail::Label>(rank);
  }
};

/// The rows of a heap as rows to deal. Their payload is their one code, or else their number.
template <class PayloadType>
struct HeapedRows {
  using Payload = PayloadType;

  const detail::Label* labels;
  const detail::Label* ranks;
  const Payload* codes;

  KOKKOS_FORCEINLINE_FUNCTION detail::Label load(std::int64_t row) const {
    return labels[row] != detail::no_label ? ranks[labels[row]] : detail::no_label;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool keeps(detail::Label label) {
    return label != detail::no_label;
  }

  KOKKOS_FORCEINLINE_FUNCTION Payload payload(std::int64_t row) const {
    return codes != nullptr ? codes[row] : static_cast<Payload>(row);
  }
};

template <class Code>
class TypedSelector final : public Selector {
public:
  TypedSelector(Scalar selected, const NanPolicy& nan, Questions questions)
      : selected_(selected), nan_(nan), questions_(std::move(questions)) {}

  ~TypedSelector() override { wait(); }

  std::int64_t code_bytes() const override { return sizeof(Code); }

  void encode(const Values& values, std::int64_t first, std::int64_t rows) override {
    auto source = codes_of<Code>(values, selected_, nan_);
    source.first = first;
    source.shape.length = rows;
    detail::copy_codes(Exec(), source, make_present(rows, source.shape.lines));
  }

  void load_rows(const void* codes, std::int64_t rows, std::int64_t lines) override {
    detail::copy_codes(Exec(), detail::rows_of_codes(upload(codes, rows * lines), rows, lines),
                       make_present(rows, lines));
    wait();
  }

  void load_lines(void* codes, std::int64_t rows, std::int64_t lines) override {
    present_ = {const_cast<Code*>(upload(codes, rows * lines)), rows, lines};
    wait();
  }

  std::span<const std::byte> download() override {
    const std::size_t bytes = present_.rows * present_.lines * sizeof(Code);
    return {static_cast<const std::byte*>(room_->on_host.download(present_.codes, bytes)), bytes};
  }

  void answer(const RowRanges& groups, const std::int64_t* totals) override {
    const auto on_device = [](DeviceBuffer& room, const std::int64_t* numbers, std::int64_t count) {
      return static_cast<const std::int64_t*>(
          numbers != nullptr ? room.upload(numbers, count * sizeof *numbers) : nullptr);
    };
    const std::int64_t count = std::ssize(groups.starts);
    begin(count * present_.lines);
    selection_->answer({on_device(room_->starts, groups.starts.data(), count),
                        on_device(room_->ends, groups.ends.data(), count), count, present_.rows,
                        present_.lines, on_device(room_->totals, totals, count * present_.lines)},
                       arrays());
  }

  void begin_sample() override { begin(1); }

  void answer_part(const SamplePart& part) override {
    selection_->answer(std::vector{part}, arrays());
  }

  void join_answers(const PartHolders& holders) override {
    const detail::Answers& answers = selection_->answers();
    std::vector<std::uint64_t> words(answers.size());
    detail::download(Exec(), answers.words, words);
    holders.add_up(words);
    detail::upload(Exec(), words, answers.words);
  }

  Split split(const SamplePart& part, std::int64_t most_codes, const EachChunk& each_chunk,
              const PartHolders& holders) override {
    const auto visit_chunks = [&](auto visit) {
      each_chunk([&] {
        visit(present_.codes, present_.rows);
        wait();
      });
    };
    const auto digits = selection_->split(part, most_codes, visit_chunks, holders);
    return {digits.constants(), digits.parts(), [this, digits] {
              const auto [codes, dealt] = arrays();
              std::vector<std::int64_t> offsets = digits.deal(codes, present_.rows, dealt);
              present_ = {dealt, offsets.back(), 1};
              return offsets;
            }};
  }

  void finish(double* quantiles, std::int64_t* distinct) override {
    const auto write = [&](void* to, Scalar type, std::int64_t each) {
      const std::int64_t samples = selection_->answers().samples;
      void* const results = device_is_apart() ? room_->results.reserve(samples * each * 8) : to;
      PutAnyResults put(selected_, {results, type, {1, {samples, 1, 1, 1}}, {each}});
      put.answers = selection_->answers();
      detail::launch_range("keyfold::select::results", Exec(), samples, put);
      results != to ? copy_to_host(to, results, samples * each * 8) : wait();
    };
    if (!questions_.fractions.empty())
      write(quantiles, Scalar::float64, std::ssize(questions_.fractions));
    if (questions_.counts_distinct)
      write(distinct, Scalar::int64, 1);
  }

  void begin_heap(std::int64_t most_rows, std::int64_t lines) override {
    heap_ = {
        detail::reserve<Code>(room_->heap, detail::Buffer::arranged, Exec(), most_rows * lines), 0,
        lines};
    heap_labels_ =
        detail::reserve<detail::Label>(room_->heap, detail::Buffer::labels, Exec(), most_rows);
  }

  void heap_up(const Values& values, const std::uint32_t* labels) override {
    const std::int64_t rows = values.numbers.rows();
    detail::copy_codes(Exec(), codes_of<Code>(values, selected_, nan_),
                       heap_.codes + heap_.rows * heap_.lines, true);
    detail::copy_codes(Exec(), detail::rows_of_codes(labels, rows, 1), heap_labels_ + heap_.rows);
    heap_.rows += rows;
  }

  std::span<const std::int64_t> sort_heap(const std::int64_t* order, std::int64_t groups) override {
    using detail::Buffer;
    const Exec exec;
    const Workspace& workspace = room_->workspace;
    const std::int64_t rows = std::exchange(heap_.rows, 0);
    auto* const ranks = detail::reserve<detail::Label>(workspace, Buffer::ranks, exec, groups);
    auto* const offsets =
        detail::reserve<std::int64_t>(workspace, Buffer::bounds, exec, groups + 1);
    detail::launch_range("keyfold::select::rank", exec, groups, RankLabels{order, ranks});
    const auto deal = [&]<class Payload>(const Payload* codes, Payload* dealt) {
      detail::deal_by_label(exec, HeapedRows<Payload>{heap_labels_, ranks, codes}, rows,
                            static_cast<detail::Label>(groups), dealt,
                            detail::reserve<Payload>(workspace, Buffer::spare, exec, rows), offsets,
                            workspace);
      return detail::read_on_host(exec, offsets + groups);
    };
    Code* const sorted = make_present(rows, heap_.lines);
    if (heap_.lines == 1) {
      present_.rows = deal(heap_.codes, sorted);
    } else {
      auto* const numbers = detail::reserve<std::uint64_t>(workspace, Buffer::order, exec, rows);
      present_.rows = deal(static_cast<const std::uint64_t*>(nullptr), numbers);
      auto source = detail::rows_of_codes<Code>(heap_.codes, present_.rows, heap_.lines);
      source.order = reinterpret_cast<const std::int64_t*>(numbers);
      detail::copy_codes(exec, source, sorted, true);
    }
    const auto count = static_cast<std::size_t>(groups + 1);
    return {static_cast<const std::int64_t*>(
                room_->offsets_on_host.download(offsets, count * sizeof *offsets)),
            count};
  }

  void release() override {
    wait();
    selection_.reset();
    room_ = std::make_unique<Room>();
    present_ = heap_ = {};
  }

private:
  struct Codes {
    Code* codes = nullptr;
    std::int64_t rows = 0;
    std::int64_t lines = 0;
  };

  struct Room {
    Workspace workspace, heap;
    DeviceBuffer uploaded, starts, ends, totals, results;
    HostBuffer on_host, offsets_on_host;
  };

  const Code* upload(const void* codes, std::int64_t count) {
    return static_cast<const Code*>(room_->uploaded.upload(codes, count * sizeof(Code)));
  }

  /// Grows in large steps, since the sizes vary from call to call.
  Code* reserve_codes(detail::Buffer buffer, std::int64_t count) const {
    const std::int64_t step =
        static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count))) / 4 + 1;
    return detail::reserve<Code>(room_->workspace, buffer, Exec(),
                                 detail::divide_up(count, step) * step);
  }

  Code* make_present(std::int64_t rows, std::int64_t lines) {
    present_ = {reserve_codes(detail::Buffer::arranged, rows * lines), rows, lines};
    return present_.codes;
  }

  detail::CodeArrays<Code> arrays() const {
    return {present_.codes, reserve_codes(detail::Buffer::spare, present_.rows * present_.lines)};
  }

  void begin(std::int64_t samples) {
    selection_.emplace(Exec(), questions_, highest_code_of(selected_, nan_), samples,
                       room_->workspace);
  }

  Scalar selected_;
  NanPolicy nan_;
  Questions questions_;
  std::unique_ptr<Room> room_ = std::make_unique<Room>();
  std::optional<detail::Selection<Exec, Code>> selection_;
  Codes present_;
  Codes heap_;
  detail::Label* heap_labels_ = nullptr;
};

Scalar selected_type(Scalar type, const NanPolicy& nan) {
  if (is_float(type))
    return type == Scalar::float64 || nan.kind == NanPolicy::Kind::replace ? Scalar::float64
                                                                           : Scalar::float32;
  return type == Scalar::uint64                            ? type
         : type == Scalar::int64 || type == Scalar::uint32 ? Scalar::int64
                                                           : Scalar::int32;
}

std::unique_ptr<Selector> Selector::make(Scalar type, const NanPolicy& nan,
                                         const Questions& questions) {
  const Scalar selected = selected_type(type, nan);
  if (size_of(selected) == 4)
    return std::make_unique<TypedSelector<std::uint32_t>>(selected, nan, questions);
  return std::make_unique<TypedSelector<std::uint64_t>>(selected, nan, questions);
}

} // namespace keyfold::runtime
