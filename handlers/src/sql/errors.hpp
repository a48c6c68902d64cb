#pragma once

#include <stdexcept>

// What can go wrong with either database. After each of these but OutcomeUnknown, nothing was written.
namespace spillway::sql {

// The database is away, or cannot do the work just now.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The same, but it never said how the statement ended.
class Unanswered : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

// A commit went unanswered, and so may or may not have happened.
class OutcomeUnknown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A time limit of the database's own ran out.
class TimedOut : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Its disk takes no more.
class StorageFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spillway::sql
