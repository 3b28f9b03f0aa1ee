// Durations, timestamps, deadlines and the adaptive poll that every wait uses.
#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace slipway {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;
using SteadyClock = std::chrono::steady_clock;
using WallClock = std::chrono::system_clock;

// Reads whole numbers with units, largest first or not: "500ms", "1h30m", "7d".
std::optional<Duration> parse_duration(std::string_view text);
// The inverse, in hours and below, as Go reads it too.
std::string format_duration(Duration duration);
// RFC 3339 in UTC with microseconds, which is also Kubernetes' MicroTime.
std::string format_timestamp(WallClock::time_point time);
// Reads that form to the second.
std::optional<WallClock::time_point> parse_timestamp(const std::string& text);
// RFC 3339 in UTC, to the second.
std::string short_timestamp(WallClock::time_point time);

// To the second, for a file's name: "20261225T170000Z".
std::string compact_timestamp(WallClock::time_point time);
inline int64_t unix_time() { return WallClock::to_time_t(WallClock::now()); }

inline Duration since(SteadyClock::time_point start) {
  return std::chrono::duration_cast<Duration>(SteadyClock::now() - start);
}

// When a blocking call must give up: at a time, or earlier if a stop is requested.
class Deadline {
 public:
  template <typename Rep, typename Period>
  Deadline(std::chrono::duration<Rep, Period> limit, std::stop_token stop = {})
      : end_(SteadyClock::now() + limit), stop_(std::move(stop)) {}

  Duration remaining() const;
  bool passed() const { return stop_.stop_requested() || SteadyClock::now() >= end_; }
  const std::stop_token& stop() const { return stop_; }

 private:
  SteadyClock::time_point end_;
  std::stop_token stop_;
};

// Sleeps, and returns false as soon as a stop is requested.
bool sleep_for(Duration duration, const std::stop_token& stop = {});

// Paces retries by how long they have gone on, so that a wait overshoots by a few percent at most, and a long outage
// costs little.
class Backoff {
 public:
  explicit Backoff(Duration longest = 2s) : longest_(longest) {}
  Duration next();
  void reset() { first_.reset(); }

 private:
  Duration longest_;
  std::optional<SteadyClock::time_point> first_;
};

// Polls until `done` returns true. Returns false if the deadline passes first.
template <typename Condition>
bool poll_until(const Deadline& deadline, Condition&& done) {
  Backoff backoff;
  while (!done()) {
    if (deadline.passed() || !sleep_for(std::min(backoff.next(), deadline.remaining()), deadline.stop())) return false;
  }
  return true;
}

}  // namespace slipway
