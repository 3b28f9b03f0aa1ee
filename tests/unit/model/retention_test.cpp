#include "core/model/retention.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace slipway {
namespace {

using testing::ElementsAre;

BackupEntry backup_at(int day, int hour, const std::string& kind = backup_kind::kScheduled, int64_t era = 0) {
  const std::string time = fmt::format("202701{:02}T{:02}0000Z", day, hour);
  return {
      .file = fmt::format("{}-{}", day, hour), .size = 10, .cluster_id = "a", .era = era, .time = time, .kind = kind};
}

void add_and_prune(std::vector<BackupEntry>& all, const BackupEntry& newest, const Retention& retention) {
  all.push_back(newest);
  const std::set<std::string> surplus = surplus_backups(all, newest, retention);
  std::erase_if(all, [&](const BackupEntry& entry) { return surplus.contains(entry.file); });
}

Strings files_of(const std::vector<BackupEntry>& all) {
  Strings files;
  for (const BackupEntry& entry : all) files.push_back(entry.file);
  return files;
}

TEST(Retention, a_month_of_hourly_backups_leaves_a_day_of_them_and_a_week_of_daily_ones) {
  std::vector<BackupEntry> all;
  for (int hour = 24; hour <= 30 * 24 + 11; ++hour) add_and_prune(all, backup_at(hour / 24, hour % 24), {24});
  const Strings files = files_of(all);
  ASSERT_EQ(files.size(), 30U);
  EXPECT_THAT(Strings(files.begin(), files.begin() + 7),
              ElementsAre("23-23", "24-23", "25-23", "26-23", "27-23", "28-23", "29-12"));
}

TEST(Retention, the_budget_takes_the_oldest_scheduled_ones_of_any_era_and_never_the_newest) {
  std::vector<BackupEntry> all = {backup_at(1, 1, backup_kind::kManual), backup_at(1, 2), backup_at(1, 3),
                                  backup_at(1, 4, backup_kind::kScheduled, 1)};
  all[2].cluster_id = "another";
  add_and_prune(all, backup_at(1, 5, backup_kind::kScheduled, 1), {24, 40});
  EXPECT_THAT(files_of(all), ElementsAre("1-1", "1-2", "1-3", "1-4", "1-5"));
  add_and_prune(all, backup_at(1, 6, backup_kind::kScheduled, 1), {24, 30});
  EXPECT_THAT(files_of(all), ElementsAre("1-1", "1-3", "1-5", "1-6"));
  add_and_prune(all, backup_at(1, 7, backup_kind::kScheduled, 1), {24, 0});
  EXPECT_THAT(files_of(all), ElementsAre("1-1", "1-3", "1-7"));
}

TEST(Retention, workers_hold_backups_only_beside_a_lone_controller) {
  std::vector<RosterEntry> roster = {
      {.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}, {.name = "e", .role = Role::controller}};
  const auto holders = [&] {
    std::string names;
    for (const RosterEntry& node : backup_holders(roster)) names += node.name;
    return names;
  };
  EXPECT_EQ(holders(), "eabc");
  roster[1].role = Role::controller;
  EXPECT_EQ(holders(), "be");
}

}  // namespace
}  // namespace slipway
