// A bucket whose requests and replies are lost, late or wrong.
#include "adapters/store/layout.h"
#include "adapters/store/move.h"
#include "adapters/store/s3/bucket.h"
#include "base/parallel.h"
#include "store/proxy.h"
#include "store/support.h"

namespace slipway::store {
namespace {

using testing::HasSubstr;

bool writes_head(const std::string& request) { return request.starts_with("PUT") && contains(request, "/head.json "); }

class Faults : public testing::Test {
 protected:
  Strings journal() const { return split(trim(open_objects(direct, "demo")->read(kJournal).value()), '\n'); }

  const TestStore place{Kind::bucket};
  const Location& direct = place.location;
  std::atomic<int> count = 0;
  std::string held;
  FaultyProxy proxy{*direct.bucket()};
  const Location faulty{proxy.address()};
  // Long enough that no renewal comes in the middle of a test.
  const Duration lease = 1h;
  Cluster cluster = record_at(1);
};

TEST_F(Faults, passing_failures_are_retried) {
  const Strings failures = {s3_error(503, "SlowDown"), "", s3_error(409, "ConditionalRequestConflict"),
                            reply(502, "<html>"), reply(200, "cut short").substr(0, 64)};
  proxy.handle([&](const std::string& request) {
    const int number = count++;
    return number % 4 == 0 ? failures.at(number / 4 % failures.size()) : proxy.forward(request);
  });
  fill(faulty);
  EXPECT_GT(count, 20);
  EXPECT_EQ(ClusterStore(direct, "demo").keys()->encryption_key.reveal(), "ca-key");
  EXPECT_EQ(journal().size(), 1U);
}

TEST_F(Faults, a_conditional_write_whose_reply_is_lost_takes_effect_once) {
  proxy.handle([&](const std::string& request) {
    const std::string answer = proxy.forward(request);
    return writes_head(request) && answer.starts_with("HTTP/1.1 200") ? (++count, "") : answer;
  });
  {
    ClusterStore store(faulty, "demo", lease);
    store.lock("apply");
    store.save(cluster);
    store.journal("begin", "a", "b");
    EXPECT_EQ(store.fence().epoch, 1);
  }
  EXPECT_EQ(count, 4);
  EXPECT_EQ(journal().size(), 1U);
  EXPECT_FALSE(ClusterStore(direct, "demo").lock_holder());
}

TEST_F(Faults, a_write_that_was_given_up_on_and_lands_later_costs_neither_the_lock_nor_a_file) {
  ClusterStore store(faulty, "demo", lease);
  store.lock("apply");
  proxy.handle([&](const std::string& request) {
    return writes_head(request) ? (held = request, s3_error(400, "BadRequest")) : proxy.forward(request);
  });
  EXPECT_THROW(store.save(keys_of("late")), Error);
  proxy.handle({});
  ASSERT_THAT(proxy.forward(held), HasSubstr("200 OK"));
  store.save(cluster);
  EXPECT_EQ(ClusterStore(direct, "demo").keys()->encryption_key.reveal(), "late");
}

TEST_F(Faults, a_write_that_is_under_way_when_the_lock_is_taken_changes_nothing) {
  ClusterStore first(faulty, "demo", lease);
  ClusterStore second(direct, "demo", 1200ms);
  first.lock("apply");
  first.save(cluster);
  proxy.handle([&](const std::string& request) {
    if (writes_head(request) && count++ == 0) second.lock("unlock", Takeover::always);
    return proxy.forward(request);
  });
  cluster = record_at(2);
  EXPECT_THAT([&] { first.save(cluster); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_EQ(ClusterStore(direct, "demo").cluster()->revision, 1);
}

TEST_F(Faults, whoever_is_overtaken_between_reading_the_lock_and_taking_it_is_refused) {
  // The first round is for a lock that has never been held.
  for (int round = 1; round <= 2; ++round) {
    ClusterStore quick(direct, "demo");
    proxy.handle([&](const std::string& request) {
      if (writes_head(request)) quick.lock("destroy");
      return proxy.forward(request);
    });
    EXPECT_THAT([&] { ClusterStore(faulty, "demo").lock("apply"); }, Fails(ErrorKind::locked, "`slipway destroy`"));
    EXPECT_NO_THROW(quick.journal("begin", "a", "b"));
    EXPECT_EQ(quick.fence().epoch, round);
  }
}

TEST_F(Faults, reads_that_lag_behind_a_lost_reply_cost_no_file) {
  ClusterStore store(faulty, "demo", lease);
  store.lock("apply");
  const s3::Object old = s3::Bucket(*direct.bucket()).get("clusters/demo/head.json").value();
  proxy.handle([&, old](const std::string& request) {
    const std::string answer = proxy.forward(request);
    const int number = contains(request, "/head.json ") ? ++count : 0;
    return number == 1 ? "" : number == 3 ? reply(200, old.content, "ETag: " + old.etag + "\r\n") : answer;
  });
  store.save(keys_of("ca-key"));
  EXPECT_EQ(count, 6);
  EXPECT_EQ(ClusterStore(direct, "demo").keys()->encryption_key.reveal(), "ca-key");
}

TEST_F(Faults, the_fence_costs_no_request_and_a_journal_line_one) {
  ClusterStore store(faulty, "demo", lease);
  store.lock("apply");
  proxy.handle([&](const std::string& request) { return ++count, proxy.forward(request); });
  parallel_for(500, [&](size_t) { store.fence(); });
  EXPECT_EQ(count, 0);
  store.journal("begin", "a", "b");
  EXPECT_EQ(count, 1);
}

TEST_F(Faults, a_server_that_ignores_either_condition_is_refused_before_the_cluster_is_touched) {
  for (const char* condition : {"if-none-match:", "if-match:"}) {
    proxy.handle([&, condition](const std::string& request) {
      count += writes_head(request) ? 1 : 0;
      return contains(request, condition) ? reply(200, "", "ETag: \"1\"\r\n") : proxy.forward(request);
    });
    EXPECT_THAT([&] { fill(faulty); }, Fails(ErrorKind::invalid, "does not honour conditional writes")) << condition;
  }
  EXPECT_EQ(count, 0);
}

TEST_F(Faults, a_lease_is_judged_by_the_servers_clock) {
  ClusterStore holder(direct, "demo");
  holder.lock("apply");
  proxy.handle([&](const std::string& request) {
    std::string answer = proxy.forward(request);
    return answer.replace(answer.find("Date: "), 35, "Date: Fri, 01 Jan 2100 00:00:00 GMT");
  });
  EXPECT_TRUE(ClusterStore(direct, "demo").lock_holder());
  EXPECT_FALSE(ClusterStore(faulty, "demo").lock_holder());
}

TEST_F(Faults, an_answer_that_is_not_from_s3_is_never_an_absent_cluster) {
  for (const int status : {200, 404}) {
    proxy.handle([status](const std::string&) { return reply(status, "<html>Welcome</html>"); });
    EXPECT_THAT([&] { ClusterStore(faulty, "demo").cluster(); }, Fails(ErrorKind::failed, "answered HTTP"));
    EXPECT_THAT([&] { cluster_names(faulty); }, Fails(ErrorKind::failed, "answered HTTP"));
  }
}

TEST_F(Faults, a_copy_that_reads_back_wrong_leaves_the_source_in_use) {
  const TestStore source(Kind::folder);
  fill(source.location);
  proxy.handle([&](const std::string& request) {
    std::string answer = proxy.forward(request);
    return contains(answer, "ca-key") ? answer.replace(answer.find("ca-key"), 2, "xx") : answer;
  });
  EXPECT_THAT([&] { move_cluster("demo", source.location, faulty); }, Fails(ErrorKind::failed, "does not read back"));
  EXPECT_EQ(cluster_names(source.location), Strings{"demo"});
  EXPECT_EQ(cluster_names(direct), Strings{});
}

TEST_F(Faults, encrypting_removes_plain_copies_that_failed_deletions_left) {
  proxy.handle([&](const std::string& request) {
    return request.starts_with("DELETE") ? s3_error(403, "AccessDenied") : proxy.forward(request);
  });
  fill(faulty);
  ClusterStore store(faulty, "demo", lease);
  store.lock("state encrypt");
  EXPECT_THAT([&] { store.encrypt(quick_key("a passphrase")); }, Fails(ErrorKind::denied, "may not delete"));
  EXPECT_THAT(place.raw_bytes(), HasSubstr("ca-key"));
  proxy.handle({});
  store.encrypt(quick_key("a passphrase"));
  EXPECT_THAT(place.raw_bytes(), testing::Not(HasSubstr("ca-key")));
}

TEST_F(Faults, a_listing_goes_through_every_page) {
  s3::Bucket bucket(proxy.address());
  const Strings names = words("a b c d e f g");
  Strings keys;
  for (const std::string& name : names) bucket.put("clusters/" + keys.emplace_back(name + "/x&y'z +.json@1"), "");
  bucket.page_size = 2;
  proxy.handle([&](const std::string& request) { return ++count == 2 ? "" : proxy.forward(request); });
  EXPECT_EQ(bucket.keys("clusters/"), keys);
  EXPECT_GE(count, 5);
  EXPECT_EQ(bucket.folders("clusters/"), names);
}

}  // namespace
}  // namespace slipway::store
