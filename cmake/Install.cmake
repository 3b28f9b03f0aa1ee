# What `cmake --install` puts under a prefix. packaging/package.sh makes the .deb and the tarball from the same.
include(GNUInstallDirs)

# The date is SOURCE_DATE_EPOCH's, if that is set.
string(TIMESTAMP today %Y-%m-%d UTC)
add_custom_command(OUTPUT slipway.1 COMMAND slipway manual ${today} > slipway.1 DEPENDS slipway VERBATIM)
add_custom_target(manual ALL DEPENDS slipway.1)

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS slipway)
install(FILES ${CMAKE_BINARY_DIR}/slipway.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES manifests/completion/slipway.bash DESTINATION ${share}/bash-completion/completions RENAME slipway)
install(FILES manifests/completion/slipway.zsh DESTINATION ${share}/zsh/site-functions RENAME _slipway)
install(FILES manifests/completion/slipway.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES README.md TYPE DOC)
# With the files that the docs link to.
install(DIRECTORY docs examples monitoring catalog clouds TYPE DOC)
foreach(file manifests/node/audit-policy.yaml manifests/core/Corefile web/openapi.yaml)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()
