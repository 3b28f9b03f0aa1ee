// A static program's start-up code registers its unwind tables, and libgcc then reads and sorts all of them at the
// first exception: 2 MB that an agent would keep resident. Without that, it searches the index that the linker has
// made. The linker's --wrap chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __wrap___register_frame_info(const void* /*tables*/, void* /*object*/) {}
extern "C" void* __wrap___deregister_frame_info(const void* /*tables*/) { return nullptr; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
