# graphynx_emit_kernels(<target> SOURCES <file>... [CUDA_ARCHITECTURES <number>...] [HIP_ARCHITECTURES <name>...]
#                       [REQUIRED])
#
# Compiles each GRAPHYNX_EMIT of the sources to PTX and HSACO, and embeds those in the target. See docs/kernels.md.

# What a tool prints that matches a pattern, or else the remaining arguments.
function(_graphynx_detect result command pattern)
  execute_process(COMMAND ${command} OUTPUT_VARIABLE printed RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
  string(REGEX MATCHALL "${pattern}" found "${printed}")
  list(REMOVE_ITEM found gfx000)
  if(NOT status EQUAL 0 OR NOT found)
    set(found ${ARGN})
  endif()
  list(TRANSFORM found REPLACE "\\." "")
  list(REMOVE_DUPLICATES found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(_graphynx_emit_image target source api architecture)
  string(SHA1 digest "${target} ${source} ${api} ${architecture}")
  string(SUBSTRING "${digest}" 0 12 digest)
  cmake_path(GET source FILENAME name)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE shown)
  set(image "${CMAKE_CURRENT_BINARY_DIR}/graphynx_kernels/${name}.${api}.${digest}")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  # A header is not compiled as the main file.
  file(CONFIGURE OUTPUT "${image}.in" CONTENT "#include \"@source@\"\n" @ONLY)
  set(dependencies -MD -MF "${image}.d" -MT "${image}.cpp")
  if(api STREQUAL "hip")
    # Its driver lists the headers of the host's pass only.
    set(dependencies -Xclang -dependency-file -Xclang "${image}.d" -Xclang -MT -Xclang "${image}.cpp"
                     -Xclang -sys-header-deps)
  endif()
  add_custom_command(
    OUTPUT "${image}.cpp"
    BYPRODUCTS "${image}"
    COMMAND ${ARGN} -std=c++20 -O3 -DGRAPHYNX_DEVICE_PASS "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" ${dependencies} -o "${image}" "${image}.in"
    COMMAND "${CMAKE_COMMAND}" "-DIMAGE=${image}" "-DAPI=${api}" "-DSOURCE=${shown}" "-DARCHITECTURE=${architecture}"
            "-DSYMBOL=graphynx_image_${digest}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/graphynx-embed-image.cmake"
    DEPENDS "${source}"
    DEPFILE "${image}.d"
    COMMENT "Compiling the kernels of ${name} for ${architecture}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE "${image}.cpp")
  # Nothing refers to it, so a linker would leave it in the archive.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE "LINKER:--undefined=graphynx_image_${digest}")
  endif()
endfunction()

function(graphynx_emit_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given REQUIRED "" "SOURCES;CUDA_ARCHITECTURES;HIP_ARCHITECTURES")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SOURCES)
    message(FATAL_ERROR "graphynx_emit_kernels takes a target, then SOURCES and its files")
  endif()
  find_program(GRAPHYNX_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin
               DOC "NVIDIA's compiler for kernels, or OFF")
  find_program(GRAPHYNX_HIP_CLANG amdclang++ HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin
               DOC "A clang that compiles HIP kernels, or OFF")
  if(NOT GRAPHYNX_NVCC AND NOT GRAPHYNX_HIP_CLANG)
    set(problem "graphynx_emit_kernels found neither nvcc nor amdclang++")
    if(given_REQUIRED)
      message(FATAL_ERROR "${problem}; set GRAPHYNX_NVCC or GRAPHYNX_HIP_CLANG")
    endif()
    message(STATUS "${problem}, so of the kernels of ${target} only generic ones will run on a GPU")
  endif()

  set(cuda ${given_CUDA_ARCHITECTURES} ${GRAPHYNX_CUDA_ARCHITECTURES})
  set(hip ${given_HIP_ARCHITECTURES} ${GRAPHYNX_HIP_ARCHITECTURES})
  if(NOT GRAPHYNX_NVCC)
    set(cuda "")
  elseif(NOT cuda)
    _graphynx_detect(cuda "nvidia-smi;--query-gpu=compute_cap;--format=csv,noheader" "[0-9]+\\.[0-9]" 75)
  endif()
  if(NOT GRAPHYNX_HIP_CLANG)
    set(hip "")
  elseif(NOT hip)
    cmake_path(REPLACE_FILENAME GRAPHYNX_HIP_CLANG rocm_agent_enumerator OUTPUT_VARIABLE enumerator)
    _graphynx_detect(hip "${enumerator}" "gfx[0-9a-f]+" gfx90a gfx942 gfx1100)
  endif()
  list(REMOVE_DUPLICATES cuda)
  list(REMOVE_DUPLICATES hip)
  # A device takes the first that it can load.
  list(SORT cuda COMPARE NATURAL ORDER DESCENDING)

  foreach(source IN LISTS given_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    # Never with --expt-relaxed-constexpr: nvcc would take unmarked lambdas, and silently make what they use of the host
    # a null pointer.
    foreach(number IN LISTS cuda)
      _graphynx_emit_image(${target} "${source}" cuda compute_${number} "${GRAPHYNX_NVCC}" -x cu -ptx
        -arch=compute_${number} -ccbin "${CMAKE_CXX_COMPILER}" --extended-lambda --fmad=false
        --Werror cross-execution-space-call --diag-error 20013,20015 ${GRAPHYNX_NVCC_FLAGS})
    endforeach()
    foreach(name IN LISTS hip)
      _graphynx_emit_image(${target} "${source}" hip ${name} "${GRAPHYNX_HIP_CLANG}" -x hip -c --cuda-device-only
        --no-gpu-bundle-output -nogpuinc --offload-arch=${name} -ffp-contract=off ${GRAPHYNX_HIP_FLAGS})
    endforeach()
  endforeach()
endfunction()
