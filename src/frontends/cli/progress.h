// Progress on stderr: a live line for each node on a terminal, and a plain line for each change in a pipe.
#pragma once

#include <mutex>
#include <thread>

#include "engine/ports/world.h"

namespace slipway::cli {

class ProgressView : public ports::Progress {
 public:
  ProgressView();

  void update(const std::string& subject, const std::string& activity) override;
  void warn(const std::string& warning) override;
  void relay(const std::string& subject, const std::string& output) override;
  // Leaves the lines as they stand, so that other text can follow.
  void finish();
  Duration elapsed() const { return since(began_); }

 private:
  struct Row {
    std::string subject;
    std::string activity;
    Duration changed;
  };
  std::string erase_block();
  void redraw();

  const bool live_;
  SteadyClock::time_point began_ = SteadyClock::now();
  std::mutex mutex_;
  std::vector<Row> rows_;
  size_t lines_drawn_ = 0;
  std::jthread ticker_;
};

std::string seconds(Duration duration);

}  // namespace slipway::cli
