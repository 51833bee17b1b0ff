# What `make install` puts under the prefix. packaging/uninstall must name the same.
# No file holds the prefix, so it can be chosen after the build, and the tree can be moved.

foreach(program stowage stowage-discover)
  target_link_options(${program} PRIVATE LINKER:-z,relro,-z,now)
endforeach()
install(TARGETS stowage stowage-discover DESTINATION bin COMPONENT programs)

function(install_links target folder)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/links)
  foreach(name ${ARGN})
    file(CREATE_LINK ${target} ${CMAKE_BINARY_DIR}/links/${name} SYMBOLIC)
    install(FILES ${CMAKE_BINARY_DIR}/links/${name} DESTINATION ${folder})
  endforeach()
endfunction()

install_links(stowage bin kubectl-stowage kubectl_complete-stowage)

# The program writes its own page. A build under a sanitizer might not start here, and is not for
# installing.
if(NOT (STOWAGE_SANITIZE OR STOWAGE_RACES))
  add_custom_command(OUTPUT stowage.1 VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:stowage> -DVERSION=${PROJECT_VERSION}
      -DPAGE=stowage.1 -P ${CMAKE_CURRENT_LIST_DIR}/man-page.cmake
    DEPENDS stowage packaging/man-page.cmake packaging/stowage.1.in)
  add_custom_target(man-page ALL DEPENDS stowage.1)
  install(FILES ${CMAKE_BINARY_DIR}/stowage.1 DESTINATION share/man/man1)
  install_links(stowage.1 share/man/man1
    kubectl-stowage.1 kubectl_complete-stowage.1 stowage-discover.1)
endif()

install(FILES packaging/completion/stowage.bash
  DESTINATION share/bash-completion/completions RENAME stowage)
install(FILES packaging/completion/stowage.zsh DESTINATION share/zsh/site-functions RENAME _stowage)
install(FILES packaging/completion/stowage.fish DESTINATION share/fish/vendor_completions.d)

# Modes are stated, as a checkout's follow the umask of whoever made it.
set(executable
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(DIRECTORY examples deploy DESTINATION share/stowage
  PATTERN __pycache__ EXCLUDE
  PATTERN *.py PERMISSIONS ${executable})
install(DIRECTORY docs DESTINATION share/doc/stowage)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/stowage)
