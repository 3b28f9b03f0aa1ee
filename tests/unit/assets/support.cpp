#include "assets/support.h"

#include "adapters/assets/tar.h"
#include "adapters/os/process.h"
#include "adapters/os/socket.h"

namespace slipway::assets {

WebServer::WebServer(std::optional<http::TlsContext> tls)
    : tls_(std::move(tls)), listener_(os::listen_tcp({IpAddress::loopback(), 0})) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (os::wait_readable({listener_.get()}, Deadline(5min, stop))) {
      try {
        if (os::Fd connection = os::accept_connection(listener_)) answer(std::move(connection));
      } catch (const Error&) {
        // The client gave up, as some tests want it to.
      }
    }
  });
}

void WebServer::answer(os::Fd connection) {
  http::Stream stream(std::move(connection));
  if (tls_) stream.start_server_tls(*tls_, 10s);
  std::string head;
  while (!contains(head, "\r\n\r\n")) {
    if (!stream.read_into(head, 10s)) return;
  }
  std::scoped_lock lock(mutex_);
  requests_.push_back(head);
  Strings& replies = replies_[words(head).at(1)];
  stream.write(replies.empty() ? response(404) : replies.front(), 10s);
  if (replies.size() > 1) replies.erase(replies.begin());
}

std::string WebServer::url(const std::string& target, const std::string& user) const {
  return fmt::format("{}://{}127.0.0.1:{}{}", tls_ ? "https" : "http", user.empty() ? "" : user + "@",
                     os::local_port(listener_), target);
}

void WebServer::reply(const std::string& target, const Strings& replies) {
  std::scoped_lock lock(mutex_);
  replies_[target] = replies;
}

Strings WebServer::requests() const {
  std::scoped_lock lock(mutex_);
  return requests_;
}

std::string WebServer::response(int status, const std::string& body, const std::string& location) {
  return fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                     location.empty() ? "" : "Location: " + location + "\r\n", body);
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), previous_(os::environment(name)) {
  ::setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { previous_.empty() ? ::unsetenv(name_) : ::setenv(name_, previous_.c_str(), 1); }

AssetSet AssetsTest::run_resolve() {
  warnings_.clear();
  Cache cache(folder_.path() / "cache");
  return resolve(spec_, choose_source(spec_), cache, {.warning = [&](auto line) { warnings_.emplace_back(line); }});
}

void AssetsTest::run_restore(const AssetSet& recorded) {
  warnings_.clear();
  Cache cache(folder_.path() / "cache");
  restore(spec_, recorded, cache, {.warning = [&](auto line) { warnings_.emplace_back(line); }});
}

std::string fake_program(const std::string& name, const std::string& version) {
  return fmt::format("#!/bin/sh\necho {} {}\n", name, version);
}

std::string tar_of(const StringMap& files) {
  std::string tar;
  TarWriter writer([&](std::string_view bytes) { tar += bytes; });
  for (const auto& [path, content] : files) writer.add(path, content);
  writer.finish();
  return tar;
}

StringMap files_in(const os::Path& tar) {
  StringMap files;
  TarReader reader(tar);
  while (const auto member = reader.next()) {
    std::string& content = files[member->path] = member->target;
    reader.read([&](std::string_view bytes) { content += bytes; });
  }
  return files;
}

std::string compressed(const std::string& program, const std::string& bytes) {
  return os::run_checked({.argv = {program, "-c"}}, 30s, bytes);
}

std::string failure(ErrorKind kind, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return fmt::format("{}\nnext: {}", error.what(), error.next_step());
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace slipway::assets
