#pragma once

#include <cstddef>

#include <spillway/outcome.hpp>
#include <spillway/response.hpp>

// The server's own errors. A 503 among them always means that the handler never ran.
namespace spillway::detail {

Problem out_of_memory();
Problem too_slow_for_memory();
Problem body_too_large(std::size_t limit);

// For a request that was dropped, or told to stop. These are made once, so that refusing is cheap.
const Response& reply_for(const Verdict& verdict);
const Response& not_found_reply();
const Response& not_ready_reply();
const Response& handler_failed_reply();
const Response& outcome_unknown_reply();

}  // namespace spillway::detail
