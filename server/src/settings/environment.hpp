#pragma once

#include <span>

#include <spillway/setting.hpp>

// Settings as SPILLWAY_ variables. Both throw std::invalid_argument, and are for a process with one thread.
namespace spillway::detail {

// Refuses a variable that was surely meant for one of these settings, but is misspelt. Others pass, since
// Kubernetes and scripts use the same prefix.
void refuse_misspelt_variables(std::span<const Setting> settings);

void assign_from_environment(const Setting& setting);

}  // namespace spillway::detail
