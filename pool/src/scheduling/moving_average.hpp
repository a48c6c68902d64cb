#pragma once

namespace spillway::detail {

// The mean of the first few samples, and from then on an exponential average. It is 0 until there is one.
class MovingAverage {
 public:
  void add(double sample) {
    constexpr int span = 16;
    value_ += samples_ < span ? (sample - value_) / ++samples_ : (sample - value_) / span;
  }

  [[nodiscard]] bool empty() const { return samples_ == 0; }
  [[nodiscard]] double value() const { return value_; }

 private:
  double value_ = 0;
  int samples_ = 0;
};

}  // namespace spillway::detail
