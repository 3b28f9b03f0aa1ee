// The part of Bucket that is for objects too large to hold in memory.
#include "adapters/store/s3/bucket.h"
#include "adapters/store/s3/replies.h"
#include "base/error.h"

namespace slipway::store::s3 {
namespace {

// The least that S3 takes for a part. It takes 10,000 of them.
constexpr off_t kPart = off_t{5} << 20;

}  // namespace

void Bucket::upload(const std::string& key, const os::Path& file, const std::stop_token& stop) {
  const off_t size = os::size_of(file);
  if (size <= kPart) return put(key, os::read_file(file));
  const std::string action = "write " + where(key);
  const auto ask = [&](const std::string& method, StringMap query, std::string body) {
    Call call = call_for(method, key);
    call.query = std::move(query);
    call.body = std::move(body);
    http::Response response = send(call, action);
    // The last call can fail after it has said 200.
    if (!response.ok() || contains(response.body, "<Error>")) throw refusal(response, action, address_, credentials_);
    return response;
  };
  const std::string id = element(ask("POST", {{"uploads", ""}}, "").body, "UploadId");
  try {
    std::string parts;
    for (off_t offset = 0; offset < size; offset += kPart) {
      if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "stopped");
      const std::string number = std::to_string(offset / kPart + 1);
      const http::Response reply =
          ask("PUT", {{"partNumber", number}, {"uploadId", id}}, os::read_range(file, offset, kPart));
      parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, header(reply, "etag"));
    }
    ask("POST", {{"uploadId", id}}, "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>");
  } catch (const Error&) {
    try {
      ask("DELETE", {{"uploadId", id}}, "");
    } catch (const Error&) {
      // Its parts only take room, and the first failure says more.
    }
    throw;
  }
}

void Bucket::download(const std::string& key, const http::BodySink& sink) {
  const std::string action = "read " + where(key);
  const auto all = sizes(key);
  if (!all.contains(key)) throw Error(ErrorKind::invalid, "there is no {}", where(key));
  const int64_t size = all.at(key);
  for (int64_t offset = 0; offset < size; offset += kPart) {
    const int64_t length = std::min<int64_t>(kPart, size - offset);
    Call call = call_for("GET", key);
    call.headers["range"] = fmt::format("bytes={}-{}", offset, offset + length - 1);
    const http::Response response = send(call, action);
    if (!response.ok() || std::ssize(response.body) != length) throw refusal(response, action, address_, credentials_);
    sink(response.body);
  }
}

std::map<std::string, int64_t> Bucket::sizes(const std::string& prefix) {
  std::map<std::string, int64_t> found;
  each_page(prefix, false, [&](const std::string& page) {
    const Strings keys = elements(page, "Key");
    const Strings bytes = elements(page, "Size");
    for (size_t i = 0; i < std::min(keys.size(), bytes.size()); ++i) {
      if (keys[i].starts_with(address_.prefix))
        found[keys[i].substr(address_.prefix.size())] = parse_integer(bytes[i]).value_or(0);
    }
  });
  return found;
}

}  // namespace slipway::store::s3
