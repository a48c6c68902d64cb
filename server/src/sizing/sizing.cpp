#include <spillway/sizing.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sizing/words.hpp"

namespace spillway {
namespace {

using detail::counted;
using detail::roughly;

// How many tasks get through the resource in that time. Every sum here is a case of this one. It multiplies
// whole numbers before it divides, so that 10 × 5s ÷ 200ms is 250 and not a hair less.
double tasks_in(Duration time, const Resource& resource) {
  return static_cast<double>(static_cast<long double>(resource.count) * time.count() / resource.held.count());
}

double per_second(const Resource& resource) { return tasks_in(std::chrono::seconds(1), resource); }

std::size_t whole(double number) { return static_cast<std::size_t>(std::min(number, 1e18)); }

void check(const Workload& workload) {
  const auto require = [](bool holds, const std::string& complaint) {
    if (!holds) throw std::invalid_argument(complaint);
  };
  require(workload.task > Duration::zero(), "a task must take some time");
  require(workload.rate >= 0, "a rate must not be negative");
  require(workload.workers > 0 || workload.rate > 0, "sizing needs a number of workers or a rate");
  require(workload.max_wait || workload.deadline, "sizing needs a longest wait or a deadline");
  for (const Resource& resource : workload.resources) {
    require(resource.count > 0 && resource.held > Duration::zero() && resource.held <= workload.task,
            resource.name + " must have a count, and be held for a part of the task or all of it");
  }
}

Duration time_to_wait(const Workload& workload) {
  const Duration spare = workload.deadline.value_or(Duration::max()) - workload.task;
  return std::max(std::min(workload.max_wait.value_or(spare), spare), Duration::zero());
}

std::string about_rate(const Workload& workload, const Sizing& sizing) {
  const std::string needs = fmt::format("{} a second × {} needs {}", roughly(workload.rate),
                                        roughly(workload.task), counted(sizing.workers_for_rate, "worker"));
  for (const Resource& resource : workload.resources) {
    if (per_second(resource) < workload.rate) {
      return fmt::format("{}, but no number of them gets that much through {}.", needs, resource.name);
    }
  }
  if (workload.rate > sizing.throughput) return needs + ", which is more than there are.";
  return needs +
         (workload.rate > 0.8 * sizing.throughput ? ", which leaves little to spare for bursts." : ".");
}

std::string about_slowdown(Workload workload, const Sizing& sizing) {
  workload.workers = sizing.max;
  workload.task *= 2;
  for (Resource& resource : workload.resources) resource.held *= 2;
  const Sizing slower = size_pool(workload);
  if (workload.deadline && *workload.deadline <= workload.task) {
    return fmt::format("A task of {} misses the deadline even if it does not wait.", roughly(workload.task));
  }
  const std::string served = roughly(slower.throughput) + " a second";
  if (sizing.queue == 0) return served + ".";
  return fmt::format("{}, and the full queue takes {}s. Only {} of it would start in time.", served,
                     roughly(static_cast<double>(sizing.queue) / slower.throughput), slower.queue);
}

}  // namespace

Sizing size_pool(const Workload& workload) {
  check(workload);
  // A rate such as 2.2 is a hair more in binary, which must not cost a worker.
  const std::size_t for_rate = whole(std::ceil(workload.rate * in_seconds(workload.task) * (1 - 1e-12)));
  Resource scarcest{"the workers", workload.workers > 0 ? workload.workers : for_rate, workload.task};
  for (const Resource& resource : workload.resources) {
    if (per_second(resource) < per_second(scarcest)) scarcest = resource;
  }
  const double useful_workers = tasks_in(workload.task, scarcest);
  const Duration max_wait = time_to_wait(workload);
  return {.scarcest = scarcest,
          .throughput = per_second(scarcest),
          .useful_workers = useful_workers,
          .max = whole(std::ceil(useful_workers)),
          .max_wait = max_wait,
          .queue = whole(tasks_in(max_wait, scarcest)),
          .workers_for_rate = for_rate};
}

std::vector<SizingStep> explain_sizing(const Workload& workload) {
  const Sizing sizing = size_pool(workload);
  const std::string task = roughly(workload.task);
  const std::string throughput = roughly(sizing.throughput);
  const std::string wait = roughly(sizing.max_wait);

  std::vector<SizingStep> steps;
  if (workload.rate > 0) steps.push_back({"Load", about_rate(workload, sizing)});
  for (const Resource& resource : workload.resources) {
    steps.push_back({"Cap", fmt::format("{} × {} ÷ {} held: {} can keep {} busy.", resource.count, task,
                                        roughly(resource.held), resource.name,
                                        counted(tasks_in(workload.task, resource), "worker"))});
  }
  if (sizing.max < workload.workers) {
    steps.push_back(
        {"Workers", fmt::format("{} of the {} would only wait for {}.", workload.workers - sizing.max,
                                workload.workers, sizing.scarcest.name)});
  }
  steps.push_back(
      {"Throughput", fmt::format("{} ÷ {} = {} a second. This is an upper estimate.",
                                 counted(sizing.useful_workers, "useful worker"), task, throughput)});
  if (workload.deadline && sizing.max_wait != workload.max_wait) {
    steps.push_back({"Wait", fmt::format("A deadline of {} with a task of {} leaves {} to wait.",
                                         roughly(*workload.deadline), task, wait)});
  }
  steps.push_back({"Queue", fmt::format("{} a second × {} = {} at most.", throughput, wait, sizing.queue)});
  steps.push_back({"Twice as slow", about_slowdown(workload, sizing)});
  steps.push_back(
      {"Overload", fmt::format("No queue absorbs lasting overload: beyond {} a second, the rest is "
                               "turned away.",
                               throughput)});
  return steps;
}

}  // namespace spillway
