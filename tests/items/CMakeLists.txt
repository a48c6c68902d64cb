find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

# In one process, so that PostgreSQL's cluster is made once.
spillway_add_tests(items_tests ONE_PROCESS
  SOURCES databases.cpp address_test.cpp api_test.cpp errors_test.cpp keys_test.cpp load_test.cpp outage_test.cpp
          pooler_test.cpp schema_test.cpp sqlite_test.cpp
  LIBRARIES test_support PostgreSQL::PostgreSQL SQLite::SQLite3)
target_compile_definitions(items_tests PRIVATE SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/scripts")
