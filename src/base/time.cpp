#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "base/text.h"

namespace slipway {
namespace {

struct Unit {
  std::string_view name;
  Duration size;
};
constexpr std::array<Unit, 5> kUnits{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration kLongest = 24h * 365 * 100;

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Duration total{0};
  while (!text.empty()) {
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const size_t end = std::min(text.find_first_of("0123456789", digits), text.size());
    const auto count = parse_integer(text.substr(0, digits));
    const auto* unit = std::ranges::find(kUnits, text.substr(digits, end - digits), &Unit::name);
    if (!count || unit == kUnits.end() || *count > (kLongest - total) / unit->size) return std::nullopt;
    total += *count * unit->size;
    text.remove_prefix(end);
  }
  return total;
}

std::string format_duration(Duration duration) {
  std::string text;
  for (const Unit& unit : kUnits) {
    if (unit.name == "d" || duration < unit.size) continue;
    text += fmt::format("{}{}", duration / unit.size, unit.name);
    duration %= unit.size;
  }
  return text.empty() ? "0s" : text;
}

std::string format_timestamp(WallClock::time_point time) {
  const std::time_t seconds = WallClock::to_time_t(time);
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch() % 1s);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec, micros.count());
}

std::optional<WallClock::time_point> parse_timestamp(const std::string& text) {
  std::tm utc{};
  if (::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &utc) == nullptr) return std::nullopt;
  return WallClock::from_time_t(::timegm(&utc));
}

std::string short_timestamp(WallClock::time_point time) { return format_timestamp(time).substr(0, 19) + "Z"; }

std::string compact_timestamp(WallClock::time_point time) {
  std::string text = short_timestamp(time);
  std::erase_if(text, [](char c) { return c == ':' || c == '-'; });
  return text;
}

Duration Deadline::remaining() const { return std::max(0ms, std::chrono::ceil<Duration>(end_ - SteadyClock::now())); }

bool sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

Duration Backoff::next() {
  if (!first_) first_ = SteadyClock::now();
  return std::clamp<Duration>(since(*first_) / 40, 20ms, longest_);
}

}  // namespace slipway
