# `cpack` in the build folder makes two packages for the system that it runs on: spillway and libspillway-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Spillway project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME spillway)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION httpd)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The spillway program, with its manual and its Grafana dashboard.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libspillway-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers and libraries of spillway::server and spillway::pool.")
# Boost has no stable ABI, so it must be the version that the library was built with.
set(boost ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
set(depends libboost-json${boost}-dev libboost-url${boost}-dev libcli11-dev libfmt-dev libspdlog-dev
            libssl-dev libtomlplusplus-dev nlohmann-json3-dev prometheus-cpp-dev)
if(BUILD_SHARED_LIBS)
  list(APPEND depends "spillway (= ${PROJECT_VERSION})")
endif()
list(JOIN depends ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)

include(CPack)
