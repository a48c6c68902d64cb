#include <cmath>
#include <iomanip>
#include <iostream>
#include <set>
#include <stdexcept>

#include <spillway/configure.hpp>
#include <spillway/from_text.hpp>
#include <spillway/json.hpp>
#include <spillway/sizing.hpp>

#include "commands.hpp"

namespace spillway::cli {
namespace {

constexpr std::size_t most = 1'000'000;

// A resource's flags. Zero is not given.
struct Use {
  std::size_t count = 0;
  Duration held{};
};

struct Question {
  Workload workload{};
  Use database{};
  bool wants_json = false;
};

Setting rate_setting(double& rate) {
  const auto assign = [&rate](std::string_view text) {
    rate = FromText<double>::parse(text).value_or(0);
    if (rate <= 0 || rate > 1e9) throw std::invalid_argument("must be a number above 0, up to a billion");
  };
  return {.name = "rate",
          .help = "Requests a second: says how many workers that needs",
          .placeholder = "N",
          .assign = assign};
}

void refuse_if(bool is_wrong, const std::string& complaint) {
  if (is_wrong) throw std::invalid_argument(complaint);
}

Question read_question(Arguments arguments) {
  Question question;
  Workload& workload = question.workload;
  Duration max_wait{};
  Duration deadline{};
  Use cpu;
  Program program{
      .name = "spillway size",
      .description = "Works out what a pool can serve, and the queue that suits it.",
      .settings = {
          setting("workers", workload.workers, "Workers; left out, as many as --rate needs", 1, most),
          setting("task", workload.task, "How long a handler runs, when it waits for no connection or core"),
          setting("max-wait", max_wait, "Longest wait for a worker; by default, that of spillway serve"),
          setting("deadline", deadline, "In its place: for waiting and running together"),
          setting("db-connections", question.database.count, "Connections that the tasks share", 1, most),
          setting("db-hold", question.database.held, "How long a task holds one; by default, throughout"),
          setting("cores", cpu.count, "Cores that the tasks share", 1, most),
          setting("cpu", cpu.held, "How long a task computes; by default, throughout"),
          rate_setting(workload.rate), setting("json", question.wants_json, "Print the figures as JSON")}};
  for (Setting& flag : program.settings) {
    flag.group = "Options";
    flag.show = [] { return ""; };  // zero is no default to announce
  }
  const std::set<std::string> given =
      read_flags(static_cast<int>(arguments.size()), arguments.data(), program);

  refuse_if(workload.task == Duration::zero(), "--task is needed, and must be above 0: such as --task 200ms");
  refuse_if(!given.contains("workers") && !given.contains("rate"), "--workers or --rate is needed");
  if (given.contains("deadline")) {
    refuse_if(given.contains("max-wait"), "give --max-wait or --deadline, not both");
    refuse_if(deadline <= workload.task, "--deadline must be longer than --task");
    workload.deadline = deadline;
  } else {
    workload.max_wait = given.contains("max-wait") ? max_wait : server_pool_defaults.queue_timeout;
  }

  const auto add = [&](const char* name, Use use, const std::string& count_flag,
                       const std::string& held_flag) {
    if (!given.contains(held_flag)) use.held = workload.task;
    refuse_if(given.contains(held_flag) && use.count == 0, "--" + held_flag + " needs --" + count_flag);
    refuse_if(use.held == Duration::zero() || use.held > workload.task,
              "--" + held_flag + " must be above 0, and no longer than --task");
    if (use.count > 0) workload.resources.push_back({name, use.count, use.held});
  };
  add("the database", question.database, "db-connections", "db-hold");
  add("the CPU", cpu, "cores", "cpu");
  return question;
}

Json as_json(const Workload& workload, const Sizing& sizing) {
  const auto plain = [](double number) {  // 50, not 50.0
    return number == std::floor(number) ? Json(static_cast<std::uint64_t>(number)) : Json(number);
  };
  Json figures{{"throughput_per_s", plain(sizing.throughput)},
               {"max_wait_s", plain(in_seconds(sizing.max_wait))},
               {"queue", sizing.queue},
               {"useful_workers", plain(sizing.useful_workers)}};
  if (workload.rate > 0) figures["workers_needed"] = sizing.workers_for_rate;
  return figures;
}

void print_flags(const Question& question, const Sizing& sizing) {
  const Workload& workload = question.workload;
  std::cout << "spillway serve --max " << sizing.max << " --queue " << sizing.queue;
  if (sizing.queue > 0) std::cout << " --queue-timeout " << show_duration(sizing.max_wait);
  const Duration with_slow_task = sizing.max_wait + 2 * workload.task;
  if (workload.deadline || with_slow_task > server_pool_defaults.request_timeout) {
    std::cout << " --request-timeout " << show_duration(workload.deadline.value_or(with_slow_task));
  }
  if (question.database.count > 0) std::cout << " --db-connections " << question.database.count;
  std::cout << '\n';
}

}  // namespace

void size(Arguments arguments) {
  const Question question = read_question(arguments);
  const Sizing sizing = size_pool(question.workload);
  if (question.wants_json) {
    std::cout << to_text(as_json(question.workload, sizing)) << '\n';
    return;
  }
  for (const SizingStep& step : explain_sizing(question.workload)) {
    std::cout << std::left << std::setw(15) << step.topic << step.text << '\n';
  }
  std::cout << '\n';
  print_flags(question, sizing);
}

}  // namespace spillway::cli
