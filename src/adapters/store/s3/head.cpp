#include "adapters/store/s3/head.h"

#include "adapters/store/claim.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::store::s3 {
namespace {

constexpr int kMostConflicts = 20;
constexpr std::string_view kFileField = "file:";
constexpr std::string_view kClaimField = "lock:";

std::string encode_head(const Head& head) {
  StringMap fields = {{"epoch", std::to_string(head.fence.epoch)},
                      {"token", head.fence.token},
                      {"journal", head.journal_tail},
                      {"write", head.write_id}};
  for (const auto& [name, value] : head.claim) fields[std::string(kClaimField) + name] = value;
  for (const auto& [file, versions] : head.files) fields[std::string(kFileField) + file] = join(versions, " ");
  return encode_stored(fields);
}

// A move makes it a path on this host.
bool is_safe_name(const std::string& file) {
  const Strings parts = split(file, '/');
  return !file.empty() && !is_one_of("", parts) && !is_one_of(".", parts) && !is_one_of("..", parts) &&
         parts.front() != "locks" && !contains(file, std::string_view("\0", 1));
}

Head decode_head(const Object& object, const std::string& where) {
  auto fields = decode_stored<StringMap>(object.content, where);
  Head head{.fence = {parse_integer(fields["epoch"]).value_or(0), fields["token"]},
            .journal_tail = fields["journal"],
            .write_id = fields["write"],
            .etag = object.etag};
  bool sound = head.fence.epoch > 0;
  for (const auto& [name, value] : fields) {
    if (name.starts_with(kClaimField)) head.claim[name.substr(kClaimField.size())] = value;
    if (!name.starts_with(kFileField)) continue;
    head.files[name.substr(kFileField.size())] = words(value);
    sound = sound && is_safe_name(name.substr(kFileField.size()));
  }
  if (!sound) throw Error(ErrorKind::failed, "{} is damaged", where).next("put back an earlier version of it");
  return head;
}

}  // namespace

Strings objects_in(Bucket& bucket, const std::string& folder) {
  Strings keys = bucket.keys(folder);
  // Those would be of another store, whose prefix lies inside this one.
  std::erase_if(keys, [](const std::string& key) { return contains("/" + key, "/clusters/"); });
  return keys;
}

Head read_head(Bucket& bucket, const std::string& folder) {
  const std::string key = folder + kHead;
  auto object = bucket.get(key);
  if (!object && objects_in(bucket, folder).empty()) return {};
  // It may have been made in between.
  if (!object) object = bucket.get(key);
  if (object) return decode_head(*object, bucket.where(key));
  throw Error(ErrorKind::failed, "{} is missing, though there are other objects beside it", bucket.where(key))
      .next("put back its last version; if they were copied from a folder, delete them and use `slipway state move`");
}

HeadLock::HeadLock(Bucket& bucket, std::string folder, std::string holder, Takeover takeover, Duration lease)
    : bucket_(bucket),
      folder_(std::move(folder)),
      holder_(std::move(holder)),
      token_(to_hex(random_bytes(8))),
      lease_(lease),
      head_(read_head(bucket_, folder_)) {
  std::optional<std::string> other;
  for (int attempt = 0; head_.fence.token != token_; ++attempt) {
    other = live_holder(head_.claim, bucket_.now());
    if ((other && takeover == Takeover::if_abandoned) || attempt == kMostConflicts) throw_locked_by(other);
    if (attempt == 0) bucket_.check_conditional_writes();
    Head next = head_;
    next.fence = {head_.fence.epoch + 1, token_};
    try_write(std::move(next), lease_);
  }

  renewer_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_for(trust() / 3, stop)) {
      try {
        renew_if_older_than(trust() / 3);
      } catch (const Error&) {
        // The holder learns of it at its next write or call.
      }
    }
  });
  // A holder that is cut off can write nothing from now on, but its fence() may pass for this much longer.
  if (other) sleep_for(trust());
}

HeadLock::~HeadLock() {
  renewer_ = {};
  try {
    const std::scoped_lock lock(writing_);
    commit([](Head&) {}, 0s);
  } catch (const Error&) {
    // It has been lost, or else it will run out.
  }
}

// Either way, head_ is then what the bucket has.
bool HeadLock::try_write(Head next, Duration lease) {
  const WallClock::time_point began = WallClock::now();
  const std::string write_id = to_hex(random_bytes(8));
  next.write_id = write_id;
  next.claim = make_claim(holder_, bucket_.now(), lease);
  if (auto etag = bucket_.put_if(folder_ + kHead, encode_head(next), next.etag)) {
    next.etag = std::move(*etag);
  } else {
    next = read_head(bucket_, folder_);
  }
  const std::scoped_lock lock(mutex_);
  head_ = std::move(next);
  if (head_.write_id == write_id) confirmed_ = began;
  return head_.write_id == write_id;
}

// A conflict that leaves the lock with this holder is with an earlier write of its own, given up on but not lost.
void HeadLock::commit(const std::function<void(Head&)>& edit, Duration lease) {
  for (int attempt = 0; attempt < kMostConflicts; ++attempt) {
    Head next = head();
    if (next.fence.token != token_) throw_lost_to(live_holder(next.claim, bucket_.now()));
    edit(next);
    if (try_write(std::move(next), lease)) return;
  }
  throw Error(ErrorKind::failed, "the server refuses to replace {}, even at the ETag that it gives for it",
              bucket_.where(folder_ + kHead))
      .next("check that no cache or proxy stands before it");
}

void HeadLock::change(const std::function<void(Head&)>& edit) {
  const std::scoped_lock lock(writing_);
  commit(edit, lease_);
}

Head HeadLock::head() const {
  const std::scoped_lock lock(mutex_);
  return head_;
}

// By the wall clock, which goes on while a laptop sleeps.
bool HeadLock::is_confirmed_within(Duration age) const {
  const std::scoped_lock lock(mutex_);
  const WallClock::time_point now = WallClock::now();
  return head_.fence.token == token_ && now >= confirmed_ && now - confirmed_ < age;
}

void HeadLock::renew_if_older_than(Duration age) {
  if (is_confirmed_within(age)) return;
  const std::scoped_lock lock(writing_);
  if (!is_confirmed_within(age)) commit([](Head&) {}, lease_);
}

Fence HeadLock::fence() {
  renew_if_older_than(trust());
  const std::scoped_lock lock(mutex_);
  if (head_.fence.token != token_) throw_lost_to(live_holder(head_.claim, bucket_.now()));
  return head_.fence;
}

}  // namespace slipway::store::s3
