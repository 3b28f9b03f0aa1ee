// Blocking work spread over a bounded number of threads.
#pragma once

#include <cstddef>
#include <functional>

namespace slipway {

// Calls work(0) to work(count - 1), at most `limit` at once. After a failure no more are begun, and the first
// exception is thrown once those under way have ended.
void parallel_for(size_t count, const std::function<void(size_t)>& work, size_t limit = 32);

}  // namespace slipway
