// The one exception type: a kind, a message with its trail of context, and what to do next.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace slipway {

enum class ErrorKind {
  failed,           // something went wrong that no other kind describes
  invalid,          // bad input, or a refused change
  conflict,         // the thing is not in the state that the request assumed
  locked,           // another writer holds the cluster
  unavailable,      // the other side cannot be reached or is not ready; the request had no effect
  denied,           // not allowed
  cancelled,        // a stop was requested
  outcome_unknown,  // the request may have taken effect: observe before retrying
};

// Why, where a caller acts on that. No caller reads Slipway's own messages.
enum class Cause {
  other,
  unknown_ca,      // one side of a TLS connection does not know the CA of the other
  not_found,       // the Kubernetes API has no such object or kind
  invalid_object,  // it has refused an object's fields
  no_cluster,      // the store has none of that name
  not_an_archive,
  program_busy,  // a program cannot be run while it is open for writing
  connection_refused,
  no_backup,      // no controller could make one
  no_such_route,  // the agent is of an earlier release
};

class Error : public std::exception {
 public:
  template <typename... Args>
  Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : kind_(kind), message_(fmt::format(format, std::forward<Args>(args)...)) {}

  // Suggests the next step: `throw Error(...).next("run ...")`.
  Error&& next(std::string step) && {
    next_ = std::move(step);
    return std::move(*this);
  }
  Error&& because(Cause cause) && {
    cause_ = cause;
    return std::move(*this);
  }
  // Records which nodes failed, where the message names them already.
  Error&& about(std::vector<std::string> nodes) && {
    nodes_ = std::move(nodes);
    return std::move(*this);
  }
  void add_context(std::string_view context) { message_ = fmt::format("{}: {}", context, message_); }
  void add_node(const std::string& node) {
    add_context(node);
    nodes_.push_back(node);
  }

  ErrorKind kind() const { return kind_; }
  Cause cause() const { return cause_; }
  const std::vector<std::string>& nodes() const { return nodes_; }
  const std::string& next_step() const { return next_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorKind kind_;
  Cause cause_ = Cause::other;
  std::string message_;
  std::string next_;
  std::vector<std::string> nodes_;
};

// Runs `action`, and puts `context` before the message of any Error that it throws.
template <typename Action>
decltype(auto) with_context(std::string_view context, Action&& action) {
  try {
    return action();
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

// The same for work on one node, which the Error then records.
template <typename Action>
decltype(auto) on_node(const std::string& node, Action&& action) {
  try {
    return action();
  } catch (Error& error) {
    error.add_node(node);
    throw;
  }
}

// Throws "cannot ACTION SUBJECT: REASON" for the current errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject = {});

// Returns a system call's result, or throws for its errno when it is negative.
template <typename Result>
Result checked(Result result, std::string_view action, std::string_view subject = {}) {
  if (result < 0) throw_errno(action, subject);
  return result;
}

}  // namespace slipway
