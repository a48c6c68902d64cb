#include "admin/activity.hpp"

#include <algorithm>

namespace spillway::detail {
namespace {

Histogram added_since(const Histogram& earlier, Histogram later) {
  for (std::size_t at = 0; at < later.buckets.size(); ++at) later.buckets.at(at) -= earlier.buckets.at(at);
  later.count -= earlier.count;
  later.sum_seconds -= earlier.sum_seconds;
  return later;
}

struct PerSecond {
  double seconds;

  double operator()(auto amount) const { return seconds > 0 ? static_cast<double>(amount) / seconds : 0; }
};

// Time is counted only when its task ends, so the gauges must speak for tasks that outlast both looks.
double mean_in_use(double by_time, std::size_t earlier, std::size_t later) {
  return std::max(by_time, static_cast<double>(std::min(earlier, later)));
}

PoolActivity between(const Sample::OfPool& earlier, const Sample::OfPool& later, PerSecond rate) {
  const PoolStats& then = earlier.stats;
  const PoolStats& now = later.stats;
  PoolActivity pool{.name = later.name,
                    .now = now,
                    .offered = rate(now.submitted - then.submitted),
                    .refused = rate(now.rejections.total() - then.rejections.total()),
                    .cores_used = rate(in_seconds(later.cpu_time - earlier.cpu_time)),
                    .wait = added_since(then.queue_wait, now.queue_wait),
                    .run = added_since(then.run_time, now.run_time)};
  for (std::size_t at = 0; at < pool.outcomes.size(); ++at) {
    pool.outcomes.at(at) = rate(now.tasks.counts.at(at) - then.tasks.counts.at(at));
  }
  for (const Outcome good : {Outcome::completed, Outcome::caller_ran}) {
    pool.served += pool.outcomes.at(static_cast<std::size_t>(good));
  }
  pool.busy = mean_in_use(rate(pool.run.sum_seconds), then.active, now.active);
  return pool;
}

DownstreamActivity between(const Sample::OfDownstream& earlier, const Sample::OfDownstream& later,
                           PerSecond rate) {
  const DownstreamStats& then = earlier.stats;
  const DownstreamStats& now = later.stats;
  DownstreamActivity downstream{.name = later.name,
                                .now = now,
                                .timeouts = rate(now.timeouts - then.timeouts),
                                .wait = added_since(then.wait_time, now.wait_time),
                                .hold = added_since(then.hold_time, now.hold_time)};
  downstream.held = mean_in_use(rate(downstream.hold.sum_seconds), then.in_use, now.in_use);
  downstream.seconds_waited = downstream.wait.sum_seconds +
                              static_cast<double>(now.timeouts - then.timeouts) * in_seconds(now.timeout);
  return downstream;
}

}  // namespace

Activity between(const Sample& earlier, const Sample& later) {
  const PerSecond rate{in_seconds(later.at - earlier.at)};
  Activity activity{.seconds = rate.seconds,
                    .cores = later.cores,
                    .cores_used = rate(in_seconds(later.cpu_time - earlier.cpu_time))};
  for (std::size_t at = 0; at < later.pools.size(); ++at) {
    activity.pools.push_back(between(earlier.pools.at(at), later.pools[at], rate));
  }
  for (std::size_t at = 0; at < later.downstreams.size(); ++at) {
    activity.downstreams.push_back(between(earlier.downstreams.at(at), later.downstreams[at], rate));
  }
  return activity;
}

double quantile_seconds(const Histogram& times, double share) {
  const double longest = in_seconds(times.longest);
  double rank = share * static_cast<double>(times.count);
  double lower = 0;
  for (std::size_t at = 0; at < Histogram::bounds_us.size(); ++at) {
    const auto count = static_cast<double>(times.buckets.at(at));
    const double upper = std::min(in_seconds(Histogram::Microseconds(Histogram::bounds_us.at(at))), longest);
    if (count > 0 && rank <= count) return lower + (upper - lower) * rank / count;
    rank -= count;
    lower = upper;
  }
  return longest;
}

void RecentSamples::add(Sample sample) {
  // However often it is asked, it keeps a bounded number: the newest gives way if it came soon after another.
  constexpr Duration closest = std::chrono::milliseconds(100);
  if (samples_.size() > 1 && samples_.back().at - samples_[samples_.size() - 2].at < closest) {
    samples_.pop_back();
  }
  samples_.push_back(std::move(sample));
  while (samples_.back().at - samples_.front().at > memory) samples_.pop_front();
}

Activity RecentSamples::over(Duration span) const {
  const Sample& newest = samples_.back();
  const auto earlier = std::find_if(samples_.rbegin(), std::prev(samples_.rend()),
                                    [&](const Sample& sample) { return newest.at - sample.at >= span; });
  return between(*earlier, newest);
}

}  // namespace spillway::detail
