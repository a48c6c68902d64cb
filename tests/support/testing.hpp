#pragma once

#include <gmock/gmock.h>

#include <chrono>

#include "support/client.hpp"
#include "support/eventually.hpp"

// What every test of a server uses, whether it embeds one or runs the program.
namespace spillway::test {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

}  // namespace spillway::test
