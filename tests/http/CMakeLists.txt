# The protocol, its limits, bad clients and stopping, each over HTTP and over HTTPS.
spillway_add_tests(http_tests
  SOURCES framing_test.cpp http1_codec_test.cpp http1_session_test.cpp
          limits_test.cpp load_test.cpp memory_test.cpp packets_test.cpp protocol_test.cpp
          size_test.cpp soak_test.cpp stopping_test.cpp stream_test.cpp survival_test.cpp timeout_test.cpp
          tls_test.cpp
  LIBRARIES test_support)
target_include_directories(http_tests PRIVATE ${PROJECT_SOURCE_DIR}/server/src)
