# What `cmake --install` lays out. tools/package.py adds the libraries that it needs.

include(CMakePackageConfigHelpers)

set(config_folder lib/cmake/graphynx)
# Source that was written for one release builds with every later one.
write_basic_package_version_file(graphynx-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS graphynx graphynx_headers EXPORT graphynx-targets LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/graphynx DESTINATION include)
install(EXPORT graphynx-targets NAMESPACE graphynx:: DESTINATION ${config_folder})
install(FILES cmake/graphynx-config.cmake cmake/graphynx-emit-kernels.cmake cmake/graphynx-embed-image.cmake
              "${PROJECT_BINARY_DIR}/graphynx-config-version.cmake"
        DESTINATION ${config_folder})
install(FILES LICENSE DESTINATION share/licenses/graphynx)
install(TARGETS graphynx_cli RUNTIME DESTINATION bin)
