# Links everything so that it runs on the C and C++ libraries of any system since 2018, as Red Hat's toolsets do. A
# process has room for one C++ library, and in another's process that is the system's. So the linker sees the libraries
# of environment/oldest_system.yml, and takes what they lack from this compiler's static library, as hidden symbols.

set(GRAPHYNX_OLDEST_SYSTEM "${GRAPHYNX_DEPENDENCY_PREFIX}/oldest_system" CACHE PATH "The libraries to link against")
set(old_sysroot "${GRAPHYNX_OLDEST_SYSTEM}/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot")
set(old_links "${PROJECT_BINARY_DIR}/oldest_system")
if(NOT EXISTS "${old_sysroot}" OR GRAPHYNX_SANITIZE)
  file(REMOVE_RECURSE "${old_links}")
  return()
endif()

# The compiler asks for -lstdc++ and -lgcc_s, and finds these scripts first.
file(CONFIGURE OUTPUT "${old_links}/libstdc++.so" CONTENT
     "GROUP(\"${old_links}/supplement.o\" AS_NEEDED(\"${GRAPHYNX_OLDEST_SYSTEM}/lib/libstdc++.so.6\" -lpthread -ldl) -l:libstdc++.a)\n")
file(CONFIGURE OUTPUT "${old_links}/libgcc_s.so" CONTENT "GROUP(\"${GRAPHYNX_OLDEST_SYSTEM}/lib/libgcc_s.so.1\" -lgcc)\n")

# The tools that build the wheel link with this file too. Our dependencies were linked against newer libraries, and
# tools/bundle.py mends that.
file(CONFIGURE OUTPUT "${old_links}/flags" CONTENT
     "\"--sysroot=${old_sysroot}\" \"-L${old_links}\" -Wl,--exclude-libs,libstdc++.a -Wl,--allow-shlib-undefined\n")
add_link_options("@${old_links}/flags")

set(supplement "${CMAKE_CURRENT_LIST_DIR}/oldest-system-supplement.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${supplement}")
if("${supplement}" IS_NEWER_THAN "${old_links}/supplement.o")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -O2 -fPIC -ffunction-sections -c "${supplement}"
                          -o "${old_links}/supplement.o" COMMAND_ERROR_IS_FATAL ANY)
endif()
