#include "job/terms/texts.hpp"

#include "job/terms/computed.hpp"

namespace keyfold::job {
namespace {

std::uint8_t flaw_at(const HostBox& box, std::int64_t i) {
  return box.flaws() != nullptr ? box.flaws()[i] : 0;
}

template <class T>
const T& item_at(const HostBox& box, std::int64_t i) {
  return static_cast<const T*>(box.items())[i];
}

/// Calls `make(i)`, which returns the flaws of item i, and then finishes as Term::read does.
template <class Make>
bool make_each(const Box& box, std::uint8_t* flaws, Make make) {
  std::uint8_t all = 0;
  for (std::int64_t i = 0, count = hdf5::element_count(box.count); i < count; ++i) {
    const std::uint8_t own = make(i);
    if (flaws != nullptr)
      all |= flaws[i] = own;
  }
  return all != 0;
}

class NamesTerm : public Term {
public:
  NamesTerm(Outline outline, TermPointer codes)
      : Term(std::move(outline)), codes_(std::move(codes)) {}

  const TermPointer& codes() const { return codes_; }

  bool read(const Box& box, Scalar /*string*/, void* items, std::uint8_t* flaws) override {
    read_.read(*codes_, box, wide_type(codes_->scalar()));
    return make_each(box, flaws, [&](std::int64_t i) {
      static_cast<std::string*>(items)[i] =
          flaw_at(read_, i) != 0
              ? ""
              : name_of(codes_->outline().description.element, item_at<std::int64_t>(read_, i));
      return flaw_at(read_, i);
    });
  }

private:
  TermPointer codes_;
  HostBox read_;
};

class TextComparisonTerm : public Term {
public:
  TextComparisonTerm(Outline outline, TermPointer x, TermPointer y, bool is_equality)
      : Term(std::move(outline)), x_(std::move(x)), y_(std::move(y)), is_equality_(is_equality) {}

  bool read(const Box& box, Scalar as, void* items, std::uint8_t* flaws) override {
    first_.read(*x_, box, Scalar::string);
    second_.read(*y_, box, Scalar::string);
    truths_.resize(hdf5::element_count(box.count));
    const bool is_flawed = make_each(box, flaws, [&](std::int64_t i) {
      const std::uint8_t own = flaw_at(first_, i) | flaw_at(second_, i);
      const bool are_equal = item_at<std::string>(first_, i) == item_at<std::string>(second_, i);
      truths_[i] = own == 0 && are_equal == is_equality_ ? 1 : 0;
      return own;
    });
    hdf5::convert(Scalar::boolean, truths_.data(), as, items, std::ssize(truths_));
    return is_flawed;
  }

private:
  TermPointer x_, y_;
  bool is_equality_;
  HostBox first_, second_;
  std::vector<std::uint8_t> truths_;
};

class TextChoiceTerm : public Term {
public:
  TextChoiceTerm(TermPointer condition, TermPointer x, TermPointer y)
      : Term(outline_of_choice(*condition, *x, y.get())),
        condition_(std::move(condition)),
        x_(std::move(x)),
        y_(std::move(y)) {}

  bool read(const Box& box, Scalar /*string*/, void* items, std::uint8_t* flaws) override {
    holds_.read(*condition_, box, Scalar::boolean);
    first_.read(*x_, box, Scalar::string);
    if (y_)
      second_.read(*y_, box, Scalar::string);
    return make_each(box, flaws, [&](std::int64_t i) {
      const HostBox* const chosen = item_at<bool>(holds_, i) ? &first_ : y_ ? &second_ : nullptr;
      const std::uint8_t own = flaw_at(holds_, i) != 0 ? flaw_at(holds_, i)
                               : chosen != nullptr     ? flaw_at(*chosen, i)
                                                       : runtime::flaw::missing;
      static_cast<std::string*>(items)[i] =
          own == 0 && chosen != nullptr ? item_at<std::string>(*chosen, i) : "";
      return own;
    });
  }

private:
  TermPointer condition_, x_, y_;
  HostBox holds_, first_, second_;
};

} // namespace

TermPointer make_names(const TermPointer& codes) {
  const hdf5::Element names = element_of_names(codes->outline().description.element);
  return std::make_shared<NamesTerm>(codes->outline().of_type(names), codes);
}

TermPointer codes_behind(const Term& names) {
  const auto* const own = dynamic_cast<const NamesTerm*>(&names);
  return own != nullptr ? own->codes() : nullptr;
}

TermPointer make_text_comparison(const TermPointer& x, const TermPointer& y, bool is_equality) {
  Outline outline = x->outline().of_type({Scalar::boolean});
  outline.add_operand(y->outline());
  return std::make_shared<TextComparisonTerm>(std::move(outline), x, y, is_equality);
}

TermPointer make_text_choice(const TermPointer& condition, const TermPointer& x,
                             const TermPointer& y) {
  return std::make_shared<TextChoiceTerm>(condition, x, y);
}

} // namespace keyfold::job
