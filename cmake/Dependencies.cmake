# Static archives of the libraries that Slipway links. scripts/install-deps.sh installs them on Debian.

# Declares dep::NAME as the given static libraries, in link order.
function(static_dependency name)
  add_library(dep::${name} INTERFACE IMPORTED)
  foreach(library IN LISTS ARGN)
    find_library(STATIC_${library} lib${library}.a REQUIRED)
    target_link_libraries(dep::${name} INTERFACE ${STATIC_${library}})
  endforeach()
endfunction()

static_dependency(crypto crypto)
static_dependency(ssl ssl crypto)
static_dependency(url boost_url)
static_dependency(yaml yaml-cpp)
static_dependency(archive archive nettle acl lzma zstd lz4 bz2 z)
static_dependency(zstd zstd)
static_dependency(sodium sodium)
static_dependency(netlink nl-route-3 nl-3)

find_path(NETLINK_HEADERS netlink/netlink.h PATH_SUFFIXES libnl3 REQUIRED)
target_include_directories(dep::netlink INTERFACE ${NETLINK_HEADERS})
